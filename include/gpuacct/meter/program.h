/*
 * CMD. Its process is made first of all, and then waits. So it has the caller's
 * signals, terminal, process group and descriptors, and nothing of ours.
 */
#pragma once

#include <sys/types.h>

#include "gpuacct/base/error.h"

/* All zero is none. */
struct program {
	const char *name;
	pid_t pid;  /* 0 once it has ended */
	int line;   /* a byte on this socket starts it, and why it could not start comes back */
	int status; /* as a shell gives it: 128 + signal, 126, 127 */
	int signal; /* that ended it, or 0 */
};

/* Call before any thread is made or any signal is set. */
int program_prepare(struct program *program, char *const *argv, struct error *err);

/* After a failure it has ended, with its status set. */
int program_start(struct program *program, struct error *err);

/* Does not wait. */
bool program_has_ended(struct program *program);

void program_signal(const struct program *program, int number);

/* Ends one that was prepared and never started. */
void program_release(struct program *program);
