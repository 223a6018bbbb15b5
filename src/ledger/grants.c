/*
 * A grant is spent by all use since its first day, whatever the period and the filters. So a second
 * ledger adds that up, by the same key and prices, and says what it doubts of that longer time.
 */
#include "ledger/grant_use.h"

/* Warnings about capacity, or about the question itself, say nothing of a grant. */
#define WARNINGS_ABOUT_USE                                                                         \
	(BIT(WARNING_COVERAGE_GAP) | BIT(WARNING_LEGACY_DUMP) | BIT(WARNING_GPUS_UNTRACKED) |      \
	 BIT(WARNING_PRIVATE_DATA) | BIT(WARNING_RUNAWAY) | BIT(WARNING_FRACTIONAL_GPUS) |         \
	 BIT(WARNING_TIME_ZONE) | BIT(WARNING_ROWS_SKIPPED) | BIT(WARNING_SAMPLE_GAP) |            \
	 BIT(WARNING_MIXED_SOURCES) | BIT(WARNING_PURGED) | BIT(WARNING_POSSIBLE_DUPLICATES))

struct window plan_grants_reach(const struct plan *plan, struct window period)
{
	const struct rules *budgets = &plan->tables.budgets;
	struct window reach = period;

	VECTOR_EACH(series, &budgets->series) {
		const struct rule *last = NULL;

		for (size_t i = series->first; i < series->end; i++)
			if (budgets->rules.items[i].from < period.until)
				last = &budgets->rules.items[i];
		if (last && last->until > period.since)
			reach.since = LESSER(reach.since, last->from);
	}
	return reach;
}

static void note_shown(struct ledger *ledger, const struct rule *budget)
{
	struct grant_use *use = ledger->grant_use;
	struct window *window = &use->question.period.window;

	if (!budget || !budget->until)
		return;
	use->is_shown[budget - ledger->plan->tables.budgets.rules.items] = true;
	window->since = LESSER(window->since, budget->from);
	window->until = GREATER(window->until, budget->until);
}

/* The first day and the last instant of the grants that have a row, or may get one. */
static void find_window(struct ledger *ledger)
{
	const uint32_t blank[SELECTOR_COUNT] = { 0 };
	const struct window period = ledger->question->period.window;
	const struct rule *for_all =
		rules_in_force(&ledger->plan->tables.budgets, blank, 0, false, period.until - 1);
	struct window *window = &ledger->grant_use->question.period.window;

	*window = (struct window){ INT64_MAX, 0 };
	VECTOR_EACH(key, &ledger->key_cells)
		note_shown(ledger, budget_for(ledger, key));
	if (for_all && for_all->until > period.since)
		note_shown(ledger, for_all);
	window->until = LESSER(window->until, question_so_far(ledger->question).until);
}

static int add_up_use(struct ledger *second, struct error *err)
{
	if (ledger_count(second, err) < 0)
		return -1;
	idle_add_rows(second);
	return order_rows(second, err) < 0 ? -1 : price_rows(second, err);
}

int grants_add_up(struct ledger *ledger, struct error *err)
{
	const struct plan *plan = ledger->plan;
	struct grant_use *use;

	if (!plan->tables.has_grants)
		return 0;
	use = ledger->grant_use = memory_zeroed(1, sizeof(*use));
	use->is_shown = memory_zeroed(plan->tables.budgets.rules.count, sizeof(bool));
	use->question.zone = use->report.zone = ledger->question->zone;
	use->question.now = ledger->question->now;
	use->question.filter.names[FACET_CLUSTER] = ledger->question->filter.names[FACET_CLUSTER];
	find_window(ledger);
	if (window_length(use->question.period.window) == 0)
		return 0;

	use->plan = (struct plan){ { plan->keys[0] }, 1, .tables = plan->tables };
	use->plan.statement = plan->statement;
	if (plan->statement)
		use->plan.conditions[use->plan.condition_count++] = *plan->statement;
	if (!plan->tables.budget_is_cost)
		use->plan.tables.rates = (struct rules){ 0 };
	use->ledger = (struct ledger){ .data = ledger->data,
				       .question = &use->question,
				       .plan = &use->plan,
				       .report = &use->report,
				       .granting = ledger };
	if (add_up_use(&use->ledger, err) < 0)
		return error_prefix(err, "for the grants of %s", plan->tables.budgets.path);
	VECTOR_EACH(row, &use->ledger.rows) {
		const char *name = row_cells_key_text(&use->ledger, row->keys);

		if (!row->gpu_seconds)
			continue;
		*MAP_ADD(&use->rows, span_of(name), NULL) = row;
		if (!budget_for(ledger, row->keys)->name)
			idle_add_budget_row(ledger, name);
	}
	return 0;
}

void grants_warn(struct ledger *ledger)
{
	struct grant_use *use = ledger->grant_use;
	struct warnings *warnings = &ledger->report->warnings;

	if (!use || !use->ledger.granting)
		return;
	ledger_warn(&use->ledger);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		const struct warning *doubt = &use->report.warnings.of[code];

		if (doubt->count && (WARNINGS_ABOUT_USE & BIT(code)) && !warnings->of[code].count)
			warnings_add(warnings, code, doubt->count, "in a grant's time, %s",
				     doubt->example);
	}
}

void grants_release(struct ledger *ledger)
{
	struct grant_use *use = ledger->grant_use;

	if (!use)
		return;
	ledger_release(&use->ledger);
	report_release(&use->report);
	MAP_RELEASE(&use->rows);
	free(use->is_shown);
	free(use);
}
