/* Numbers that stand for what an entry or an answer says, to tell whether that has changed. */
#pragma once

#include "gpuacct/model/dataset.h"

/* All of a merged run but when it was captured, and how long after `seen_until` it was seen. */
uint64_t digest_of_run(const struct dataset *data, const struct run *run, int64_t seen_until);

/* Of the runs that touch a week, as far as the week goes. */
uint64_t digest_of_runs(const struct dataset *data, struct window week);

/* The same, and of all their readings. */
static inline uint64_t digest_of_jobs(const struct dataset *data, struct window week)
{
	return digest_of_runs(data, week) + reading_set_extent(&data->runs.readings);
}

/* Of the reservations in a week, and of the time that they are known for. */
uint64_t digest_of_reservations(const struct reservation_set *set, struct window week);

/* Of the sizes and outages in a window, however the spans are cut. */
uint64_t digest_of_events(const struct capacity *capacity, const struct capacity_snapshot *snapshot,
			  struct window window);
