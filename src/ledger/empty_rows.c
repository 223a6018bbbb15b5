/* Rows that say something by being empty: a quiet day, idle GPUs, an untouched budget. */
#include "ledger/ledger.h"

/* Add the row for each step in which `present`, unless NULL, has GPUs. Other keys are filled. */
static void add_over_time(struct ledger *ledger, struct cell *keys, const struct level *present)
{
	VECTOR_EACH(step, &ledger->steps) {
		if (!step->is_counted ||
		    !(present ? level_seconds(present, step->window) : window_length(step->window)))
			continue;
		for (size_t i = 0; i < ledger->plan->key_count; i++)
			if (ledger->plan->keys[i]->is_time)
				keys[i] = cell_time(step->labels[ledger->plan->keys[i]->unit],
						    step->window.until - 1);
		rows_find(ledger, keys, step, NULL);
	}
}

/* The jobs' spelling, where a table has another. */
static const char *as_jobs_spell(const struct intern *names, const char *name)
{
	for (uint32_t id = 1; id <= names->count && !intern_has(names, name); id++)
		if (span_is_any_case(intern_span(names, id), name))
			return intern_string(names, id);
	return name;
}

static void add_idle_capacity(struct ledger *ledger, const struct span_group *group)
{
	const char *partition = group->names[FACET_PARTITION];
	struct cell keys[MOST_KEYS] = { 0 };

	if (partition && !filter_passes(&ledger->question->filter, FACET_PARTITION, partition))
		return;
	for (size_t i = 0; i < ledger->plan->key_count; i++) {
		const struct key *key = ledger->plan->keys[i];
		const char *name;

		if (key->is_time)
			continue;
		name = group->names[__builtin_ctz(key_split(key))];
		if (key->facet)
			name = as_jobs_spell(dataset_names(ledger->data, key_facet(key)), name);
		keys[i] = cell_text(key_text(ledger, key, name));
	}
	add_over_time(ledger, keys, &group->levels[SPAN_PRESENT]);
}

static bool is_asked_about(const struct ledger *ledger, const struct key *key, const char *name)
{
	if (ledger->plan->statement)
		return intern_has(&ledger->plan->statement->values, name);
	return !key->facet ||
	       filter_takes_in(&ledger->question->filter, key_facet(key), name,
			       (struct account_place){ &ledger->data->accounts, "",
						       ledger->question->period.window.since });
}

void idle_add_budget_row(struct ledger *ledger, const char *name)
{
	const struct key *key = ledger->plan->keys[0];
	struct cell cell = cell_integer(0);

	if (!is_asked_about(ledger, key, name))
		return;
	if (!key->is_integer || !span_to_number(span_of(name), &cell.integer))
		cell = cell_text(key_text(ledger, key, name));
	rows_find(ledger, &cell, &ledger->steps.items[0], NULL);
}

static void add_unused_budgets(struct ledger *ledger)
{
	const struct rules *budgets = &ledger->plan->tables.budgets;
	bool *is_used = memory_zeroed(budgets->rules.count, sizeof(*is_used));

	VECTOR_EACH(cell, &ledger->key_cells) {
		const struct rule *budget = budget_for(ledger, cell);

		if (budget)
			is_used[budget - budgets->rules.items] = true;
	}
	VECTOR_EACH(budget, &budgets->rules) {
		const char *name = intern_string(&budgets->names, budget->name);

		if (*name && !is_used[budget - budgets->rules.items] &&
		    budget_for(ledger, &(struct cell){ CELL_TEXT, .text = name }) == budget)
			idle_add_budget_row(ledger, name);
	}
	free(is_used);
}

void idle_add_rows(struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	unsigned facets = plan_capacity_facets(plan);
	struct cell keys[MOST_KEYS];
	size_t time_keys = 0;

	for (size_t i = 0; i < plan->key_count; i++)
		time_keys += plan->keys[i]->is_time;

	if (time_keys == plan->key_count)
		add_over_time(ledger, keys, NULL);
	else if (time_keys + (size_t)__builtin_popcount(facets) == plan->key_count &&
		 ledger->resolved.is_known && !(facets & ~ledger->resolved.facets))
		VECTOR_EACH(group, &ledger->span_groups)
			add_idle_capacity(ledger, group);
	if (plan->tables.budgets.path && time_keys == 0)
		add_unused_budgets(ledger);
}
