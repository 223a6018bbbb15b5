/*
 * All that was spent of each budget, whoever's jobs the question picks. So it is counted apart from
 * the report's rows, and once for all statements.
 */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "ledger/count/budgets.h"

/* A grant is spent from its first day, on anything. Any other budget is spent in the period. */
enum reach {
	REACH_PERIOD,
	REACH_GRANT,
	REACH_COUNT
};

static inline enum reach reach_of(const struct rule *budget)
{
	return budget->until ? REACH_GRANT : REACH_PERIOD;
}

/* In GPU-seconds or in hundredths of money, evenly over its time. Only dates and charts need it. */
struct outlay {
	uint32_t since, until;
	double amount;
};

struct outlays {
	VECTOR(struct outlay) list;
	bool is_drawn_on; /* by the users and accounts that the report picks */
};

/* Its question and conditions are views of the report's. */
struct spent {
	struct question question, counted; /* what the sources must have, and what is added up */
	struct conditions conditions;
	struct node_gpus nodes;
	struct tally tally;
	VECTOR(struct outlays) outlays; /* by row */
	bool lists_outlays;
	struct selection people; /* those that the report picks */
	struct window period;	 /* the report's */
};

/* All zero is none. It must not move. */
struct spending {
	struct spent of[REACH_COUNT];
	struct intern texts;
};

/* Release it after a failure too. */
int spending_count(struct spending *spending, const struct dataset *data,
		   const struct question *question, const struct plan *plan, struct error *err);
void spending_release(struct spending *spending);

/* The use of a budget, or NULL for none. */
static inline const struct row *spending_find(const struct spending *spending, struct budget budget)
{
	const struct tally *tally = &spending->of[reach_of(budget.rule)].tally;
	struct cell keys[2] = { budget.name };

	if (tally->rows.count == 0)
		return NULL;
	keys[1] = budgets_cell(tally->request.tables, budget.rule);
	return tally_find_row(tally, keys);
}

static inline const struct outlays *spending_outlays(const struct spending *spending,
						     struct budget budget)
{
	static const struct outlays none;
	const struct spent *spent = &spending->of[reach_of(budget.rule)];
	const struct row *use = spending_find(spending, budget);

	return use ? &spent->outlays.items[use - spent->tally.rows.items] : &none;
}
