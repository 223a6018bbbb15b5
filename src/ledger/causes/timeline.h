/* All that begins and ends on a site: its capacity, reservations, runs and waits. */
#pragma once

#include "ledger/causes/demand.h"
#include "ledger/sweep.h"

/* What a run holds of one host, in one bank. It is a key, and so has no padding. */
struct load {
	int64_t cpus, memory;
	uint32_t count[RESOURCE_COUNT];
	uint32_t bank;
	uint32_t id; /* of its reservation, among the runs' values */
	uint32_t zero;
};

/* Set the site and the sweep's window, and leave the rest zero. */
struct timeline {
	struct site *site;
	struct sweep sweep;
	struct demands demands;
	MAP(struct load) loads;
	VECTOR(struct host_load) held;
	VECTOR(struct asking) asked;
	VECTOR(uint32_t) changed; /* hosts */
};

void timeline_add_load(struct timeline *timeline, struct window window, uint32_t host,
		       struct load load);
void timeline_add_wait(struct timeline *timeline, struct window window, uint32_t demand,
		       int64_t gpus);
void timeline_add_booking(struct timeline *timeline, struct window window, struct booking booking);

/* Once all of those are added. */
void timeline_begin(struct timeline *timeline);

/* Take the site through all that happens before an instant. `known` is as for host_judge(). */
void timeline_run(struct timeline *timeline, unsigned known, int64_t until);

void timeline_release(struct timeline *timeline);
