/*
 * The sampling loop. It has a thread of its own, since a driver, a server or a
 * disk may hang, and signals and the end of CMD must not wait for them.
 */
#pragma once

#include <pthread.h>

#include "gpuacct/meter/probe.h"
#include "gpuacct/meter/sample_file.h"

struct sampler {
	/* Set these, and zero the rest. */
	struct probe *probe;
	int64_t interval_ns;
	bool is_on_the_clock; /* intervals count from the epoch, not from the first sample */
	struct meter_totals meter;
	struct sample_file samples;

	int64_t origin_ns; /* the first sample, on the monotonic clock */
	pthread_t thread;
	pthread_mutex_t lock; /* over the meter's and the probe's totals, and what follows */
	pthread_cond_t change;
	int64_t read_ns; /* when the last reading came, which may be past the stop */
	int64_t stop_ns; /* INT64_MAX until it is known */
	bool is_done, is_abandoned;
};

/* Open --samples. */
int sampler_keep_samples(struct sampler *sampler, const char *path, struct error *err);

/* Take the first sample. */
void sampler_begin(struct sampler *sampler);

/* Start the thread that takes the others. After success, call sampler_stop() and _finish(). */
int sampler_start(struct sampler *sampler, struct error *err);

/* The time since the first sample. */
int64_t sampler_elapsed_ns(const struct sampler *sampler);

/* The totals stand still from one to the other. */
void sampler_lock(struct sampler *sampler);
void sampler_unlock(struct sampler *sampler);

/* End the measurement now, and ask for the last sample. Does not wait. */
void sampler_stop(struct sampler *sampler);

/*
 * Wait for the last sample. A thread that hangs is abandoned, and leaves a gap:
 * the totals are final either way, but it may yet wake and use all that it has.
 */
void sampler_finish(struct sampler *sampler);
