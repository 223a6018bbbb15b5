/*
 * sreport's sums outlive the jobs, so they show a purge however it was made. They outlive a
 * correction too, but only a purge takes the oldest first. Besides, slurmdbd's settings
 * say what it is bound to have dropped.
 */
#include "query/purged_jobs.h"

#include "gpuacct/model/merge.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/sreport.h"
#include "query/fetch.h"

/* Less than this is somebody's correction of one job, which `check` finds. */
#define LEAST_EXCESS_S MINUTE_S

/*
 * Before this release jobs are purged by their Submit, and so also some that ran after the limit.
 */
#define FIRST_TO_PURGE_BY_END 2302
#define USUAL_LONGEST_JOB_S WEEK_S
#define MOST_WEEKS_BACK 10

enum evidence {
	NO_EVIDENCE,
	NONE_MISSING,
	NO_EXCESS,	  /* sreport has less than we do, as when its rollup lags */
	EXCESS_EXPLAINED, /* it has more, which need not be jobs */
	SOME_MISSING
};

static const char *cluster_of(const struct source *source)
{
	const struct intern *clusters = &source->filter.names[FACET_CLUSTER];

	return intern_string(clusters, LESSER(clusters->count, 1));
}

static bool is_of(const struct source *source, const struct run_set *set, const struct run *run)
{
	const struct intern *clusters = &source->filter.names[FACET_CLUSTER];

	return clusters->count == 0 || intern_has(clusters, run_label(set, run, FIELD_CLUSTER));
}

/* The most that sreport may charge for the runs that we have. */
static int64_t charged_for(const struct run_set *set, const struct source *source,
			   struct window hours)
{
	int64_t gpu_seconds = 0;

	VECTOR_EACH(run, &set->runs)
		if (run->start && run_allocation(set, run)->gpus && is_of(source, set, run))
			gpu_seconds += run_allocation(set, run)->gpus *
				       (window_length(window_overlap(run_window(run), hours)) +
					window_length(sreport_charged_again(run, hours)));
	return gpu_seconds;
}

/* The most that it may charge for the time in which their nodes powered up. */
static int64_t charged_early(struct query *query, const struct run_set *set,
			     const struct source *source, struct window hours)
{
	SCOPED(buffer) config = { 0 };
	struct error unused;
	int64_t gpu_seconds = 0;

	VECTOR_EACH(run, &set->runs)
		if (is_of(source, set, run))
			gpu_seconds += run_allocation(set, run)->gpus *
				       window_length(sreport_charged_early(run, hours));
	if (gpu_seconds &&
	    (controller_config(&query->slurm, cluster_of(source), &config, &unused) < 0 ||
	     !controller_resumes_nodes(buffer_span(&config))))
		gpu_seconds = 0;
	return gpu_seconds;
}

static enum evidence weigh(struct query *query, const struct run_set *set,
			   const struct source *source, struct sreport *sreport)
{
	const struct window hours = sreport->hours;
	int64_t excess_s = sreport->allocated_s - charged_for(set, source, hours);
	struct error unused;

	if (excess_s < LEAST_EXCESS_S)
		return excess_s < 0 ? NO_EXCESS : NONE_MISSING;
	if (accounting_purged_until(&query->slurm, "PurgeResvAfter") > hours.since ||
	    sreport_ask_reservations(&query->slurm, sreport, &unused) < 0)
		return NO_EVIDENCE;
	excess_s -= sreport->reserved_s;
	if (excess_s >= LEAST_EXCESS_S)
		excess_s -= charged_early(query, set, source, hours);
	return excess_s < LEAST_EXCESS_S ? EXCESS_EXPLAINED : SOME_MISSING;
}

static enum evidence ask_sreport(struct query *query, const struct dataset *data,
				 const struct source *source, struct window hours)
{
	SCOPED(sreport) sreport = { hours, &source->filter.names[FACET_CLUSTER],
				    .zone = query->question->zone };
	enum evidence evidence = NO_EVIDENCE;
	struct error unused;

	if (window_length(hours) && sreport_ask_cluster(&query->slurm, &sreport, &unused) == 0 &&
	    sreport.reported_s)
		evidence = weigh(query, &data->runs, source, &sreport);
	return evidence;
}

/*
 * The first End that Slurm still has, if that is sooner than `until`. A runaway outlives any purge,
 * and its repair puts its End at its Start, so a run of no length does not count.
 */
static int64_t first_end(const struct run_set *set, const struct source *source, int64_t until)
{
	VECTOR_EACH(run, &set->runs)
		if (run->ending == RUN_FINISHED && run->start && run->start < run->end &&
		    run_captured(set, run) == source->taken && is_of(source, set, run))
			until = LESSER(until, run->end);
	return until;
}

/* The hours before any job that is left had ended. A purge takes the oldest, and so shows there. */
static struct window first_hours(const struct run_set *set, const struct source *source,
				 struct window hours)
{
	return sreport_hours((struct window){ hours.since, first_end(set, source, hours.until) });
}

/* Add the jobs of some other time, with or without GPUs. */
static bool probe(struct query *query, const struct source *source, struct window window,
		  struct dataset *data)
{
	struct fetch fetch = fetch_begin(query, cluster_of(source), window, true);
	struct source own = { .captured = query_now(query), .taken = source->taken };
	struct error unused;

	fetch.reading.skip_bad_rows = true;
	return fetch_alive(&fetch, window, &own, data, &unused) == 0 &&
	       merge_runs(&data->runs, &unused) == 0;
}

/* The search widens only while it finds nothing, so that no answer is large. */
static bool has_job_before(struct query *query, const struct source *source, int64_t instant)
{
	struct window window = { instant - WEEK_S, instant };
	SCOPED(dataset) past = { 0 };
	bool has = false;

	while (!has && window_length(window) && probe(query, source, window, &past)) {
		has = first_end(&past.runs, source, instant) < instant;
		window = (struct window){
			GREATER(window.since - 16 * window_length(window), EARLIEST), window.since
		};
	}
	return has;
}

/* The hour from which none is missing. */
static int64_t find_end_of_purge(struct query *query, const struct dataset *data,
				 const struct source *source, struct window hours)
{
	const struct window first = first_hours(&data->runs, source, hours);
	struct window range = hours;

	while (data->runs.runs.count && window_length(range) >= 2 * HOUR_S) {
		enum evidence evidence;

		hours.since = range.since + window_length(range) / HOUR_S / 2 * HOUR_S;
		evidence = ask_sreport(query, data, source, hours);
		if (evidence == SOME_MISSING ||
		    (evidence == EXCESS_EXPLAINED && hours.since < first.until))
			range.since = hours.since;
		else
			range.until = hours.since;
	}
	return range.until;
}

/*
 * 0 if what the hours lack was not purged. A purge shows before the oldest job that is left had
 * ended. Jobs that went by their Submit may run on, so it lasts until a whole week lacks nothing.
 */
static int64_t purged_by_sums(struct query *query, const struct dataset *data,
			      const struct source *source, struct window hours, int weeks_back)
{
	const struct window first = first_hours(&data->runs, source, hours);
	const struct window before = { hours.since - WEEK_S, hours.since };
	const enum evidence evidence = ask_sreport(query, data, source, first);
	struct window next = { first.until, first.until };

	if (!window_length(first) || (evidence != SOME_MISSING && evidence != NO_EVIDENCE) ||
	    has_job_before(query, source, hours.since)) {
		SCOPED(dataset) past = { 0 };
		const bool runs_on =
			weeks_back &&
			(!probe(query, source, before, &past) ||
			 (ask_sreport(query, &past, source, before) == SOME_MISSING &&
			  purged_by_sums(query, &past, source, before, weeks_back - 1)));

		if (!runs_on)
			return 0;
		next.until = hours.since;
	}
	do
		next = (struct window){ next.until, LESSER(next.until + WEEK_S, hours.until) };
	while (ask_sreport(query, data, source, next) == SOME_MISSING);
	hours.until = next.since;
	return window_length(hours) ? find_end_of_purge(query, data, source, hours) : 0;
}

/* A cluster whose first size is recorded after some time had no jobs to lose before it. */
static bool existed_before(struct query *query, const struct dataset *data,
			   const struct source *source, int64_t instant)
{
	struct window window = { source->window.since, instant };
	SCOPED(resolved_capacity) resolved = { 0 };
	bool is_new = false;

	capacity_resolve(&data->capacity,
			 (struct capacity_question){ &source->filter, source->window,
						     .ignores_given = true },
			 &resolved);
	VECTOR_EACH(span, &resolved.spans)
		is_new |= span->kind == SPAN_GUESS &&
			  window_holds(span->window, window_overlap(window, source->window));
	is_new &= resolved.origin == CAPACITY_EVENTS &&
		  accounting_purged_until(&query->slurm, "PurgeEventAfter") <= window.since;
	return !is_new;
}

/* Sums that lack nothing do not overrule it, since a new rollup forgets purged jobs. */
static int64_t purged_by_setting(struct query *query, const struct dataset *data,
				 const struct source *source, bool is_borne_out)
{
	const int64_t limit = accounting_purged_until(&query->slurm, "PurgeJobAfter");
	const bool may_run_on =
		!is_borne_out && accounting_release(&query->slurm) < FIRST_TO_PURGE_BY_END;
	const int64_t reach = limit + (may_run_on ? USUAL_LONGEST_JOB_S : 0);
	const struct window older = sreport_hours(
		(struct window){ source->window.since, LESSER(limit, source->window.until) });

	/* An older job that is still there shows that the setting has not yet been applied. */
	if (!limit || reach <= source->window.since ||
	    first_end(&data->runs, source, limit) < limit)
		return 0;
	/* With no sums of that time, the cluster is younger. */
	if (is_borne_out && (ask_sreport(query, data, source, older) == NO_EVIDENCE ||
			     has_job_before(query, source, limit)))
		return 0;
	return existed_before(query, data, source, limit) ? reach : 0;
}

void purged_jobs_ask_ahead(struct query *query, const struct intern *clusters, struct window window)
{
	const struct sreport sreport = { sreport_hours(window), .clusters = clusters };

	if (window_length(sreport.hours))
		sreport_ask_cluster_ahead(&query->slurm, &sreport);
}

/* They do not show jobs in a reservation. */
static bool sums_agree(struct query *query, enum evidence evidence, struct window hours)
{
	return evidence != NO_EVIDENCE && evidence != SOME_MISSING &&
	       accounting_purged_until(&query->slurm, "PurgeUsageAfter") <= hours.since &&
	       (evidence != EXCESS_EXPLAINED ||
		accounting_purged_until(&query->slurm, "PurgeJobAfter") <= hours.since);
}

bool purged_jobs_check(struct query *query, const struct dataset *data, struct source *source)
{
	struct window hours = sreport_hours(source_seen(source));
	enum evidence evidence = NO_EVIDENCE;

	if (!source->warnings.of[WARNING_PRIVATE_DATA].count)
		evidence = ask_sreport(query, data, source, hours);

	/* What makes the sums differ in later hours can hide a purge in the first. */
	if (evidence == NO_EXCESS || evidence == EXCESS_EXPLAINED) {
		const struct window first = first_hours(&data->runs, source, hours);

		if (first.until < hours.until &&
		    ask_sreport(query, data, source, first) == SOME_MISSING) {
			evidence = SOME_MISSING;
			hours = first;
		}
	}
	if (evidence == SOME_MISSING)
		source->purged_until = purged_by_sums(query, data, source, hours, MOST_WEEKS_BACK);
	if (!source->purged_until)
		source->purged_until =
			purged_by_setting(query, data, source, sums_agree(query, evidence, hours));
	source->purge_is_known = true;
	return !source->purged_until && (evidence == NONE_MISSING || evidence == NO_EXCESS);
}
