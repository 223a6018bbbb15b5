/* GPUs that jobs held, though their records do not show it. */
#include "ledger/count/run_doubts.h"
#include "ledger/warnings/warnings.h"

static bool has_type(const struct resolved_capacity *resolved, uint32_t type)
{
	VECTOR_EACH(span, &resolved->spans)
		if (span->kind == SPAN_PRESENT && span->type == type)
			return true;
	return false;
}

/* A type that is never tracked is honestly "unknown". One that is for part of the time is short. */
static bool needs_type(const struct tally *tally, const struct resolved_capacity *recorded,
		       uint32_t type)
{
	return tally->question->filter.names[FACET_GPU_TYPE].count ||
	       (tally_needs_types(&tally->request) && has_type(recorded, type));
}

/* Returns whether the events told of all the time. */
static bool warn_by_events(const struct tally *tally, struct warnings *warnings)
{
	const struct question *question = tally->question;
	SCOPED(filter) filter = { 0 };
	struct resolved_capacity recorded;
	bool has_told;

	/* A snapshot with no partitions still tells what was tracked. */
	for (int is_wide = 0; is_wide < 2; is_wide++) {
		filter_add_all(&filter, &question->filter);
		if (is_wide)
			intern_release(&filter.names[FACET_PARTITION]);
		capacity_resolve(&tally->data->capacity,
				 (struct capacity_question){ &filter, question_so_far(question),
							     .ignores_given = true },
				 &recorded);
		if (recorded.is_known || is_wide)
			break;
		resolved_capacity_release(&recorded);
	}
	VECTOR_EACH(span, &recorded.spans) {
		const char *type = intern_string(recorded.names, span->type);

		if (span->kind == SPAN_UNTRACKED ||
		    (span->kind == SPAN_UNTYPED && needs_type(tally, &recorded, span->type)))
			warnings_add(warnings, WARNING_GPUS_UNTRACKED, 1,
				     "gres/gpu%s%s was not tracked from %s to %s", *type ? ":" : "",
				     type, zone_format(question->zone, span->window.since).text,
				     zone_format(question->zone, span->window.until).text);
	}
	has_told = recorded.is_known && !recorded.has_gaps && recorded.origin == CAPACITY_EVENTS;
	resolved_capacity_release(&recorded);
	return has_told;
}

/* Whether Slurm said that a source's clusters have no GPUs at all. */
static bool has_no_gpus(const struct tally *tally, const struct source *source)
{
	const struct window window =
		window_overlap(source->window, question_so_far(tally->question));
	SCOPED(filter) filter = { 0 };
	SCOPED(resolved_capacity) recorded = { 0 };

	intern_add_all(&filter.names[FACET_CLUSTER], &source->filter.names[FACET_CLUSTER]);
	capacity_resolve(&tally->data->capacity,
			 (struct capacity_question){ &filter, window, .ignores_given = true },
			 &recorded);
	return recorded.is_known && resolved_capacity_seconds(&recorded, SPAN_PRESENT, window) == 0;
}

/* Our query also asked the events. Another's file may just be small. */
static void warn_by_sources(const struct tally *tally, struct warnings *warnings)
{
	bool any_tracks = false, is_untracked = false;

	VECTOR_EACH(source, &tally->data->sources)
		any_tracks |= source->tracks_gpus && source->kind != SOURCE_METER;
	for (const struct source **source = tally->sources; *source; source++)
		is_untracked |= (*source)->has_jobs && !(*source)->tracks_gpus &&
				(*source)->kind != SOURCE_METER &&
				(!any_tracks ||
				 ((*source)->kind == SOURCE_SLURM && !has_no_gpus(tally, *source)));
	if (is_untracked)
		warnings_add(warnings, WARNING_GPUS_UNTRACKED, 1, "no AllocTRES has gres/gpu");
}

static bool has_unasked_type(const struct filter *filter, struct span tres)
{
	struct span entry, type;
	bool has_type = false, is_asked = false;

	while (span_split(&tres, ',', &entry)) {
		if (!span_skip(&entry, "gres/gpu:") || !span_split(&entry, '=', &type))
			continue;
		has_type = true;
		is_asked |= intern_find(&filter->names[FACET_GPU_TYPE], type) != 0;
	}
	return filter->names[FACET_GPU_TYPE].count && has_type && !is_asked;
}

/* Hand-made files say gres/gpu=0 for none, so in a file it counts only beside a type, or alone. */
static const char *why_incomplete(const struct tally *tally, uint32_t id, bool is_slurms,
				  bool events_told)
{
	const struct run_set *set = &tally->data->runs;
	const struct allocation *allocation = run_set_allocation(set, id);
	struct span tres = intern_span(&set->allocations.keys, id);

	if (allocation->has_zero_gpus &&
	    (is_slurms || span_contains(tres, "gres/gpu:") || row_held(&tally->total) == 0) &&
	    !has_unasked_type(&tally->question->filter, tres))
		return ", which has a count of 0, as under no_consume";
	if (allocation->gpus && is_slurms && !events_told && !span_contains(tres, "gres/gpu=") &&
	    tally->question->filter.names[FACET_GPU_TYPE].count == 0)
		return ", which shows that only some types are tracked";
	return NULL;
}

static void warn_by_runs(const struct tally *tally, bool events_told, struct warnings *warnings)
{
	struct run_doubts doubts = { tally, .warnings = warnings };
	const struct run_set *set = &tally->data->runs;
	const char **reasons = memory_zeroed(set->allocations.count + 1, sizeof(*reasons));
	bool is_slurms = false, any = false;

	for (const struct source **source = tally->sources; *source; source++)
		is_slurms |= (*source)->kind == SOURCE_SLURM;
	for (uint32_t id = 1; id <= set->allocations.count; id++) {
		reasons[id] = why_incomplete(tally, id, is_slurms, events_told);
		any |= reasons[id] != NULL;
	}
	for (size_t i = 0; any && i < set->runs.count; i++) {
		const struct run *run = &set->runs.items[i];

		if (reasons[run->allocation] && tally_takes_run(tally, run) &&
		    windows_meet(run_window(run), question_so_far(tally->question)))
			run_doubts_add(&doubts, run, WARNING_GPUS_UNTRACKED, 0,
				       reasons[run->allocation]);
	}
	free(reasons);
}

void warn_of_untracked(const struct tally *tally, const struct available *available,
		       struct warnings *warnings)
{
	warn_by_runs(tally, warn_by_events(tally, warnings), warnings);
	if (!warnings->of[WARNING_GPUS_UNTRACKED].count &&
	    available_for(available, tally).available_s > 0)
		warn_by_sources(tally, warnings);
}
