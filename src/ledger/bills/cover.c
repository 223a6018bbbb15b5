#include "ledger/bills/cover.h"

#include "ledger/warnings/warnings.h"

#define LACKING_JOBS                                                                               \
	(BIT(WARNING_COVERAGE_GAP) | BIT(WARNING_PURGED) | BIT(WARNING_PRIVATE_DATA) |             \
	 BIT(WARNING_ROWS_SKIPPED) | BIT(WARNING_LEGACY_DUMP))

int cover_check_sources(const struct dataset *data, const struct question *month, struct error *err)
{
	SCOPED(gaps) gaps = { 0 };
	struct warnings warnings = { 0 };
	unsigned lacks;

	if (month->now < month->period.window.until)
		return error_set(err, "--now is before its end");
	/* The report's own filters may have made that harmless, but a correction has none. */
	if (data->hidden.count)
		return error_set(err, "%s", warning_code_at(WARNING_PRIVATE_DATA));
	VECTOR_EACH(source, &data->sources)
		if (source->kind == SOURCE_FILE && !source->is_stated &&
		    windows_meet(source->window, month->period.window))
			return error_set(err, "%s does not state its window", source->name);
	warn_of_sources(data, month, FILE_COVERS_OWN, &gaps, &warnings);
	lacks = warnings_met(&warnings) & LACKING_JOBS;
	return lacks ? error_set(err, "%s", warning_code_at((size_t)__builtin_ctz(lacks))) : 0;
}

static bool is_of_cluster(const char *name, const char *cluster)
{
	return !*name || !*cluster || strcmp(name, cluster) == 0;
}

static bool events_reach(const struct capacity *capacity, const char *cluster, int64_t instant)
{
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		bool has_gpus = false, is_guess = false;

		if (snapshot->origin != CAPACITY_EVENTS ||
		    !is_of_cluster(intern_string(&capacity->names, snapshot->cluster), cluster))
			continue;
		for (size_t i = 0; i < snapshot->span_count; i++) {
			const struct capacity_span *span =
				&capacity->spans.items[snapshot->first_span + i];

			if (!window_has(span->window, instant) || capacity_span_is_detail(span))
				continue;
			has_gpus |= span->kind == SPAN_PRESENT;
			is_guess |= span->kind == SPAN_GUESS;
		}
		if (has_gpus && !is_guess)
			return true;
	}
	return false;
}

/* By its End: the controller tells a new database of the jobs that still run. */
static bool jobs_reach(const struct run_set *set, const char *cluster, int64_t instant)
{
	VECTOR_EACH(run, &set->runs)
		if (run->ending == RUN_FINISHED && run->end <= instant &&
		    is_of_cluster(run_label(set, run, FIELD_CLUSTER), cluster))
			return true;
	return false;
}

int cover_check_lost_runs(const struct dataset *data, const struct question *month,
			  const struct billed_runs *billed, struct error *err)
{
	MAP(const struct billed_run *) first_lost = { 0 }; /* by cluster */
	int result = 0;

	VECTOR_EACH(run, &billed->runs) {
		const char *cluster = billed_party(billed, run->party)->names[PARTY_CLUSTER];
		const struct billed_run **first;

		if (run->is_found)
			continue;
		first = MAP_ADD(&first_lost, span_of(cluster), NULL);
		*first = *first && (*first)->start <= run->start ? *first : run;
	}
	VECTOR_EACH(first, &first_lost) {
		const char *cluster = MAP_KEY(&first_lost, first).ptr;
		const int64_t instant = GREATER((*first)->start, month->period.window.since);

		if (!events_reach(&data->capacity, cluster, instant) &&
		    !jobs_reach(&data->runs, cluster, instant))
			result = error_set(err, "the sources begin after a run that was billed");
	}
	MAP_RELEASE(&first_lost);
	return result;
}
