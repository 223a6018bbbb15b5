/* Which budgets have a row in a report, used in it or not. */
#pragma once

#include "ledger/spending.h"

/* What a report's balances are made from. */
struct shown_budgets {
	struct intern names;
	struct window times[REACH_COUNT]; /* empty if none has that reach */
};

/* Add the rows that the tally lacks. Their other keys are unknown. */
void budget_rows_add(struct tally *tally, const struct spending *spending,
		     const struct condition *statement, struct shown_budgets *shown);
