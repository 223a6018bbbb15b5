/* Naming the largest cause, and where most of it was. */
#pragma once

#include "ledger/causes/causes.h"

/* The time of one cause_part, over all slots. */
struct part_sum {
	const char *names[SPLIT_COUNT];
	int64_t seconds[CAUSE_COUNT];
};

/* `unused` has its totals and its reservations. */
void largest_find(struct report_unused *unused, const struct part_sum *parts, size_t count,
		  struct intern *texts);
