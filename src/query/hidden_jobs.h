/* Whether PrivateData may have hidden jobs from a query. */
#pragma once

#include "gpuacct/query/query.h"

/* Look at the rows that a source has brought to `data`, and warn in it unless they are whole. */
void hidden_jobs_check(struct query *query, const struct dataset *data, struct source *source);

/* Withdraw the warnings that later rows have disproved, or that do not concern the question. */
void hidden_jobs_settle(struct query *query);
