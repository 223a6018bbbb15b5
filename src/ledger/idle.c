/* Rows that say something by being empty: a quiet day, idle GPUs, an untouched budget. */
#include "ledger/ledger.h"

/* Add the row for each step that `window` meets. Keys other than time are already filled. */
static void add_over_time(struct book *book, struct cell *keys, struct window window)
{
	VECTOR_EACH(step, &book->steps) {
		if (!windows_meet(step->window, window))
			continue;
		for (size_t i = 0; i < book->plan->key_count; i++)
			if (book->plan->keys[i]->is_time)
				keys[i] = cell_text(step->within[book->plan->keys[i]->unit].label);
		rows_find(book, keys, step, NULL);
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

static void add_stock(struct book *book, const struct stock *stock, const char *partition)
{
	const char *const names[FACET_COUNT] = {
		[FACET_CLUSTER] = intern_string(book->supply.names, stock->cluster),
		[FACET_PARTITION] = partition,
		[FACET_GPU_TYPE] = intern_string(book->supply.names, stock->type),
	};
	struct cell keys[MOST_KEYS] = { 0 };

	for (size_t i = 0; i < book->plan->key_count; i++) {
		const struct key *key = book->plan->keys[i];
		const char *name;

		if (key->is_time)
			continue;
		name = as_jobs_spell(dataset_names(book->data, key_facet(key)),
				     names[key_facet(key)]);
		keys[i] = cell_text(key_text(book, key, name));
	}
	add_over_time(book, keys, stock->window);
}

static void add_idle_capacity(struct book *book, unsigned facets)
{
	VECTOR_EACH(stock, &book->supply.stocks) {
		struct span rest = intern_span(book->supply.names, stock->partitions), name;

		if (stock->is_down || stock->gpus == 0)
			continue;
		if (!(facets & BIT(FACET_PARTITION))) {
			if (stock->is_in_total)
				add_stock(book, stock, "");
			continue;
		}
		while (stock->partitions && span_split(&rest, ',', &name)) {
			char *partition = span_copy(name);

			if (filter_passes(&book->question->filter, FACET_PARTITION, partition))
				add_stock(book, stock, partition);
			free(partition);
		}
	}
}

static bool is_asked_about(const struct book *book, const struct key *key, const char *name)
{
	return !key->facet || filter_takes_in(&book->question->filter, key_facet(key), name,
					      &book->data->accounts, "");
}

static void add_unused_budgets(struct book *book)
{
	const struct rules *budgets = &book->plan->tables.budgets;
	const struct key *key = book->plan->keys[0];
	bool *is_used = memory_zeroed(budgets->rules.count, sizeof(*is_used));

	VECTOR_EACH(cell, &book->key_cells) {
		const struct rule *budget = budget_for(book, cell);

		if (budget)
			is_used[budget - budgets->rules.items] = true;
	}
	VECTOR_EACH(budget, &budgets->rules) {
		const char *name = intern_string(&budgets->names, budget->name);
		struct cell cell = { CELL_INTEGER, .integer = 0 };

		if (is_used[budget - budgets->rules.items] || !*name ||
		    !is_asked_about(book, key, name))
			continue;
		if (!key->is_integer || !span_to_number(span_of(name), &cell.integer))
			cell = cell_text(key_text(book, key, name));
		rows_find(book, &cell, &book->steps.items[0], NULL);
	}
	free(is_used);
}

void idle_add_rows(struct book *book)
{
	const struct plan *plan = book->plan;
	unsigned facets = plan_capacity_facets(plan);
	struct cell keys[MOST_KEYS];
	size_t time_keys = 0;

	for (size_t i = 0; i < plan->key_count; i++)
		time_keys += plan->keys[i]->is_time;

	if (time_keys == plan->key_count)
		add_over_time(book, keys, book->question->period.window);
	else if (time_keys + (size_t)__builtin_popcount(facets) == plan->key_count &&
		 book->supply.is_known && !(facets & ~book->supply.facets))
		add_idle_capacity(book, facets);
	if (plan->tables.budgets.path && time_keys == 0)
		add_unused_budgets(book);
}
