/* A dataset in which the runs of one month bear the names that they were billed under. */
#pragma once

#include "gpuacct/model/billed_runs.h"
#include "ledger/count/keys.h"

struct view_request {
	const struct dataset *data;
	const struct question *question; /* the month, and its clusters */
	const struct key *payer;
	const struct tables *tables; /* the month's rates, and today's groups */
	bool is_own_month;	     /* not a correction: the runs of other months stay in view */
};

/*
 * A run that `billed` does not know is added to it, under its names of today. The view shares all
 * but its runs and their labels with the dataset.
 */
void billed_view_make(struct dataset *view, const struct view_request *request,
		      struct billed_runs *billed);

/* All zero too. */
void billed_view_release(struct dataset *view);
