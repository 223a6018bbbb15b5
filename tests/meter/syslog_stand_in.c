/* A stand-in for syslog, for LD_PRELOAD. Lines go to the file that SYSLOG_FILE names, or nowhere.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
