/*
 * How much of the time one GPU is busy. The utilisation call covers only the
 * last fraction of a second, so calls at a fixed interval can miss a periodic
 * load altogether. The driver's buffer has every such fraction. While it gives
 * nothing, the call is made at random moments.
 */
#pragma once

#include "meter/energy.h"
#include "meter/nvidia/nvml.h"

/* Set the first three, and zero the rest. Times are on the monotonic clock, sums in seconds. */
struct busy_gauge {
	const struct nvml *nvml;
	nvml_device handle;
	int64_t poll_interval_ns; /* on average */

	int64_t drained_ns;	     /* when the buffer was last read */
	unsigned long long stamp_us; /* of its newest sample */
	struct integral busy;	     /* up to then, and not yet taken */

	int64_t polled_ns, next_poll_ns; /* the second is 0 while the buffer serves */
	double polled_share;
	struct integral polled; /* since the buffer was last read */
	unsigned short seed[3];
};

/* Take the busy time since the last call. The first call begins the measurement. */
struct integral busy_gauge_take(struct busy_gauge *gauge);

/* Make the calls that are due. Returns when the next is. */
int64_t busy_gauge_tend(struct busy_gauge *gauge);
