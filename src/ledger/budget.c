/* Allowances for the period, set against what each row used. */
#include <inttypes.h>

#include "ledger/ledger.h"

const struct rule *budget_for(struct ledger *ledger, const struct cell *key)
{
	const struct rules *budgets = &ledger->plan->tables.budgets;
	size_t selector = key_selector(ledger->plan->tables.budget_key);
	uint32_t selectors[SELECTOR_COUNT] = { 0 };
	const struct rule *rule;

	buffer_reset(&ledger->scratch);
	if (key->kind == CELL_INTEGER)
		buffer_printf(&ledger->scratch, "%" PRId64, key->integer);
	else
		buffer_add_string(&ledger->scratch, key->text);
	selectors[selector] = rules_find_name(budgets, buffer_string(&ledger->scratch));
	rule = rules_in_force(budgets, selectors, BIT(selector), false, 0);
	return rule ? rule : rules_in_force(budgets, selectors, 0, false, 0);
}

/* In hundredths. The totals have none: rows without a budget would spend the others'. */
static bool find_allowance(struct ledger *ledger, const struct row *row, int64_t *hundredths)
{
	const struct rule *budget = row->keys ? budget_for(ledger, row->keys) : NULL;

	ledger->has_time_without_budget |=
		row->keys && row->gpu_seconds && !(budget && budget->name);
	return budget && decimal_hundredths(&budget->number, 1, hundredths);
}

int budget_in_hours(struct ledger *ledger, const struct row *row, struct cell *cells,
		    struct error *err)
{
	int64_t hundredths, seconds;

	(void)err;
	if (!find_allowance(ledger, row, &hundredths))
		return 0;
	seconds = hundredths * HOUR_S / 100;
	cells[0] = cell_hours(seconds);
	cells[1] = cell_hours(seconds - row->gpu_seconds);
	cells[2] = cell_percent(row->gpu_seconds, seconds);
	return 0;
}

int budget_in_money(struct ledger *ledger, const struct row *row, struct cell *cells,
		    struct error *err)
{
	int64_t allowance;

	(void)err;
	if (!find_allowance(ledger, row, &allowance))
		return 0;

	cells[0] = (struct cell){ CELL_MONEY, .integer = allowance };
	cells[1] = (struct cell){ CELL_MONEY, .integer = allowance - row->cost };
	cells[2] = cell_percent(row->cost, allowance);
	return 0;
}
