/* Standard output and standard error. Nothing else in the program writes to them. */
#pragma once

#include "cli/command.h"
#include "gpuacct/base/warning.h"

enum log_level {
	LEVEL_DEBUG,
	LEVEL_INFO,
	LEVEL_WARNING,
	LEVEL_ERROR,
	LEVEL_CRITICAL
};

/* A choice_list of the levels. */
const char *log_level_at(size_t index);
void console_set_level(enum log_level chosen);

/* Print an error, and return the exit status that goes with it. */
int console_fail(const struct error *err);

/* Print each warning whose BIT(code) is in `codes`, unless -l asks for errors only. */
void console_warn(const struct warnings *warnings, unsigned codes);

/* Print "gpuacct: NOTE" as it happens, unless -l asks for errors only. */
void console_notice(const char *note);

/* Write whole, printable lines to standard error. The second is for a signal handler. */
void console_say(struct span lines);
void console_say_raw(struct span lines);

/* Show a line that the next one replaces, if standard error is a terminal. "" clears it. */
void console_progress(const char *line);

/* Write to standard output. A reader that has gone away is no error: see console_exit_status(). */
int console_print(struct span bytes, struct error *err);

/* End the program by SIGPIPE if the reader went away and all else is well; else give `status`. */
int console_exit_status(int status);
