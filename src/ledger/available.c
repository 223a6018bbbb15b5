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

/* The count if it never changed, else its mean. */
static struct cell count_gpus(const struct ledger *ledger, int64_t available_s)
{
	struct level level = { .window = ledger->question->period.window };
	double mean = (double)available_s / (double)window_length(level.window);
	struct level_range range;

	VECTOR_EACH(span, &ledger->resolved.spans)
		if (span->is_in_total && span->kind == SPAN_PRESENT)
			level_add(&level, span->window, span->gpus);
	range = level_finish(&level);
	return range.lowest == range.highest ? cell_integer(range.highest) : cell_real(mean);
}

void available_resolve(struct ledger *ledger)
{
	const struct question *question = ledger->question;
	struct report_capacity *capacity = &ledger->report->capacity;
	struct window window = question->period.window;
	const char *cluster;

	if (question->has_no_period || window_length(window) == 0)
		return;
	capacity_resolve(&ledger->data->capacity,
			 (struct capacity_question){ &question->filter, window,
						     .facets = plan_capacity_facets(ledger->plan) },
			 &ledger->resolved);
	/* One cluster's GPUs for two clusters' jobs would be wrong in silence. */
	cluster = resolved_capacity_missing_cluster(&ledger->resolved, &question->filter,
						    &ledger->data->runs.values[FIELD_CLUSTER]);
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

static bool is_named(const struct resolved_capacity *resolved, uint32_t name, const char *wanted)
{
	return !wanted ||
	       span_is_any_case(name ? intern_span(resolved->names, name) : span_of(UNKNOWN_NAME),
				wanted);
}

/* `names` has a cluster, a partition and a GPU type, each NULL for any. */
static const struct span_group *find_spans(struct ledger *ledger,
					   const char *const names[FACET_COUNT])
{
	const struct resolved_capacity *resolved = &ledger->resolved;
	const char *partition = names[FACET_PARTITION];
	struct span key = { (const char *)names, FACET_COUNT * sizeof(*names) };
	bool is_new;
	struct span_group *group = MAP_ADD(&ledger->span_groups, key, &is_new);

	if (!is_new)
		return group;
	for (size_t kind = 0; kind < ARRAY_LEN(group->levels); kind++)
		group->levels[kind].window = ALL_TIME;
	VECTOR_EACH(span, &resolved->spans) {
		if (span->kind < SPAN_ABSENT &&
		    (partition ? capacity_span_is_in_partition(resolved->names, span, partition)
			       : span->is_in_total) &&
		    is_named(resolved, span->cluster, names[FACET_CLUSTER]) &&
		    is_named(resolved, span->type, names[FACET_GPU_TYPE])) {
			level_add(&group->levels[span->kind], span->window, span->gpus);
			group->is_known = true;
		}
	}
	for (size_t kind = 0; kind < ARRAY_LEN(group->levels); kind++)
		level_sum_up(&group->levels[kind]);
	return group;
}

/* A partition or type that no span has is unknown, which is not the same as none. */
static struct report_capacity add_up(struct ledger *ledger, const char *const names[FACET_COUNT],
				     struct window window)
{
	const struct span_group *group = find_spans(ledger, names);

	if (!ledger->resolved.is_known || !group->is_known)
		return (struct report_capacity){ 0 };
	return (struct report_capacity){ capacity_origin_at(ledger->resolved.origin),
					 level_seconds(&group->levels[SPAN_PRESENT], window),
					 level_seconds(&group->levels[SPAN_DOWN], window),
					 .planned_down_s = level_seconds(
						 &group->levels[SPAN_PLANNED_DOWN], window) };
}

struct report_capacity available_in(struct ledger *ledger, struct window window)
{
	static const char *const any[FACET_COUNT];

	return add_up(ledger, any, window);
}

/* Whether the question is about one name only, so that its row has all the capacity. */
static bool has_one_name(const struct ledger *ledger, enum facet facet)
{
	return ledger->question->filter.names[facet].count == 1 ||
	       (facet == FACET_CLUSTER && ledger->data->runs.values[FIELD_CLUSTER].count == 1);
}

/* False if the row's share of the capacity cannot be told. */
static bool find_names(struct ledger *ledger, const struct row *row, const char *names[FACET_COUNT])
{
	const struct cell *cell = row->keys;

	for (size_t i = 0; i < ledger->plan->key_count && row != &ledger->total; i++) {
		const struct key *key = ledger->plan->keys[i];
		unsigned facet = key->facet & CAPACITY_FACETS;

		if (row->is_others) {
			if (facet || key->is_time)
				return false;
			continue;
		}
		if (facet & ledger->resolved.facets) {
			names[key_facet(key)] = cell->text;
		} else if (facet && !has_one_name(ledger, key_facet(key))) {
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
			const char *const names[FACET_COUNT],
			const struct report_capacity *capacity)
{
	struct warnings *warnings = &ledger->report->warnings;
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

int available_in_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	const char *names[FACET_COUNT] = { 0 };
	struct report_capacity capacity;

	(void)err;
	if (!ledger->resolved.is_known || !find_names(ledger, row, names))
		return 0;
	capacity = add_up(ledger, names, row->window);
	warn_of_row(ledger, row, names, &capacity);
	if (capacity.source) {
		cells[0] = cell_integer(capacity.available_s);
		cells[1] = cell_integer(capacity.down_s);
		cells[2] = cell_percent(row->gpu_seconds, capacity.available_s);
	}
	return 0;
}
