/*
 * Keeps a recorder from this machine's syslog, systemd and cgroups, for LD_PRELOAD.
 *
 *   SYSLOG_FILE    gets the lines; without it they go nowhere
 *   SYSTEMD_RUNS   if it is set, systemd seems to run; put a busctl of your own in PATH
 *   CGROUP_FILE    is read in place of /proc/self/cgroup; without it there is none
 */
#undef _FORTIFY_SOURCE /* it would define open() inline */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

__attribute__((format(printf, 1, 0))) static void log_line(const char *format, va_list values)
{
	const char *path = getenv("SYSLOG_FILE");
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (file) {
		vfprintf(file, format, values);
		fputc('\n', file);
		fclose(file);
	}
}

__attribute__((format(printf, 2, 3))) void syslog(int priority, const char *format, ...)
{
	va_list values;

	(void)priority;
	va_start(values, format);
	log_line(format, values);
	va_end(values);
}

/* What a fortified build calls in its place. */
__attribute__((format(printf, 3, 4))) void __syslog_chk(int priority, int flag, const char *format,
							...)
{
	va_list values;

	(void)priority, (void)flag;
	va_start(values, format);
	log_line(format, values);
	va_end(values);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

int access(const char *path, int mode)
{
	if (strcmp(path, "/run/systemd/system") == 0)
		path = getenv("SYSTEMD_RUNS") ? "/" : "";
	return faccessat(AT_FDCWD, path, mode, 0);
}

int open(const char *path, int flags, ...)
{
	const char *cgroups = getenv("CGROUP_FILE");
	mode_t mode = 0;
	va_list values;

	va_start(values, flags);
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(values, mode_t);
	va_end(values);
	if (strcmp(path, "/proc/self/cgroup") == 0)
		path = cgroups ? cgroups : "";
	return openat(AT_FDCWD, path, flags, mode);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
