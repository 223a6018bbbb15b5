/* The signals that a meter acts on, as a queue. Set them only after program_prepare(). */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

#include "gpuacct/base/error.h"

struct caught_signal {
	int number;
	bool is_from_kernel; /* such as a key on the terminal */
	pid_t sender;
};

/* Queue CHLD and USR1, and outlive a closed pipe. The others still end us, tidily. */
int signals_prepare(struct error *err);

/* Queue those too that ask a program to end, unless the caller ignores them. */
void signals_catch_endings(void);

/* Let them end us again. */
void signals_obey_endings(void);

/* Take the next one. False if none came in `patience_ns`, which is negative for no limit. */
bool signals_await(int64_t patience_ns, struct caught_signal *caught);

/* Whether a child in our process group would miss it, were it not passed on. */
bool signal_needs_passing(const struct caught_signal *caught, pid_t child);

/* Start a thread that takes no signal, so that none interrupts a call into the driver. */
int signals_start_thread(pthread_t *thread, void *(*run)(void *), void *argument,
			 struct error *err);
