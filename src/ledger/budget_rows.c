#include "ledger/budget_rows.h"

struct adder {
	struct tally *tally;
	const struct tables *tables;
	const struct key *key;
	const struct spending *spending;
	struct shown_budgets *shown;
	struct intern present; /* the identities of the budgets that have a row */
	struct buffer scratch;
};

/* Whether the question is about a name, whatever was used of its budget. */
static bool asks_for(const struct adder *adder, const char *name)
{
	const struct tally *tally = adder->tally;
	const struct filter *filter = &tally->question->filter;
	const unsigned facet = adder->key->facet, picked = filter_facets(filter) & PEOPLE_FACETS;
	const struct account_place place = { &tally->data->accounts, "",
					     tally->question->period.window.since };

	return (!picked || (picked & facet)) &&
	       (!facet || filter_takes_in(filter, key_facet(adder->key), name, place));
}

/* The blank row is nobody's budget until they draw on it. Returns whether there is a row. */
static bool add_budget(struct adder *adder, struct budget budget, const char *name,
		       const struct step *step)
{
	struct tally *tally = adder->tally;
	struct cell cells[MOST_KEY_CELLS] = { 0 };

	if (intern_find(&adder->present, budget_identity(budget, &adder->scratch)))
		return true;
	if (!(budget.rule->name && asks_for(adder, name)) &&
	    !((budget.rule->name || budget.rule->until || budget.rule == &no_grant) &&
	      spending_outlays(adder->spending, budget)->is_drawn_on))
		return false;
	intern_add(&adder->present, buffer_span(&adder->scratch));
	if (keys_have(&tally->request.keys, grant_key.name))
		cells[tally->width - 1] = budgets_cell(adder->tables, budget.rule);
	cells[budgets_place(adder->tables, &tally->request.keys)] = budget.name;
	tally_add_row(tally, cells, step);
	return true;
}

/* From the last grant back to the first that meets the period, and then what none covers. */
static void add_name(struct adder *adder, struct cell cell, const struct step *step)
{
	const struct window so_far = question_so_far(adder->tally->question);
	const struct intern *wanted =
		conditions_values(adder->tally->request.conditions, adder->key->name);
	struct budget budget = { cell, budgets_find(adder->tables, &cell, so_far) };
	SCOPED(buffer) scratch = { 0 };
	const char *name = key_cell_text(&cell, &scratch);

	while (budget.rule && (!wanted || intern_has(wanted, name))) {
		const struct rule *rule = budget.rule;
		struct window *time = &adder->shown->times[reach_of(rule)];

		if (add_budget(adder, budget, name, step)) {
			intern_add_string(&adder->shown->names, name);
			*time = window_around(*time,
					      rule->until ? budget_window(rule)
							  : adder->tally->question->period.window);
		}
		budget.rule = rule->until
				      ? budgets_find(adder->tables, &cell,
						     (struct window){ so_far.since, rule->from })
				      : NULL;
	}
}

static void list_used(const struct tally *tally, struct intern *names, struct buffer *scratch)
{
	VECTOR_EACH(row, &tally->rows) {
		const struct budget budget = budgets_of_row(tally, row);

		intern_add_string(names, key_cell_text(&budget.name, scratch));
	}
}

/* As the jobs spell them, and as the table does those that no job has. */
static void list_names(struct adder *adder, struct intern *names)
{
	const struct rules *budgets = &adder->tables->budgets;
	OWNED bool *is_used = memory_zeroed((size_t)budgets->names.count + 1, sizeof(*is_used));

	list_used(adder->tally, names, &adder->scratch);
	for (enum reach reach = 0; reach < REACH_COUNT; reach++)
		list_used(&adder->spending->of[reach].tally, names, &adder->scratch);
	for (uint32_t id = 1; id <= names->count; id++)
		is_used[rules_find_name(budgets, intern_string(names, id))] = true;
	VECTOR_EACH(rule, &budgets->rules) {
		const char *name = intern_string(&budgets->names, rule->name);

		if (rule->name && !is_used[rules_find_name(budgets, name)]) {
			is_used[rules_find_name(budgets, name)] = true;
			intern_add_string(names, name);
		}
	}
}

void budget_rows_add(struct tally *tally, const struct spending *spending,
		     const struct condition *statement, struct shown_budgets *shown)
{
	const struct tables *tables = tally->request.tables;
	const struct key *key = budgets_key(tables);
	struct adder adder = { tally, tables, key, spending, .shown = shown };
	SCOPED(intern) names = { 0 };
	struct cell cell;

	VECTOR_EACH(row, &tally->rows)
		intern_add(&adder.present,
			   budget_identity(budgets_of_row(tally, row), &adder.scratch));
	if (statement)
		intern_add_all(&names, &statement->values);
	else if (!key->is_time)
		list_names(&adder, &names);
	for (uint32_t id = 1; id <= names.count; id++) {
		cell = cell_integer(0);
		if (!key->is_integer || !span_to_number(intern_span(&names, id), &cell.integer))
			cell = cell_text(intern_string(&names, id));
		add_name(&adder, cell, tally->steps.items);
	}
	VECTOR_EACH(step, &tally->steps) {
		if (!key->is_time || !step->is_counted)
			continue;
		key->fill(&tally->reader, key, &(struct piece){ .step = step }, &cell);
		add_name(&adder, cell, step);
	}
	intern_release(&adder.present);
	buffer_release(&adder.scratch);
}
