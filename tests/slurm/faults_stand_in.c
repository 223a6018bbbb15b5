/*
 * A wrong clock and a failing disk, for LD_PRELOAD. It takes these variables:
 *
 *   FAULT_TIME      the epoch seconds that time() gives
 *   FAULT_EIO       read() fails for a file whose path has this text
 *   FAULT_READ_LOG  a file that gets the path of each read()
 *
 * Slurm's commands are spared, since they would be on other machines.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

__attribute__((constructor)) static void spare_children(void)
{
	unsetenv("LD_PRELOAD");
}

time_t time(time_t *result)
{
	const char *given = getenv("FAULT_TIME");
	struct timespec now = { 0 };

	if (given)
		now.tv_sec = strtoll(given, NULL, 10);
	else
		clock_gettime(CLOCK_REALTIME, &now);
	if (result)
		*result = now.tv_sec;
	return now.tv_sec;
}

ssize_t read(int fd, void *into, size_t room)
{
	const char *failing = getenv("FAULT_EIO"), *log_path = getenv("FAULT_READ_LOG");
	FILE *log = log_path ? fopen(log_path, "ae") : NULL;
	char link[64], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	(void)!readlink(link, path, sizeof(path) - 1);
	if (log) {
		fprintf(log, "%s\n", path);
		fclose(log);
	}
	if (failing && strstr(path, failing)) {
		errno = EIO;
		return -1;
	}
	return syscall(SYS_read, fd, into, room);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
