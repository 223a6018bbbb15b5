/* Which source tells the capacity: what was given, the dumps, Slurm's events, or sinfo. */
#pragma once

#include "gpuacct/query/query.h"

void capacity_ask_ahead(struct query *query);

/* Whether the question needs each node's GPUs and partitions. */
bool capacity_wants_nodes(const struct query *query);

/* Ask for what the sources did not bring. */
void capacity_complete(struct query *query);
