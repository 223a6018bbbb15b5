#include "ledger/empty_rows.h"

#include "ledger/count/budgets.h"

/* Add the row for each step in which `present`, unless NULL, has GPUs. Other keys are filled. */
static void add_over_time(struct tally *tally, struct cell *cells, const struct level *present)
{
	const struct keys *keys = &tally->request.keys;
	const struct tables *tables = tally->request.tables;

	VECTOR_EACH(step, &tally->steps) {
		if (!step->is_counted ||
		    !(present ? level_seconds(present, step->window) : window_length(step->window)))
			continue;
		for (size_t i = 0; i < keys->count; i++)
			if (keys->items[i]->is_time)
				keys->items[i]->fill(&tally->reader, keys->items[i],
						     &(struct piece){ .step = step }, &cells[i]);
		if (keys_have(keys, grant_key.name)) {
			const struct rule *grant = budgets_find(
				tables, &cells[budgets_place(tables, keys)], step->window);

			/* Only use makes a row for the time between grants. */
			if (grant == &no_grant)
				continue;
			cells[keys->count - 1] = budgets_cell(tables, grant);
		}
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

		if (key->is_time || key == &grant_key)
			continue;
		cells[i] = cell_text(group->names[__builtin_ctz(key_split(key))]);
		if (key->facet)
			cells[i].text = as_jobs_spell(dataset_names(tally->data, key_facet(key)),
						      cells[i].text);
	}
	add_over_time(tally, cells, &group->levels[SPAN_PRESENT]);
}

void empty_rows_add(struct tally *tally, const struct available *available)
{
	const struct keys *keys = &tally->request.keys;
	const size_t count = keys->count - keys_have(keys, grant_key.name);
	struct cell cells[MOST_KEYS];
	size_t time_keys = 0;

	VECTOR_EACH(key, keys)
		time_keys += (*key)->is_time;
	if (time_keys == count)
		add_over_time(tally, cells, NULL);
	else if (time_keys + (size_t)__builtin_popcount(available->splits) == count &&
		 available->resolved.is_known && !(available->splits & ~available->resolved.facets))
		VECTOR_EACH(group, &available->groups)
			add_idle_capacity(tally, group);
}
