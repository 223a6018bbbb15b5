/* Reading the weeks of an archive that a period needs, and asking Slurm for what they lack. */
#pragma once

#include "gpuacct/query/query.h"

bool archive_may_ask(struct query *query);

/* Add one cluster's weeks to the query's data. */
int archive_read(struct query *query, const char *cluster, struct error *err);

/* With no Slurm to know a name that the period lacks, look for it in the other weeks. */
void archive_look_for_names(struct query *query);
