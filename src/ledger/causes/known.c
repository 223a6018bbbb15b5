#include "ledger/causes/known.h"

#include "gpuacct/slurm/reply.h"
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

/* The time before an archive's first entry is no gap, and had no reservations either. */
static int64_t beginning_of(const struct dataset *data, const char *cluster)
{
	const struct source *first = NULL;

	VECTOR_EACH(source, &data->sources)
		if (filter_passes(&source->filter, FACET_CLUSTER, cluster) &&
		    (!first || source->window.since < first->window.since ||
		     (source->window.since == first->window.since && source->is_first)))
			first = source;
	return first && first->is_first ? first->window.since : ALL_TIME.since;
}

static bool tells_reservations(const struct tally *tally, const char *cluster,
			       struct warnings *doubts)
{
	const struct zone *zone = tally->question->zone;
	struct windows asked = { 0 };
	struct window unknown = { 0 };

	*VECTOR_PUSH(&asked) = question_so_far(tally->question);
	windows_remove(&asked,
		       (struct window){ ALL_TIME.since, beginning_of(tally->data, cluster) });
	VECTOR_EACH(gap, gaps_of(tally->request.gaps, cluster))
		windows_remove(&asked, *gap);
	VECTOR_EACH(window, &asked)
		unknown = window_around(unknown, reservation_set_unknown(&tally->data->reservations,
									 cluster, *window));
	free(asked.items);
	if (window_length(unknown))
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
			     "the reservations from %s to %s are not known",
			     zone_format(zone, unknown.since).text,
			     zone_format(zone, unknown.until).text);
	return !window_length(unknown);
}

/*
 * Before 23.02, PurgeResvAfter takes a reservation that still stands, and only its jobs show that.
 * One under FLEX may start at any time.
 */
static void doubt_unlisted_reservations(const struct tally *tally, struct warnings *doubts)
{
	const struct reservation_set *set = &tally->data->reservations;
	const struct run_set *runs = &tally->data->runs;
	const struct window so_far = question_so_far(tally->question);
	MAP(struct window) listed = { 0 }; /* by the runs' cluster and id */

	if (runs->values[FIELD_RESERVATION_ID].count == 0)
		return;
	VECTOR_EACH(row, &set->rows) {
		const uint32_t key[] = { intern_find(&runs->values[FIELD_CLUSTER],
						     intern_span(&set->texts, row->cluster)),
					 intern_find(&runs->values[FIELD_RESERVATION_ID],
						     intern_span(&set->texts, row->id)) };
		struct window *window = MAP_ADD(&listed, BYTES_OF(key), NULL);

		*window = config_lists(intern_span(&set->texts, row->flags), "FLEX")
				  ? ALL_TIME
				  : window_around(*window, row->window);
	}
	VECTOR_EACH(run, &runs->runs) {
		const uint32_t *of = run_set_labels(runs, run->labels)->of;
		const uint32_t key[] = { of[FIELD_CLUSTER], of[FIELD_RESERVATION_ID] };
		const struct window *window;

		if (!key[1] || !tally->selection.labels[run->labels] ||
		    !run_allocation(runs, run)->gpus || run->end <= run->start ||
		    !window_has(so_far, run->start))
			continue;
		window = MAP_FIND(&listed, BYTES_OF(key));
		if (!window || run->start > window->until) {
			warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
				     "a job began at %s in reservation number %.20s, which Slurm "
				     "has purged, unless it is a FLEX one of another time",
				     zone_format(tally->question->zone, run->start).text,
				     run_label(runs, run, FIELD_RESERVATION_ID));
			break;
		}
	}
	MAP_RELEASE(&listed);
}

/* One node of no known size is only a doubt. A time in which a cluster has none is not told. */
static bool tells_sizes(const struct tally *tally, const struct resolved_capacity *resolved,
			uint32_t cluster, struct warnings *doubts)
{
	const struct window so_far = question_so_far(tally->question);
	SCOPED(level) sized = { so_far, .keeps_steps = true };
	const struct capacity_span *example = NULL;

	VECTOR_EACH(span, &resolved->spans)
		if (span->cluster == cluster && has_gpus_on_node(span) && span->cpus)
			level_add(&sized, span->window, 1);
	level_sweep(&sized);
	VECTOR_EACH(span, &resolved->spans) {
		if (span->cluster != cluster || !has_gpus_on_node(span) || span->cpus ||
		    !windows_meet(span->window, so_far))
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

/* The GPUs that such shards filled look free. */
static void doubt_hidden_shards(const struct tally *tally, const struct resolved_capacity *resolved,
				struct warnings *doubts)
{
	VECTOR_EACH(span, &resolved->spans) {
		if (span->hides_shards &&
		    windows_meet(span->window, question_so_far(tally->question))) {
			warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
				     "node %.80s has shards, but Slurm did not track gres/shard "
				     "at the time",
				     intern_string(resolved->names, span->node));
			return;
		}
	}
}

/* Those with no GPU strand, and those that ask for no type wait for any. */
static bool has_jobs_of_no_type(const struct tally *tally, struct warnings *doubts)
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
	const struct intern *of_jobs = &tally->data->runs.values[FIELD_CLUSTER];
	unsigned unknown = tells_outages(resolved, doubts) ? 0 : BIT(CAUSE_OUTAGE);

	for (size_t i = 0; i < GREATER(resolved->clusters.count, 1); i++) {
		const uint32_t cluster = resolved->clusters.count ? resolved->clusters.items[i] : 0;
		const char *name = cluster ? intern_string(resolved->names, cluster)
					   : intern_string(of_jobs, of_jobs->count == 1);

		if (!tells_reservations(tally, name, doubts))
			unknown |= BIT(CAUSE_RESERVED);
		if (!tells_sizes(tally, resolved, cluster, doubts))
			unknown |= BIT(CAUSE_STRANDED);
	}
	if (!has_jobs_of_no_type(tally, doubts))
		unknown |= BIT(CAUSE_STRANDED) | BIT(CAUSE_WANTED);
	if (!has_column(tally, FIELD_SUBMIT, doubts))
		unknown |= BIT(CAUSE_WANTED);
	if (tally->data->reservations.rows.count)
		has_column(tally, FIELD_RESERVATION_ID, doubts);
	if (!(unknown & BIT(CAUSE_RESERVED)))
		doubt_unlisted_reservations(tally, doubts);
	doubt_hidden_shards(tally, resolved, doubts);
	return (BIT(CAUSE_COUNT) - 1) & ~unknown;
}

/* A dump of one partition lacks the jobs that others ran on its nodes. */
void causes_find_gaps(const struct tally *tally, const struct available *available,
		      struct gaps *gaps, struct warnings *doubts)
{
	const struct resolved_capacity *resolved = &available->resolved;
	const struct windows *own = gaps_of(tally->request.gaps, NULL);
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
	if (windows_seconds(&gaps->of_any, ALL_TIME) > windows_seconds(own, ALL_TIME))
		warnings_add(doubts, WARNING_CAUSES_PARTIAL, 1,
			     "other partitions share the nodes, and their jobs are missing %s",
			     unused.of[WARNING_COVERAGE_GAP].example);
}
