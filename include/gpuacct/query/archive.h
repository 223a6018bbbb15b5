/* Bringing an archive up to date. */
#pragma once

#include "gpuacct/query/query.h"

struct archive_update {
	bool has_period; /* else all that Slurm has */
	bool replaces;	 /* take the new answer whole, and set the old entries aside */
};

/*
 * For the query's archive, clusters and period. What goes wrong with one cluster or week is given
 * to query->notice, and the rest goes on; the error then only sums it up.
 */
int archive_update(struct query *query, struct archive_update update, struct error *err);
