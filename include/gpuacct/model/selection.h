/* A filter, worked out once for each combination of labels and each GPU type in a dataset. */
#pragma once

#include "gpuacct/model/dataset.h"

struct selection {
	const struct run_set *set;
	struct instants eras;	  /* in each, no account moves */
	bool *labels, *gpu_types; /* by number: whether it passes, in some era */
	bool *era_labels;	  /* the same, era after era */
	bool no_type;		  /* whether runs that hold no GPU pass */
};

/* Where a source has no Partition column, runs with no partition pass any -p. */
void selection_make(struct selection *selection, const struct dataset *data,
		    const struct filter *filter, struct window window);

static inline bool selection_passes(const struct selection *selection, uint32_t labels, size_t era)
{
	return selection->era_labels[era * (selection->set->labels.count + 1) + labels];
}

/* Whether a run's labels pass, and some GPU type that it holds. */
bool selection_has_run(const struct selection *selection, const struct run *run);

/* How much of a resource a run holds, of the types that pass. */
int64_t selection_count(const struct selection *selection, const struct run *run,
			enum resource resource);

void selection_release(struct selection *selection);
