/* What a report asks Slurm besides jobs and capacity. With no `err`, a failure is only logged. */
#pragma once

#include "gpuacct/query/query.h"

void lookup_ahead(struct query *query);

/* Fill query->clusters from -M. The local one stays unnamed. */
int lookup_clusters(struct query *query, struct error *err);

/* Name the local cluster, or those of its federation if sacct shows them all. */
int lookup_local_clusters(struct query *query, struct error *err);

void lookup_accounts(struct query *query);
void lookup_names(struct query *query);

/* Whether the data lacks a name of the filter or the tables. Dumps of other times may have it. */
bool lookup_lacks_a_name(struct query *query);
