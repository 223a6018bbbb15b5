/*
 * A grant is spent by all use since its first day, whatever the period and the filters. So a second
 * ledger adds that up, by the same key and prices, and says what it doubts of that longer time.
 */
#include "ledger/ledger.h"

/* Those that are about capacity, or the question itself, say nothing of a grant. */
#define WARNINGS_ABOUT_USE                                                                         \
	(BIT(WARNING_COVERAGE_GAP) | BIT(WARNING_LEGACY_DUMP) | BIT(WARNING_GPUS_UNTRACKED) |      \
	 BIT(WARNING_PRIVATE_DATA) | BIT(WARNING_RUNAWAY) | BIT(WARNING_FRACTIONAL_GPUS) |         \
	 BIT(WARNING_TIME_ZONE) | BIT(WARNING_ROWS_SKIPPED) | BIT(WARNING_SAMPLE_GAP) |            \
	 BIT(WARNING_MIXED_SOURCES) | BIT(WARNING_PURGED) | BIT(WARNING_POSSIBLE_DUPLICATES))

struct grant_use {
	struct question question;
	struct plan plan;
	struct report report;
	struct ledger ledger;
	bool *is_shown;		      /* for each budget */
	MAP(const struct row *) rows; /* by name_of() their key */
};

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

/* Lasts until the scratch buffer is next used. */
static struct span name_of(struct ledger *ledger, const struct cell *key)
{
	buffer_reset(&ledger->scratch);
	if (key->kind == CELL_INTEGER)
		buffer_add_number(&ledger->scratch, (uint64_t)key->integer, 1);
	else
		buffer_add_string(&ledger->scratch, key->text);
	return buffer_span(&ledger->scratch);
}

static void show(struct ledger *ledger, const struct rule *budget)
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
		show(ledger, budget_for(ledger, key));
	if (for_all && for_all->until > period.since)
		show(ledger, for_all);
	window->until = LESSER(window->until, question_so_far(ledger->question).until);
}

int grants_add_up(struct ledger *ledger, struct error *err)
{
	const struct plan *plan = ledger->plan;
	struct grant_use *use;

	if (!plan->tables.has_grants || ledger->granting)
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
	if (ledger_add_up(&use->ledger, err) < 0)
		return error_prefix(err, "for the grants of %s", plan->tables.budgets.path);
	VECTOR_EACH(row, &use->ledger.rows) {
		struct span name = name_of(&use->ledger, row->keys);

		if (!row->gpu_seconds)
			continue;
		*MAP_ADD(&use->rows, name, NULL) = row;
		if (!budget_for(ledger, row->keys)->name)
			idle_add_budget_row(ledger, name.ptr);
	}
	return 0;
}

/* Steps end where grants do, so a piece is wholly in one or outside it. */
bool grants_take_piece(struct ledger *ledger, const struct piece *piece)
{
	const struct key *key = ledger->plan->keys[0];
	const struct rule *budget;
	struct cell cell;

	key->fill(ledger, key, piece, &cell);
	budget = budget_for(ledger, &cell);
	return budget &&
	       ledger->granting->grant_use
		       ->is_shown[budget - ledger->plan->tables.budgets.rules.items] &&
	       windows_meet(budget_window(budget), piece->window);
}

const struct row *grants_use_of(struct ledger *ledger, const struct row *row,
				const struct ledger **priced_by)
{
	static const struct row unused;
	const struct row **found = MAP_FIND(&ledger->grant_use->rows, name_of(ledger, row->keys));

	*priced_by = &ledger->grant_use->ledger;
	return found ? *found : &unused;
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
