/*
 * A stand-in for a host that has faults, for LD_PRELOAD. It takes these variables:
 *
 *   FAULT_CLOCK        the epoch seconds at which time() stands still
 *   FAULT_UNREADABLE   reading a file whose path has this text gives EIO
 *   FAULT_READ_LOG     a file that gets the path of each read
 *   FAULT_KILL_AT      the process is killed at this change to a file, counted from 1: halfway
 *                      through a write, or before a rename, link or unlink
 *
 * Slurm's commands are spared, since they would be on other machines.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

__attribute__((constructor)) static void spare_children(void)
{
	unsetenv("LD_PRELOAD");
}

time_t time(time_t *copy)
{
	const char *clock = getenv("FAULT_CLOCK");
	struct timespec now = { 0 };

	if (clock)
		now.tv_sec = strtol(clock, NULL, 10);
	else
		clock_gettime(CLOCK_REALTIME, &now);
	if (copy)
		*copy = now.tv_sec;
	return now.tv_sec;
}

static bool is_unreadable(int fd)
{
	const char *part = getenv("FAULT_UNREADABLE"), *log_path = getenv("FAULT_READ_LOG");
	char link[32], path[PATH_MAX] = "";
	FILE *log;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if ((!part && !log_path) || readlink(link, path, sizeof(path) - 1) < 0)
		return false;
	log = log_path ? fopen(log_path, "ae") : NULL;
	if (log) {
		fprintf(log, "%s\n", path);
		fclose(log);
	}
	if (!part || !strstr(path, part))
		return false;
	errno = EIO;
	return true;
}

ssize_t read(int fd, void *bytes, size_t size)
{
	return is_unreadable(fd) ? -1 : readv(fd, &(struct iovec){ bytes, size }, 1);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
	return is_unreadable(fd) ? -1 : preadv(fd, &(struct iovec){ bytes, size }, 1, offset);
}

static bool is_last_change(void)
{
	static _Atomic long changes;
	const char *last = getenv("FAULT_KILL_AT");

	return last && ++changes == strtol(last, NULL, 10);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	struct stat status;
	bool is_last = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && is_last_change();
	ssize_t written =
		writev(fd, &(struct iovec){ (void *)bytes, is_last ? size / 2 : size }, 1);

	return is_last ? raise(SIGKILL) : written;
}

int rename(const char *from, const char *to)
{
	return is_last_change() ? raise(SIGKILL) : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int link(const char *from, const char *to)
{
	return is_last_change() ? raise(SIGKILL) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlink(const char *path)
{
	return is_last_change() ? raise(SIGKILL) : unlinkat(AT_FDCWD, path, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
