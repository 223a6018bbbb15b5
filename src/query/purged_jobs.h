/* Whether Slurm had dropped jobs before a query was made. */
#pragma once

#include "gpuacct/query/query.h"

/* Start early what purged_jobs_check() will ask about these clusters and this time. */
void purged_jobs_ask_ahead(struct query *query, const struct intern *clusters,
			   struct window window);

/*
 * Set source->purged_until. The runs must be merged, and unfiltered. Returns whether sreport
 * showed that none is missing.
 */
bool purged_jobs_check(struct query *query, const struct dataset *data, struct source *source);
