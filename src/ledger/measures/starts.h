/* The GPU jobs that began in a row, however short. Each attempt of a requeued job begins anew. */
#pragma once

#include "ledger/count/tally.h"

/* Seconds, in ascending order. */
struct durations {
	int64_t *items;
	size_t count, room;
};

/* How long something took for a job, from its first run; or below 0 to leave the job out. */
typedef int64_t job_duration(const void *context, const struct run *first);

/* The tally needs TALLY_PIECES and TALLY_STARTS. */
struct durations starts_measure(const struct tally *tally, const struct row *row,
				job_duration *duration_of, const void *context);

/* Rounded down, and unknown if there are none. */
struct cell durations_median(const struct durations *durations);

void durations_release(struct durations *durations);
