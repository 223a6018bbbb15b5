/* How much GPU time there was: for the whole question, and for each row. */
#include "ledger/ledger.h"

#include "ledger/level.h"

static void give_up(struct book *book, const char *why, const char *name)
{
	const char *failure = book->data->capacity.failure.text;

	book->supply.is_known = false;
	warnings_add(&book->report->warnings, WARNING_CAPACITY_UNKNOWN, 1, "%s%s",
		     *failure ? failure : why, *failure ? "" : name);
}

/* The count if it never changed, else its mean. */
static struct cell count_gpus(const struct book *book, int64_t available_s)
{
	struct level level = { .window = book->question->period.window };
	double mean = (double)available_s / (double)window_length(level.window);
	struct level_range range;

	VECTOR_EACH(stock, &book->supply.stocks)
		if (stock->is_in_total && !stock->is_down)
			level_add(&level, stock->window, stock->gpus);
	range = level_finish(&level);
	return range.lowest == range.highest ? cell_integer(range.highest) : cell_real(mean);
}

void available_settle(struct book *book)
{
	const struct question *question = book->question;
	struct report_capacity *capacity = &book->report->capacity;
	struct window window = question->period.window;
	const char *cluster;

	if (question->is_ragged || window_length(window) == 0)
		return;
	capacity_settle(&book->data->capacity, &question->filter, window, &book->supply);
	/* One cluster's GPUs for two clusters' jobs would be wrong in silence. */
	cluster = supply_missing_cluster(&book->supply, &question->filter,
					 &book->data->runs.values[FIELD_CLUSTER]);
	*capacity = available_in(book, window);

	if (!book->supply.is_known)
		give_up(book, "no source has it for this question", "");
	else if (cluster)
		give_up(book, "no source has it for cluster ", cluster);
	else if (!capacity->source)
		give_up(book, "no node matches ", book->report->scope);
	if (book->supply.is_known)
		capacity->gpus = count_gpus(book, capacity->available_s);
	else
		*capacity = (struct report_capacity){ 0 };
}

static bool is_named(const struct supply *supply, uint32_t name, const char *wanted)
{
	return !wanted ||
	       span_is_any_case(name ? intern_span(supply->names, name) : span_of(UNKNOWN_NAME),
				wanted);
}

/* `names` has a cluster, a partition and a GPU type, each NULL for any. */
static const struct pool *find_pool(struct book *book, const char *const names[FACET_COUNT])
{
	const struct supply *supply = &book->supply;
	const char *partition = names[FACET_PARTITION];
	uint32_t id = intern_add(&book->pool_ids, (struct span){ (const char *)names,
								 FACET_COUNT * sizeof(*names) });
	struct pool pool = { 0 };

	if (id <= book->pools.count)
		return &book->pools.items[id - 1];
	VECTOR_EACH(stock, &supply->stocks)
		if ((partition ? stock_is_in_partition(supply->names, stock, partition)
			       : stock->is_in_total) &&
		    is_named(supply, stock->cluster, names[FACET_CLUSTER]) &&
		    is_named(supply, stock->type, names[FACET_GPU_TYPE]))
			*VECTOR_PUSH(&pool.stocks) = stock;
	*VECTOR_PUSH(&book->pools) = pool;
	return &book->pools.items[id - 1];
}

/* A partition or type that no stock has is unknown, which is not the same as none. */
static struct report_capacity add_up(struct book *book, const char *const names[FACET_COUNT],
				     struct window window)
{
	const struct pool *pool = find_pool(book, names);
	struct report_capacity sum = { 0 };

	if (!book->supply.is_known)
		return sum;
	if (pool->stocks.count)
		sum.source = capacity_origin_at(book->supply.origin);
	VECTOR_EACH(stock, &pool->stocks)
		*((*stock)->is_down ? &sum.down_s : &sum.available_s) +=
			window_length(window_overlap((*stock)->window, window)) * (*stock)->gpus;
	return sum;
}

struct report_capacity available_in(struct book *book, struct window window)
{
	static const char *const any[FACET_COUNT];

	return add_up(book, any, window);
}

/* Whether the question is about one name only, so that its row has all the capacity. */
static bool has_one_name(const struct book *book, enum facet facet)
{
	return book->question->filter.names[facet].count == 1 ||
	       (facet == FACET_CLUSTER && book->data->runs.values[FIELD_CLUSTER].count == 1);
}

/* False if the row's share of the capacity cannot be told. */
static bool find_names(struct book *book, const struct row *row, const char *names[FACET_COUNT])
{
	const struct cell *cell = row->keys;

	for (size_t i = 0; i < book->plan->key_count && row != &book->total; i++) {
		const struct key *key = book->plan->keys[i];
		unsigned facet = key->facet & CAPACITY_FACETS;

		if (row->is_others) {
			if (facet || key->is_time)
				return false;
			continue;
		}
		if (facet & book->supply.facets) {
			names[key_facet(key)] = cell->text;
		} else if (facet && !has_one_name(book, key_facet(key))) {
			warnings_add(&book->report->warnings, WARNING_CAPACITY_UNKNOWN, 1,
				     "the capacity is known only as a whole, not for each %s",
				     key->name);
			return false;
		}
		cell += key_width(key);
	}
	return true;
}

/* The whole can look sound while one partition or type does not. */
static void doubt_row(struct book *book, const struct row *row,
		      const char *const names[FACET_COUNT], const struct report_capacity *capacity)
{
	struct warnings *warnings = &book->report->warnings;
	enum facet facet = 0;

	while (facet < FACET_COUNT && !names[facet])
		facet++;
	if (facet == FACET_COUNT || row->gpu_seconds <= capacity->available_s)
		return;
	if (capacity->source)
		warnings_add(warnings, WARNING_OVER_CAPACITY, 1,
			     "%.2f GPU-hours of %.2f, for %s %s", cell_hours(row->gpu_seconds).real,
			     cell_hours(capacity->available_s).real, facet_kinds[facet].name,
			     names[facet]);
	else
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1, "no source has it for %s %s",
			     facet_kinds[facet].name, names[facet]);
}

int available_in_row(struct book *book, const struct row *row, struct cell *cells,
		     struct error *err)
{
	struct {
		struct window window;
		const char *names[FACET_COUNT];
	} alike = { .window = row->window };
	const struct report_capacity *capacity;
	uint32_t id;

	(void)err;
	if (!book->supply.is_known || !find_names(book, row, alike.names))
		return 0;
	id = intern_add(&book->capacity_cases,
			(struct span){ (const char *)&alike, sizeof(alike) });
	if (id > book->capacities.count)
		*VECTOR_PUSH(&book->capacities) = add_up(book, alike.names, alike.window);
	capacity = &book->capacities.items[id - 1];
	doubt_row(book, row, alike.names, capacity);
	if (capacity->source) {
		cells[0] = cell_integer(capacity->available_s);
		cells[1] = cell_integer(capacity->down_s);
		cells[2] = cell_percent(row->gpu_seconds, capacity->available_s);
	}
	return 0;
}
