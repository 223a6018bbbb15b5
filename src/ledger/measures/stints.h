/*
 * Which readings count. A run's time is cut wherever one of its readings begins or ends. In each
 * stretch the origin that measured most counts, once for each GPU, up to the GPUs that were held.
 */
#pragma once

#include "gpuacct/model/selection.h"

/* A reading in one such stretch. */
struct stint {
	uint32_t reading; /* its place in the set */
	uint32_t since, until;
	bool tells_busy, tells_energy;
	bool is_never_busy; /* its GPU did nothing in the run, within the period */
};

/* All zero is none. */
struct stints {
	const struct run_set *set;
	VECTOR(struct stint) list; /* by run, then by time */
	size_t *firsts;		   /* where each run's begin, and one more */
	bool has_busy, has_energy, has_memory;
};

struct run_work {
	struct work all;
	int64_t never_busy_s;
};

/* For the selected runs that meet the period. Release them after a failure too. */
int stints_make(struct stints *stints, const struct selection *selection, struct window period,
		bool is_unclipped, struct error *err);

/* What all of a run's GPUs did in a window. */
struct run_work stints_add_up(const struct stints *stints, const struct run *run,
			      struct window window);

void stints_release(struct stints *stints);
