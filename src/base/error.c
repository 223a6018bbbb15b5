#include "gpuacct/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
	size_t used = strlen(err->text), len = strnlen(text, sizeof(err->text) - used - 1);

	memcpy(err->text + used, text, len);
	err->text[used + len] = '\0';
}

void error_write(struct error *err, bool is_usage, const char *format, ...)
{
	struct error written = { .is_usage = is_usage }; /* an argument may be err->text */
	va_list values;

	va_start(values, format);
	vsnprintf(written.text, sizeof(written.text), format, values);
	va_end(values);
	*err = written;
}

int error_cannot_read(struct error *err)
{
	error_write(err, false, "cannot read: %s", strerror(errno));
	err->may_pass = true;
	return -1;
}

void error_write_before(struct error *err, const char *format, ...)
{
	struct error placed = { .is_usage = err->is_usage, .may_pass = err->may_pass };
	va_list values;

	/* A long path must leave room for the cause. */
	va_start(values, format);
	vsnprintf(placed.text, sizeof(placed.text) / 2, format, values);
	va_end(values);
	append(&placed, ": ");
	append(&placed, err->text);
	*err = placed;
}

void error_write_after(struct error *err, const char *format, ...)
{
	char advice[sizeof(err->text)];
	va_list values;

	va_start(values, format);
	vsnprintf(advice, sizeof(advice), format, values);
	va_end(values);
	append(err, "; ");
	append(err, advice);
}
