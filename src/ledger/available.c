/* How much GPU time there was: for the whole question, and for each row. */
#include "ledger/ledger.h"

#include "ledger/level.h"

static void warn_of_unknown(struct ledger *ledger, const char *why, const char *name)
{
	const char *failure = ledger->data->capacity.failure.text;

	ledger->resolved.is_known = false;
	warnings_add(&ledger->report->warnings, WARNING_CAPACITY_UNKNOWN, 1, "%s%s",
		     *failure ? failure : why, *failure ? "" : name);
}

static void add_span(struct span_group *group, const struct capacity_span *span)
{
	/* A list may name one partition in two spellings. */
	if (group->last_span == span)
		return;
	group->last_span = span;
	group->levels[span->kind].window = ALL_TIME;
	level_add(&group->levels[span->kind], span->window, span->gpus);
}

/* A table may use any case. Returns 0 for a name that `must_exist`, and does not. */
static uint32_t number_name(struct ledger *ledger, struct span name, bool must_exist)
{
	struct buffer *lower = &ledger->scratch;

	buffer_reset(lower);
	buffer_add(lower, name.len ? name : span_of(UNKNOWN_NAME));
	for (size_t i = 0; i < lower->len; i++)
		lower->data[i] = to_lower(lower->data[i]);
	return must_exist ? intern_find(&ledger->span_names, buffer_span(lower))
			  : intern_add(&ledger->span_names, buffer_span(lower));
}

static void add_to_group(struct ledger *ledger, const struct capacity_span *span, unsigned splits,
			 struct span partition)
{
	const struct intern *texts = ledger->resolved.names;
	const struct span names[SPLIT_COUNT] = {
		[FACET_CLUSTER] = intern_span(texts, span->cluster),
		[FACET_PARTITION] = partition,
		[FACET_GPU_TYPE] = intern_span(texts, span->type),
		[FACET_COUNT] = intern_span(texts, span->node),
	};
	uint32_t numbers[SPLIT_COUNT] = { 0 };
	struct span_group *group;
	bool is_new;

	for (size_t i = 0; i < SPLIT_COUNT; i++)
		if (splits & BIT(i))
			numbers[i] = number_name(ledger, names[i], false);
	group = MAP_ADD(&ledger->span_groups, BYTES_OF(numbers), &is_new);
	for (size_t i = 0; i < SPLIT_COUNT && is_new; i++)
		if (splits & BIT(i))
			group->names[i] = intern_keep(&ledger->report->texts, names[i]);
	add_span(group, span);
}

/* One pass serves all rows, however many partitions or nodes they name. */
static void group_spans(struct ledger *ledger)
{
	const struct resolved_capacity *resolved = &ledger->resolved;
	const unsigned splits = plan_capacity_facets(ledger->plan) & resolved->facets;

	VECTOR_EACH(span, &resolved->spans) {
		struct span rest = intern_span(resolved->names, span->partitions), partition;

		if (span->kind >= SPAN_ABSENT)
			continue;
		if (span->is_in_total)
			add_span(&ledger->whole, span);
		if (!splits || (splits & BY_NODE && !span->node))
			continue;
		if (!(splits & BIT(FACET_PARTITION)) && (span->is_in_total || splits & BY_NODE))
			add_to_group(ledger, span, splits, rest);
		while (splits & BIT(FACET_PARTITION) && span_split(&rest, ',', &partition))
			if (partition.len)
				add_to_group(ledger, span, splits, partition);
	}
	for (size_t kind = 0; kind < SPAN_ABSENT; kind++) {
		level_sum_up(&ledger->whole.levels[kind]);
		VECTOR_EACH(group, &ledger->span_groups)
			level_sum_up(&group->levels[kind]);
	}
}

/* `names` are NULL for any. Returns NULL if no span has them. */
static const struct span_group *find_group(struct ledger *ledger,
					   const char *const names[SPLIT_COUNT])
{
	uint32_t numbers[SPLIT_COUNT] = { 0 };
	bool has_name = false;

	for (size_t i = 0; i < SPLIT_COUNT; i++) {
		numbers[i] = names[i] ? number_name(ledger, span_of(names[i]), true) : 0;
		has_name |= names[i] != NULL;
	}
	return has_name ? MAP_FIND(&ledger->span_groups, BYTES_OF(numbers)) : &ledger->whole;
}

/* A partition or type that no span has is unknown, which is not the same as none. */
static struct report_capacity add_up(const struct ledger *ledger, const struct span_group *group,
				     const struct windows *times, struct window window)
{
	struct report_capacity sum = { 0 };

	if (!ledger->resolved.is_known || !group || !group->last_span)
		return sum;
	sum.source = capacity_origin_at(ledger->resolved.origin);
	VECTOR_EACH(time, times) {
		struct window part = window_overlap(*time, window);

		sum.available_s += level_seconds(&group->levels[SPAN_PRESENT], part);
		sum.down_s += level_seconds(&group->levels[SPAN_DOWN], part);
		sum.planned_down_s += level_seconds(&group->levels[SPAN_PLANNED_DOWN], part);
	}
	return sum;
}

struct report_capacity available_in(struct ledger *ledger, struct window window)
{
	return add_up(ledger, &ledger->whole, &ledger->counted, window);
}

/* The count if it never changed, else its mean. */
static struct cell count_gpus(const struct ledger *ledger, int64_t available_s)
{
	const struct window window = ledger->question->period.window;
	const int64_t seconds = steps_counted_seconds(ledger, window);
	struct level level = { .window = window };
	struct level_range range;

	VECTOR_EACH(span, &ledger->resolved.spans)
		if (span->is_in_total && span->kind == SPAN_PRESENT)
			level_add(&level, span->window, span->gpus);
	range = level_finish(&level);
	return range.lowest == range.highest || seconds == 0
		       ? cell_integer(range.highest)
		       : cell_real((double)available_s / (double)seconds);
}

void available_resolve(struct ledger *ledger)
{
	const struct question *question = ledger->question;
	struct report_capacity *capacity = &ledger->report->capacity;
	struct window window = question->period.window;
	const char *cluster;

	if (question->has_no_period || window_length(window) == 0)
		return;
	capacity_resolve(
		&ledger->data->capacity,
		(struct capacity_question){ &question->filter, window,
					    .facets = plan_capacity_facets(ledger->plan),
					    .nodes = plan_values_of(ledger->plan, "node") },
		&ledger->resolved);
	/* One cluster's GPUs for two clusters' jobs would be wrong in silence. */
	cluster = resolved_capacity_missing_cluster(&ledger->resolved, &question->filter,
						    &ledger->data->runs.values[FIELD_CLUSTER]);
	group_spans(ledger);
	*capacity = available_in(ledger, window);

	if (!ledger->resolved.is_known)
		warn_of_unknown(ledger, "no source has it for this question", "");
	else if (cluster)
		warn_of_unknown(ledger, "no source has it for cluster ", cluster);
	else if (!capacity->source)
		warn_of_unknown(ledger, "no node matches ", ledger->report->scope);
	if (ledger->resolved.is_known)
		capacity->gpus = count_gpus(ledger, capacity->available_s);
	else
		*capacity = (struct report_capacity){ 0 };
}

void available_release(struct ledger *ledger)
{
	for (size_t kind = 0; kind < SPAN_ABSENT; kind++) {
		level_release(&ledger->whole.levels[kind]);
		VECTOR_EACH(group, &ledger->span_groups)
			level_release(&group->levels[kind]);
	}
	MAP_RELEASE(&ledger->span_groups);
	intern_release(&ledger->span_names);
	resolved_capacity_release(&ledger->resolved);
}

/* Whether the question is about one name only, so that its row has all the capacity. */
static bool has_one_name(const struct ledger *ledger, const struct key *key)
{
	const struct intern *nodes = plan_values_of(ledger->plan, key->name);

	if (key->is_node)
		return nodes && nodes->count == 1;
	return ledger->question->filter.names[key_facet(key)].count == 1 ||
	       (key_facet(key) == FACET_CLUSTER &&
		ledger->data->runs.values[FIELD_CLUSTER].count == 1);
}

/* False if the row's share of the capacity cannot be told. */
static bool find_names(struct ledger *ledger, const struct row *row, const char *names[SPLIT_COUNT])
{
	const struct cell *cell = row->keys;

	for (size_t i = 0; i < ledger->plan->key_count && row != &ledger->total; i++) {
		const struct key *key = ledger->plan->keys[i];
		unsigned facet = key_split(key);

		if (row->is_others) {
			if (facet || key->is_time)
				return false;
			continue;
		}
		if (facet & ledger->resolved.facets) {
			names[__builtin_ctz(facet)] = cell->text;
		} else if (facet && !has_one_name(ledger, key)) {
			warnings_add(&ledger->report->warnings, WARNING_CAPACITY_UNKNOWN, 1,
				     "the capacity is known only as a whole, not for each %s",
				     key->name);
			return false;
		}
		cell += key_width(key);
	}
	return true;
}

/* One partition or type can be over capacity while the whole is not. */
static void warn_of_row(struct ledger *ledger, const struct row *row,
			const char *const names[SPLIT_COUNT],
			const struct report_capacity *capacity)
{
	struct warnings *warnings = &ledger->report->warnings;
	size_t facet = names[FACET_COUNT] ? FACET_COUNT : 0;

	while (facet < SPLIT_COUNT && !names[facet])
		facet++;
	if (facet == SPLIT_COUNT || row->gpu_seconds <= capacity->available_s)
		return;
	if (capacity->source)
		warnings_add(warnings, WARNING_OVER_CAPACITY, 1,
			     "%.2f GPU-hours of %.2f, for %s %s", cell_hours(row->gpu_seconds).real,
			     cell_hours(capacity->available_s).real, capacity_split_at(facet),
			     names[facet]);
	else
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1, "no source has it for %s %s",
			     capacity_split_at(facet), names[facet]);
}

int available_in_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	const char *names[SPLIT_COUNT] = { 0 };
	struct report_capacity capacity;

	(void)err;
	if (!ledger->resolved.is_known || !find_names(ledger, row, names))
		return 0;
	capacity = add_up(ledger, find_group(ledger, names), steps_of_row(ledger, row), ALL_TIME);
	warn_of_row(ledger, row, names, &capacity);
	if (capacity.source) {
		cells[0] = cell_integer(capacity.available_s);
		cells[1] = cell_integer(capacity.down_s);
		cells[2] = cell_percent(row->gpu_seconds, capacity.available_s);
	}
	return 0;
}
