/* Finding a run again in another capture of its cluster, where it may have been corrected. */
#pragma once

#include "gpuacct/model/run.h"

/* The set must not change while it is in use, but for its runs' labels and details. */
struct run_index {
	const struct run_set *set;
	MAP(size_t) places;
	struct buffer key;
};

void run_index_make(struct run_index *index, const struct run_set *set);

/* By job id and Submit, or where either has no Submit by Start. NULL if the index lacks it. */
const struct run *run_index_find(struct run_index *index, const struct run_set *set,
				 const struct run *run);

void run_index_release(struct run_index *index);

/* When sacct shows a merged run: from the start of its wait, up to and with its End. */
static inline struct window run_reach(const struct run *run)
{
	const int64_t ready = run_wait(run).since;

	return (struct window){ ready ? LESSER(ready, run->begin) : run->begin,
				run->end + INT64_C(1) };
}

/* Add the merged runs and the readings of another set that reach into a window. */
void run_set_add_reaching(struct run_set *set, const struct run_set *from, struct window window);
