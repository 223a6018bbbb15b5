#include "ledger/causes/known.h"

#include "ledger/warnings/warnings.h"

int causes_check_capacity(const struct tally *tally, const struct available *available,
			  struct error *err)
{
	static const char *const sources[CAPACITY_ORIGIN_COUNT] = {
		[CAPACITY_GIVEN] = "a number of GPUs from -g",
		[CAPACITY_TABLE] = "a table from --capacity",
		[CAPACITY_SINFO_FILE] = "this text from --sinfo",
		[CAPACITY_EVENTS] = "this record of Slurm's events",
		[CAPACITY_SINFO] = "this record of sinfo",
	};
	const struct resolved_capacity *resolved = &available->resolved;

	if (tally->question->has_no_period)
		return error_usage(err,
				   "--show unused needs a period; name one, such as last-month");
	if (!resolved->is_known && !available->matches_no_node)
		return error_set(err,
				 "--show unused needs the nodes, which are not known (%s); ask "
				 "Slurm, read a dump, or give them with --sinfo",
				 available->doubts.of[WARNING_CAPACITY_UNKNOWN].example);
	if (!(resolved->facets & BY_NODE))
		return error_set(err,
				 "--show unused needs the nodes, which %s does not name; let Slurm "
				 "tell the capacity, or give the text of sinfo -N with --sinfo",
				 sources[resolved->origin]);
	return 0;
}

static bool has_gpus_on_node(const struct capacity_span *span)
{
	return span->kind == SPAN_PRESENT && span->node && span->gpus;
}

static bool tells_outages(const struct resolved_capacity *resolved, struct warnings *doubts)
{
	bool has_any = resolved->origin == CAPACITY_EVENTS;

	VECTOR_EACH(span, &resolved->spans)
		has_any |= span->kind == SPAN_DOWN || span->kind == SPAN_PLANNED_DOWN;
	if (!has_any)
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
			     "sinfo does not tell when nodes were down");
	return has_any;
}

static bool tells_reservations(const struct tally *tally, const struct resolved_capacity *resolved,
			       struct warnings *doubts)
{
	const struct zone *zone = tally->question->zone;
	const struct intern *of_jobs = &tally->data->runs.values[FIELD_CLUSTER];

	for (size_t i = 0; i < GREATER(resolved->clusters.count, 1); i++) {
		const char *cluster =
			resolved->clusters.count
				? intern_string(resolved->names, resolved->clusters.items[i])
				: intern_string(of_jobs, of_jobs->count == 1);
		struct windows asked = { 0 };
		struct window unknown = { 0 };

		*VECTOR_PUSH(&asked) = question_so_far(tally->question);
		VECTOR_EACH(gap,
			    gaps_of(tally->request.gaps ? tally->request.gaps : &(struct gaps){ 0 },
				    cluster))
			windows_remove(&asked, *gap);
		VECTOR_EACH(window, &asked)
			unknown = window_around(unknown,
						reservation_set_unknown(&tally->data->reservations,
									cluster, *window));
		free(asked.items);
		if (window_length(unknown)) {
			warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
				     "the reservations from %s to %s are not known",
				     zone_format(zone, unknown.since).text,
				     zone_format(zone, unknown.until).text);
			return false;
		}
	}
	return true;
}

/* One node of no known size is only a doubt. A time in which no node has one is not told. */
static bool tells_sizes(const struct tally *tally, const struct resolved_capacity *resolved,
			struct warnings *doubts)
{
	const struct window so_far = question_so_far(tally->question);
	SCOPED(level) sized = { so_far, .keeps_steps = true };
	const struct capacity_span *example = NULL;

	VECTOR_EACH(span, &resolved->spans)
		if (has_gpus_on_node(span) && span->cpus)
			level_add(&sized, span->window, 1);
	level_sweep(&sized);
	VECTOR_EACH(span, &resolved->spans) {
		if (!has_gpus_on_node(span) || span->cpus || !windows_meet(span->window, so_far))
			continue;
		example = span;
		if (level_seconds(&sized, span->window) == 0) {
			warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
				     "the nodes' CPUs and memory are not known");
			return false;
		}
	}
	if (example)
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
			     "the CPUs and memory of node %.80s are not known",
			     intern_string(resolved->names, example->node));
	return true;
}

static bool has_jobs_without_gpus(const struct tally *tally, struct warnings *doubts)
{
	for (const struct source **source = tally->sources; *source; source++) {
		if ((*source)->filter.names[FACET_GPU_TYPE].count) {
			warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
				     "%s has only the jobs of some GPU types", (*source)->name);
			return false;
		}
	}
	return true;
}

static bool has_column(const struct tally *tally, enum field field, struct warnings *doubts)
{
	const struct source *source = dataset_source_lacking(tally->data, field, tally->question);

	if (source)
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1, "%s has no %s column", source->name,
			     field_column(field));
	return !source;
}

unsigned causes_known(const struct tally *tally, const struct available *available,
		      struct warnings *doubts)
{
	const struct resolved_capacity *resolved = &available->resolved;
	unsigned known = BIT(CAUSE_SPARE);

	if (tells_outages(resolved, doubts))
		known |= BIT(CAUSE_OUTAGE);
	if (tells_reservations(tally, resolved, doubts))
		known |= BIT(CAUSE_RESERVED);
	if (tells_sizes(tally, resolved, doubts) && has_jobs_without_gpus(tally, doubts))
		known |= BIT(CAUSE_STRANDED);
	if (has_column(tally, FIELD_SUBMIT, doubts))
		known |= BIT(CAUSE_WANTED);
	if (tally->data->reservations.rows.count)
		has_column(tally, FIELD_RESERVATION_ID, doubts);
	return known;
}

/* A dump of one partition lacks the jobs that others ran on its nodes. */
void causes_find_gaps(const struct tally *tally, const struct available *available,
		      struct gaps *gaps, struct warnings *doubts)
{
	const struct resolved_capacity *resolved = &available->resolved;
	const struct gaps none = { 0 }, *own = tally->request.gaps ? tally->request.gaps : &none;
	struct question wider = *tally->question;
	SCOPED(intern) partitions = { 0 };
	struct warnings unused = { 0 };
	struct span name;

	intern_add_all(&partitions, &wider.filter.names[FACET_PARTITION]);
	VECTOR_EACH(span, &resolved->spans)
		for (struct span rest = intern_span(resolved->names, span->partitions);
		     partitions.count && has_gpus_on_node(span) && span_split(&rest, ',', &name);)
			intern_add(&partitions, name);
	wider.filter.names[FACET_PARTITION] = partitions;
	warn_of_sources(tally->data, &wider, FILE_COVERS_ANY, gaps, &unused);
	if (windows_seconds(&gaps->of_any, ALL_TIME) > windows_seconds(&own->of_any, ALL_TIME))
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
			     "other partitions share the nodes, and their jobs are missing %s",
			     unused.of[WARNING_COVERAGE_GAP].example);
}
