/* What the ledger's own files ask of a plan. */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "ledger/count/tally.h"

/* plan.c */
bool plan_uses_key(const struct plan *plan, const char *name); /* in --by, --where or --each */
bool key_shows_column(const struct key *key, const char *name);
unsigned plan_measures(const struct plan *plan); /* also those that its tables imply */
/* All of the request that does not depend on the period. */
struct tally_request plan_request(const struct plan *plan);

static inline bool plan_alerts_on_budgets(const struct plan *plan)
{
	return plan->over.name.ptr && plan->over.topic == TOPIC_BUDGET;
}

/* columns.c */
void columns_lay_out(const struct plan *plan, struct report *report);
int columns_find_named(struct plan *plan, struct error *err);
