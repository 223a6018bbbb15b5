/* Whether the sources have all that a report's budgets were spent on, which its rows need not. */
#pragma once

#include "ledger/budget_rows.h"
#include "ledger/ground.h"
#include "ledger/measures/measure.h"

/* All zero is none. Fill `shown` first. */
struct budget_doubts {
	struct shown_budgets shown;
	struct ground grounds[REACH_COUNT];
	struct warnings warnings[REACH_COUNT];
	struct spending_known known[REACH_COUNT];
};

/* Release it after a failure too. */
int budget_doubts_find(struct budget_doubts *doubts, const struct spending *spending,
		       const struct tally *own, const struct plan *plan, struct error *err);

/* Add those that a report does not have. */
void budget_doubts_warn(const struct budget_doubts *doubts, struct warnings *warnings);

void budget_doubts_release(struct budget_doubts *doubts);
