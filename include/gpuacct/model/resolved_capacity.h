/* From snapshots that may overlap or leave gaps, to one answer for each moment. */
#pragma once

#include "gpuacct/model/capacity.h"

struct capacity_question {
	const struct filter *filter;
	struct window window;
	unsigned facets; /* what the answer will be split by */
	bool ignores_given;
	const struct intern *nodes; /* NULL for all */
};

/* The spans that pass a question's filter, from one snapshot at each moment. */
struct resolved_capacity {
	bool is_known;
	bool has_gaps;		     /* no snapshot covers some of the time */
	enum capacity_origin origin; /* the least preferred one that was used */
	unsigned facets;	     /* what it can be split by */
	const struct intern *names;
	VECTOR(struct capacity_span) spans;
	VECTOR(uint32_t) clusters; /* those that it covers, as far as it names them */
};

/*
 * At each moment, what the command line gave stands; else the latest that was given; else the
 * first capture that did not guess. Time that none covers takes the nearest moment, as a guess.
 */
void capacity_resolve(const struct capacity *capacity, struct capacity_question question,
		      struct resolved_capacity *resolved);

/* The GPU-seconds of one kind in a window, for the question as a whole. */
int64_t resolved_capacity_seconds(const struct resolved_capacity *resolved, enum span_kind kind,
				  struct window window);

/* The first of `clusters` that passes the filter and that the capacity leaves out, or NULL. */
const char *resolved_capacity_missing_cluster(const struct resolved_capacity *resolved,
					      const struct filter *filter,
					      const struct intern *clusters);

void resolved_capacity_release(struct resolved_capacity *resolved);
