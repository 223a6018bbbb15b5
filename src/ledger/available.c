#include "ledger/available.h"

static struct level *level_of_type(struct span_group *group, uint32_t type, struct window period)
{
	VECTOR_EACH(gpus, &group->types)
		if (gpus->type == type)
			return &gpus->present;
	*VECTOR_PUSH(&group->types) =
		(struct gpus_of_type){ type, { period, .keeps_steps = true } };
	return &group->types.items[group->types.count - 1].present;
}

static void add_span(struct span_group *group, const struct capacity_span *span,
		     struct window period)
{
	for (size_t kind = 0; kind < SPAN_ABSENT && !group->last_span; kind++)
		group->levels[kind] = (struct level){ period, .keeps_steps = true };
	/* A list may name one partition in two spellings. */
	if (group->last_span == span)
		return;
	group->last_span = span;
	level_add(&group->levels[span->kind], span->window, span->gpus);
	if (span->kind == SPAN_PRESENT)
		level_add(level_of_type(group, span->type, period), span->window, span->gpus);
}

static void each_level(struct span_group *group, void (*visit)(struct level *))
{
	for (size_t kind = 0; kind < SPAN_ABSENT; kind++)
		visit(&group->levels[kind]);
	VECTOR_EACH(gpus, &group->types)
		visit(&gpus->present);
}

static void release_group(struct span_group *group)
{
	each_level(group, level_release);
	free(group->types.items);
}

static struct span_group *group_for(struct available *available, const struct capacity_span *span,
				    struct span partition)
{
	const unsigned splits = available->splits & available->resolved.facets;
	const struct intern *texts = available->resolved.names;
	const struct span names[SPLIT_COUNT] = {
		[FACET_CLUSTER] = intern_span(texts, span->cluster),
		[FACET_PARTITION] = partition,
		[FACET_GPU_TYPE] = intern_span(texts, span->type),
		[FACET_COUNT] = intern_span(texts, span->node),
	};
	uint32_t numbers[SPLIT_COUNT] = { 0 };
	struct span_group *group;

	for (size_t i = 0; i < SPLIT_COUNT; i++) {
		OWNED char *lower = splits & BIT(i) ? name_in_lower_case(names[i]) : NULL;

		numbers[i] = lower ? intern_add_string(&available->names, lower) : 0;
	}
	group = MAP_ADD(&available->groups, BYTES_OF(numbers), NULL);
	for (size_t i = 0; i < SPLIT_COUNT && !group->last_span; i++)
		if (splits & BIT(i))
			group->names[i] = intern_keep(&available->spellings, names[i]);
	return group;
}

/* One pass serves all rows, however many partitions or nodes they name. */
static void group_spans(struct available *available, struct window period)
{
	const struct resolved_capacity *resolved = &available->resolved;
	const unsigned splits = available->splits & resolved->facets;

	VECTOR_EACH(span, &resolved->spans) {
		struct span rest = intern_span(resolved->names, span->partitions), partition;

		if (span->kind >= SPAN_ABSENT)
			continue;
		if (span->is_in_total)
			add_span(&available->whole, span, period);
		if (!splits || (splits & BY_NODE && !span->node))
			continue;
		if (!(splits & BIT(FACET_PARTITION)) && (span->is_in_total || splits & BY_NODE))
			add_span(group_for(available, span, rest), span, period);
		while (splits & BIT(FACET_PARTITION) && span_split(&rest, ',', &partition))
			if (partition.len)
				add_span(group_for(available, span, partition), span, period);
	}
	each_level(&available->whole, level_sweep);
	VECTOR_EACH(group, &available->groups)
		each_level(group, level_sweep);
}

static void warn_of_guesses(struct available *available, const struct zone *zone)
{
	VECTOR_EACH(span, &available->resolved.spans) {
		if (span->kind != SPAN_GUESS && span->kind != SPAN_MISMATCH)
			continue;
		warnings_add(&available->doubts, WARNING_CAPACITY_TODAY, 1, "%s, from %s to %s",
			     available->resolved.origin == CAPACITY_SINFO
				     ? "today's sinfo stands in"
			     : span->kind == SPAN_MISMATCH
				     ? "Slurm's history does not match today's nodes"
				     : "there is no whole record of it",
			     zone_format(zone, span->window.since).text,
			     zone_format(zone, span->window.until).text);
	}
}

void available_make(struct available *available, const struct dataset *data,
		    const struct question *question, unsigned splits, unsigned needs,
		    const struct intern *nodes)
{
	const struct window period = question->period.window;
	const char *failure = data->capacity.failure.text, *cluster;
	struct resolved_capacity *resolved = &available->resolved;

	*available = (struct available){ .splits = splits };
	if (question->has_no_period || window_length(period) == 0)
		return;
	capacity_resolve(&data->capacity,
			 (struct capacity_question){ &question->filter, period, splits | needs,
						     .nodes = nodes },
			 resolved);
	group_spans(available, period);
	/* One cluster's GPUs for two clusters' jobs would be wrong in silence. */
	cluster = resolved_capacity_missing_cluster(resolved, &question->filter,
						    &data->runs.values[FIELD_CLUSTER]);
	if (resolved->is_known && !cluster && available->whole.last_span) {
		warn_of_guesses(available, question->zone);
		return;
	}
	if (*failure || !resolved->is_known)
		warnings_add(&available->doubts, WARNING_CAPACITY_UNKNOWN, 1, "%s",
			     *failure ? failure : "no source has it for this question");
	else if (cluster)
		warnings_add(&available->doubts, WARNING_CAPACITY_UNKNOWN, 1,
			     "no source has it for cluster %s", cluster);
	else
		available->matches_no_node = true;
	resolved->is_known = false;
}

void available_release(struct available *available)
{
	release_group(&available->whole);
	VECTOR_EACH(group, &available->groups)
		release_group(group);
	MAP_RELEASE(&available->groups);
	intern_release(&available->names);
	intern_release(&available->spellings);
	resolved_capacity_release(&available->resolved);
}

const struct span_group *available_group(const struct available *available,
					 const struct extent *extent)
{
	const char *const *names = extent->names;
	uint32_t numbers[SPLIT_COUNT] = { 0 };
	bool has_name = false;

	for (size_t i = 0; i < SPLIT_COUNT; i++) {
		OWNED char *lower = names[i] ? name_in_lower_case(span_of(names[i])) : NULL;

		numbers[i] = lower ? intern_find(&available->names, span_of(lower)) : 0;
		has_name |= lower != NULL;
	}
	return has_name ? MAP_FIND(&available->groups, BYTES_OF(numbers)) : &available->whole;
}

static struct report_capacity add_up(const struct span_group *group, const struct windows *times,
				     struct window window)
{
	struct report_capacity sum = { 0 };

	VECTOR_EACH(time, times) {
		struct window part = window_overlap(*time, window);

		sum.available_s += level_seconds(&group->levels[SPAN_PRESENT], part);
		sum.down_s += level_seconds(&group->levels[SPAN_DOWN], part);
		sum.planned_down_s += level_seconds(&group->levels[SPAN_PLANNED_DOWN], part);
	}
	return sum;
}

int64_t available_known_seconds(const struct level *level, const struct tally *tally,
				const struct row *row, const struct extent *extent)
{
	const struct windows *times = extent->times ? extent->times : &tally->counted;
	const struct windows *gaps = tally_gaps_of(tally, row);
	int64_t seconds = 0;

	VECTOR_EACH(time, times) {
		const struct window part = window_overlap(*time, extent->window);

		seconds += level_seconds(level, part);
		VECTOR_EACH(gap, gaps)
			seconds -= level_seconds(level, window_overlap(*gap, part));
	}
	return seconds;
}

struct report_capacity available_in(const struct available *available, const struct tally *tally,
				    const struct row *row, const struct extent *extent)
{
	const struct span_group *group = available_group(available, extent);
	const struct windows *times = extent->times ? extent->times : &tally->counted;
	struct report_capacity sum = { 0 };

	if (!available->resolved.is_known || !group)
		return sum;
	sum = add_up(group, times, extent->window);
	sum.source = capacity_origin_at(available->resolved.origin);
	sum.known_s = available_known_seconds(&group->levels[SPAN_PRESENT], tally, row, extent);
	VECTOR_EACH(gap, tally_gaps_of(tally, row)) {
		struct report_capacity lost =
			add_up(group, times, window_overlap(*gap, extent->window));

		sum.unknown_s += lost.available_s - lost.down_s - lost.planned_down_s;
	}
	sum.unknown_s = GREATER(sum.unknown_s - row->held_in_gaps_s, 0);
	return sum;
}

struct report_capacity available_for(const struct available *available, const struct tally *tally)
{
	const struct level *present = &available->whole.levels[SPAN_PRESENT];
	const int64_t seconds = windows_seconds(&tally->counted, ALL_TIME);
	struct report_capacity sum = available_in(available, tally, &tally->total,
						  &(struct extent){ .window = ALL_TIME });

	/* The count if it never changed, else its mean. */
	if (sum.source)
		sum.gpus = present->lowest == present->highest || seconds == 0
				   ? cell_integer(present->highest)
				   : cell_real((double)sum.available_s / (double)seconds);
	return sum;
}

int64_t available_warn_if_over(const struct row *row, const struct report_capacity *capacity,
			       const char *about, struct warnings *warnings)
{
	const bool is_over_in_all = row_held(row) > capacity->available_s;
	const int64_t used_s = row_held(row) - (is_over_in_all ? 0 : row->held_in_gaps_s);
	const int64_t there_s = is_over_in_all ? capacity->available_s : capacity->known_s;

	if (!capacity->source || used_s <= there_s)
		return 0;
	warnings_add(warnings, WARNING_OVER_CAPACITY, 1, "%.2f GPU-hours of %.2f%s",
		     cell_hours(used_s).real, cell_hours(there_s).real, about);
	return used_s - there_s;
}
