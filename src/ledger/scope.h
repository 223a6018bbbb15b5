/* What a report is about, for its heading. */
#pragma once

#include "gpuacct/ledger/plan.h"

/* Fill report->scope, and what the scope says of each of its columns. */
void scope_describe(const struct plan *plan, const struct filter *filter, struct report *report);

/* What only a page says: the clusters, and whether other jobs shared the capacity. */
void scope_explain(const struct plan *plan, const struct dataset *data,
		   const struct question *question, struct report *report);
