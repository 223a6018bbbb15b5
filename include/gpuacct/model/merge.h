/* The rule that makes each run count once, however many rows show it and in any order. */
#pragma once

#include "gpuacct/model/dataset.h"

/* The capture of a row that was imported without one. Any other is later. */
#define IMPORTED_CAPTURE "1"

static inline bool run_is_imported(const struct run_set *set, const struct run *run)
{
	return strcmp(run_label(set, run, FIELD_CAPTURED), IMPORTED_CAPTURE) == 0;
}

/* Begins the id of such a row that had none. The number of earlier ones like it follows. */
#define MADE_UP_ID "row-"

/* What such a run has in common with Slurm's record of it. */
struct run_likeness {
	uint32_t start, end, gpus;
};

static inline struct run_likeness run_likeness_of(const struct run_set *set, const struct run *run)
{
	return (struct run_likeness){ run->start, run->ending == RUN_FINISHED ? run->end : 0,
				      run_allocation(set, run)->gpus };
}

/*
 * Turn rows into runs: give rows with no cluster the one that the others name,
 * drop rows that others supersede, and set each run's `begin`. Fails if
 * rows with no cluster meet several clusters.
 */
int merge_runs(struct run_set *set, struct error *err);

/* The same, with the rules that need to know the sources. */
int merge_dataset(struct dataset *data, struct error *err);
