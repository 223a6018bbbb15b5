/*
 * Why something failed. The lowest layer says what is wrong and what to do,
 * each caller adds where, and cli/ prints it and escapes what a terminal would
 * obey. The macros are -1, so that reporting and returning take one line.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include "gpuacct/base/macros.h"

struct error {
	char text[1024];
	bool is_usage; /* the command line is at fault: exit status 2 */
	bool may_pass; /* the system failed, so it says nothing of what a file holds */
};

#define error_set(err, ...) (error_write(err, false, __VA_ARGS__), error_result())
#define error_usage(err, ...) (error_write(err, true, __VA_ARGS__), error_result())

#define error_cannot_write(err, path) error_set(err, "%s: cannot write: %s", path, strerror(errno))

/* "PLACE: " before the text, "; ADVICE" after it. */
#define error_prefix(err, ...) (error_write_before(err, __VA_ARGS__), error_result())
#define error_advise(err, ...) (error_write_after(err, __VA_ARGS__), error_result())

/* Blame the command line for the error that is already set. */
static inline int error_as_usage(struct error *err)
{
	err->is_usage = true;
	return -1;
}

/* "cannot read: " and errno's text, as an error that may pass. */
int error_cannot_read(struct error *err);

/* Inline, so that compilers and analysers see the result. */
static inline int error_result(void)
{
	return -1;
}

void error_write(struct error *err, bool is_usage, const char *format, ...) PRINTF_LIKE(3, 4);
void error_write_before(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_write_after(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
