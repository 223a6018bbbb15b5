#include "ledger/empty_rows.h"

/* Add the row for each step in which `present`, unless NULL, has GPUs. Other keys are filled. */
static void add_over_time(struct tally *tally, struct cell *cells, const struct level *present)
{
	const struct keys *keys = &tally->request.keys;

	VECTOR_EACH(step, &tally->steps) {
		if (!step->is_counted ||
		    !(present ? level_seconds(present, step->window) : window_length(step->window)))
			continue;
		for (size_t i = 0; i < keys->count; i++)
			if (keys->items[i]->is_time)
				keys->items[i]->fill(&tally->reader, keys->items[i],
						     &(struct piece){ .step = step }, &cells[i]);
		tally_add_row(tally, cells, step);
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

static void add_idle_capacity(struct tally *tally, const struct span_group *group)
{
	const char *partition = group->names[FACET_PARTITION];
	struct cell cells[MOST_KEYS] = { 0 };

	if (partition && !filter_passes(&tally->question->filter, FACET_PARTITION, partition))
		return;
	for (size_t i = 0; i < tally->request.keys.count; i++) {
		const struct key *key = tally->request.keys.items[i];

		if (key->is_time)
			continue;
		cells[i] = cell_text(group->names[__builtin_ctz(key_split(key))]);
		if (key->facet)
			cells[i].text = as_jobs_spell(dataset_names(tally->data, key_facet(key)),
						      cells[i].text);
	}
	add_over_time(tally, cells, &group->levels[SPAN_PRESENT]);
}

void empty_rows_add_budget(struct tally *tally, const struct condition *statement, const char *name)
{
	const struct key *key = tally->request.keys.items[0];
	const struct account_place place = { &tally->data->accounts, "",
					     tally->question->period.window.since };
	struct cell cell = cell_integer(0);

	if (statement ? !intern_has(&statement->values, name)
		      : key->facet && !filter_takes_in(&tally->question->filter, key_facet(key),
						       name, place))
		return;
	if (!key->is_integer || !span_to_number(span_of(name), &cell.integer))
		cell = cell_text(name);
	tally_add_row(tally, &cell, tally->steps.items);
}

static const struct rule *budget_named(const struct tally *tally, const char *name)
{
	return key_budget(&tally->reader, &(struct cell){ CELL_TEXT, .text = name });
}

/* A statement can have only its own, so it need not look at everybody's. */
static void add_unused_budgets(struct tally *tally, const struct condition *statement)
{
	const struct rules *budgets = &tally->request.tables->budgets;
	const struct rule *first =
		statement ? budget_named(tally, intern_string(&statement->values, 1))
			  : budgets->rules.items;
	const size_t count = statement ? first != NULL : budgets->rules.count;
	OWNED bool *is_used = memory_zeroed(count, sizeof(*is_used));

	VECTOR_EACH(row, &tally->rows) {
		const struct rule *budget = key_budget(&tally->reader, row->keys);

		if (budget && count && (size_t)(budget - first) < count)
			is_used[budget - first] = true;
	}
	for (size_t i = 0; i < count; i++) {
		const char *name = intern_string(&budgets->names, first[i].name);

		if (*name && !is_used[i] && budget_named(tally, name) == &first[i])
			empty_rows_add_budget(tally, statement, name);
	}
}

void empty_rows_add(struct tally *tally, const struct available *available,
		    const struct condition *statement)
{
	const size_t count = tally->request.keys.count;
	struct cell cells[MOST_KEYS];
	size_t time_keys = 0;

	VECTOR_EACH(key, &tally->request.keys)
		time_keys += (*key)->is_time;
	if (time_keys == count)
		add_over_time(tally, cells, NULL);
	else if (time_keys + (size_t)__builtin_popcount(available->splits) == count &&
		 available->resolved.is_known && !(available->splits & ~available->resolved.facets))
		VECTOR_EACH(group, &available->groups)
			add_idle_capacity(tally, group);
	if (tally->request.tables->budgets.path && time_keys == 0)
		add_unused_budgets(tally, statement);
}
