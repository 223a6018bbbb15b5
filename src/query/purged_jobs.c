/*
 * sreport's sums outlive the jobs, so they show a purge however it was made. Where they cannot be
 * used, slurmdbd's settings say what it is bound to have dropped.
 */
#include "query/purged_jobs.h"

#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/sreport.h"

/* Less than this is somebody's correction of one job, which `check` finds. */
#define LEAST_EXCESS_S MINUTE_S

/*
 * Before this release jobs are purged by their Submit, and so also some that ran after the limit.
 */
#define FIRST_TO_PURGE_BY_END 2302
#define USUAL_LONGEST_JOB_S WEEK_S

enum evidence {
	NO_EVIDENCE,
	NONE_MISSING,
	NO_EXCESS,	  /* sreport has less than we do, as when its rollup lags */
	EXCESS_EXPLAINED, /* it has more, which need not be jobs */
	SOME_MISSING
};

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
	const struct intern *clusters = &source->filter.names[FACET_CLUSTER];
	struct buffer config = { 0 };
	struct error unused;
	int64_t gpu_seconds = 0;

	VECTOR_EACH(run, &set->runs)
		if (is_of(source, set, run))
			gpu_seconds += run_allocation(set, run)->gpus *
				       window_length(sreport_charged_early(run, hours));
	if (gpu_seconds &&
	    (controller_config(&query->slurm, intern_string(clusters, LESSER(clusters->count, 1)),
			       &config, &unused) < 0 ||
	     !controller_resumes_nodes(buffer_span(&config))))
		gpu_seconds = 0;
	buffer_release(&config);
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
	struct sreport sreport = { hours, &source->filter.names[FACET_CLUSTER],
				   .zone = query->question->zone };
	enum evidence evidence = NO_EVIDENCE;
	struct error unused;

	if (window_length(hours) && sreport_ask_cluster(&query->slurm, &sreport, &unused) == 0 &&
	    sreport.reported_s)
		evidence = weigh(query, &data->runs, source, &sreport);
	sreport_release(&sreport);
	return evidence;
}

/* The hours before any job that is left had ended. A purge takes the oldest, and so shows there. */
static struct window first_hours(const struct run_set *set, const struct source *source,
				 struct window hours)
{
	VECTOR_EACH(run, &set->runs)
		if (run->ending == RUN_FINISHED && run->end > hours.since &&
		    run->end < hours.until && is_of(source, set, run))
			hours.until = run->end;
	return sreport_hours(hours);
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

/* A cluster whose first size is recorded after some time had no jobs to lose before it. */
static bool existed_before(struct query *query, const struct dataset *data,
			   const struct source *source, int64_t instant)
{
	struct window window = { source->window.since, instant };
	struct resolved_capacity resolved;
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
	resolved_capacity_release(&resolved);
	return !is_new;
}

static int64_t purged_by_setting(struct query *query, const struct dataset *data,
				 const struct source *source)
{
	const int64_t limit = accounting_purged_until(&query->slurm, "PurgeJobAfter");
	const int64_t reach = limit + (accounting_release(&query->slurm) < FIRST_TO_PURGE_BY_END
					       ? USUAL_LONGEST_JOB_S
					       : 0);

	if (!limit || reach <= source->window.since)
		return 0;
	/* An older job that is still there shows that the setting has not yet been applied. */
	VECTOR_EACH(run, &data->runs.runs)
		if (run->ending == RUN_FINISHED && run->end < limit &&
		    run_captured(&data->runs, run) == source->taken &&
		    is_of(source, &data->runs, run))
			return 0;
	return existed_before(query, data, source, limit) ? reach : 0;
}

void purged_jobs_ask_ahead(struct query *query, const struct intern *clusters, struct window window)
{
	const struct sreport sreport = { sreport_hours(window), .clusters = clusters };

	if (window_length(sreport.hours))
		sreport_ask_cluster_ahead(&query->slurm, &sreport);
}

/* Whether the sums leave it to the settings to tell. They do not show jobs in a reservation. */
static bool is_undecided(struct query *query, enum evidence evidence, struct window hours)
{
	return evidence == NO_EVIDENCE ||
	       accounting_purged_until(&query->slurm, "PurgeUsageAfter") > hours.since ||
	       (evidence == EXCESS_EXPLAINED &&
		accounting_purged_until(&query->slurm, "PurgeJobAfter") > hours.since);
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
		source->purged_until = find_end_of_purge(query, data, source, hours);
	else if (is_undecided(query, evidence, hours))
		source->purged_until = purged_by_setting(query, data, source);
	source->purge_is_known = true;
	return evidence == NONE_MISSING || evidence == NO_EXCESS;
}
