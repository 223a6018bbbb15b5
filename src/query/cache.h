/*
 * The cache. There is no lock: whatever is wrong with an entry only means that it is fetched again.
 */
#pragma once

#include "gpuacct/query/query.h"

/* Add one cluster's weeks to the query's data. */
int cache_read(struct query *query, const char *cluster, struct error *err);
