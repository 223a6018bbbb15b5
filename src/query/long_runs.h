/* The runs that reach out of a period, and so may be told of again in the dumps of other times. */
#pragma once

#include "gpuacct/model/dataset.h"

struct long_run {
	struct window window; /* from its Submit */
	int64_t captured;
};

struct long_runs {
	VECTOR(struct long_run) list;
	struct window reach; /* of them all, and of the period */
};

/* Fill it afresh. The runs need not be merged. The caller frees the list. */
void long_runs_find(struct long_runs *runs, const struct run_set *set, struct window period);

/* Whether one of a dump's sources may have a later word on any of them. */
bool long_runs_may_change(const struct long_runs *runs, const struct dataset *head);
