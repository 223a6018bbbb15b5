/* Putting a cluster's runs and waits on its timeline, whatever their partition or type. */
#pragma once

#include "ledger/causes/timeline.h"
#include "ledger/count/waits.h"

/* `cluster` is NULL for the runs of any. `waits` is NULL if the sources do not tell them. Doubts
 * about the whole period go to the tally's, with its first stretch. */
int jobs_add(struct timeline *timeline, struct tally *all, const char *cluster, struct waits *waits,
	     struct error *err);
