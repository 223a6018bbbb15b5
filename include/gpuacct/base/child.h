/*
 * Running another program: by argument vector, in a process group of its own,
 * within a time limit, and with its messages kept for the error.
 *
 * After child_start(), even a failed one, call child_release(). It kills a
 * child that child_finish() has not seen end, before closing its input, so
 * half a message never looks whole. The caller must ignore SIGPIPE.
 */
#pragma once

#include <sys/types.h>

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/error.h"

#define CHILD_MESSAGE_LIMIT ((size_t)1 << 20)

/* In place of a descriptor for the child's input or output. */
enum {
	CHILD_NOTHING = -1, /* no input; output joins the messages */
	CHILD_PIPE = -2,    /* child_write(), child_read() */
};

struct child_plan {
	const char *const *argv; /* argv[0] is the path: see io_find_program() */
	char *const *env;	 /* NULL for our own */
	int input, output;	 /* descriptors stay open, and stay the caller's */
	int timeout_s;		 /* 0 for none */
};

struct child {
	char name[64];
	pid_t pid;
	int input, output, errors;
	int timeout_s;
	int64_t deadline_ns;
	struct buffer messages; /* the first of what it wrote to standard error */
};

int child_start(struct child *child, const struct child_plan *plan, struct error *err);

/* Give it the whole time limit again, from now. */
void child_restart_clock(struct child *child);

/* Returns the number of bytes read, 0 at the end of the output, or -1. */
ssize_t child_read(struct child *child, void *into, size_t room, struct error *err);

/* Add the rest of the output to `out`. More than `limit` bytes is an error. */
int child_read_all(struct child *child, size_t limit, struct buffer *out, struct error *err);

/* A child that closes its input before it has read all of it is an error. */
int child_write(struct child *child, struct span bytes, struct error *err);

/* End its input and wait. Any end but status 0 is an error that quotes its messages. */
int child_finish(struct child *child, struct error *err);

/* Set "NAME WHAT: its messages". */
int child_error(const struct child *child, const char *what, struct error *err);

void child_release(struct child *child);
