/* A report's rows under the values of their first key, with subtotals. */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/ledger/report.h"

struct group {
	struct cell
		*sums; /* a row: the first key, and the columns that add up. The rest are unknown */
	int64_t gpu_seconds;
	VECTOR(size_t) rows;
};

/* All zero is no groups. */
struct groups {
	MAP(struct group) all; /* in the order in which to show them */
};

/* Makes none if they would not help, or if their subtotals would lack rows that were folded. */
void groups_make(struct groups *groups, const struct report *report);
void groups_release(struct groups *groups);
