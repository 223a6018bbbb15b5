/* Reading the weeks of an archive that a period needs, and asking Slurm for what they lack. */
#pragma once

#include "gpuacct/query/query.h"

/* Fill query->clusters, with no word from Slurm if that can be done. */
int archive_find_clusters(struct query *query, struct error *err);

/* Add one cluster's weeks to the query's data. */
int archive_read(struct query *query, const char *cluster, struct error *err);
