/* Which source tells the capacity: what was given, the dumps, Slurm's events, or sinfo. */
#pragma once

#include "gpuacct/query/query.h"

void capacity_ask_ahead(struct query *query);

/* Add all that a dump keeps of one cluster. Returns whether GPUs are tracked. */
bool capacity_ask_cluster(struct query *query, const char *cluster, struct window window,
			  struct capacity *capacity);

/* Ask for what the sources did not bring. */
void capacity_complete(struct query *query);
