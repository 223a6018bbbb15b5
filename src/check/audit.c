/* Reading what `check` needs. Never `sacctmgr show runawayjobs`, which offers to rewrite data. */
#include <stdio.h>
#include <time.h>

#include "gpuacct/check/audit.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"

static int audit_cluster_tres(struct query *query, const char *cluster, struct audit *audit)
{

	struct buffer config = { 0 };
	struct span tracked, kinds;
	int result = controller_config(&query->slurm, cluster, &config, &audit->tres.failure);

	tracked = config_value(buffer_span(&config), "AccountingStorageTRES");
	kinds = config_value(buffer_span(&config), "GresTypes");
	if (result == 0 && !tracked.ptr)
		result = error_set(&audit->tres.failure,
				   "scontrol does not show AccountingStorageTRES");
	if (result == 0) {
		audit->tres.lacks_gpus = (!kinds.ptr || config_lists(kinds, "gpu")) &&
					 !config_lists(tracked, "gres/gpu");
		snprintf(audit->tres.cluster, sizeof(audit->tres.cluster), "%.*s",
			 SPAN_SHOWN(config_value(buffer_span(&config), "ClusterName")));
		snprintf(audit->tres.tracked, sizeof(audit->tres.tracked), "%.*s", (int)tracked.len,
			 tracked.ptr);
	}
	buffer_release(&config);
	return result;
}

static void audit_tres(struct query *query, struct audit *audit)
{
	const struct intern *clusters = query->all_clusters
						? &query->data->runs.values[FIELD_CLUSTER]
						: &query->question->filter.names[FACET_CLUSTER];

	for (uint32_t id = clusters->count > 0; id <= clusters->count; id++)
		if (audit_cluster_tres(query, intern_string(clusters, id), audit) < 0 ||
		    audit->tres.lacks_gpus)
			return;
}

/* Slurm purges whole units: 2 months keeps the two before this one. NONE gives INT64_MIN. */
static int64_t purged_until(struct span age, const struct zone *zone, int64_t now)
{
	int64_t count, day = zone_day(zone, now);
	struct date date = calendar_date(day);

	if (!span_take_digits(&age, 1, 6, &count))
		return INT64_MIN;
	if (span_contains(age, "hour"))
		return zone_hour_start(zone, now) - count * HOUR_S;
	if (span_contains(age, "day"))
		day -= count;
	else
		day = calendar_day((struct date){ date.year, date.month - (int)count, 1 });
	return zone_first_instant(zone, day * DAY_S);
}

/* What has been purged by now is gone, however far back --now goes. */
static void audit_purge(const struct query *query, const struct zone *zone, struct audit *audit)
{
	static const char *const settings[] = { "PurgeJobAfter", "PurgeEventAfter" };
	int64_t now = GREATER(query->question->now, time(NULL));

	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		struct span age = config_value(buffer_span(&query->slurm.config), settings[i]);
		int64_t until = purged_until(age, zone, now);

		if (!age.ptr)
			error_set(&audit->purge.failure, "sacctmgr does not show %s", settings[i]);
		if (until <= audit->purge.purged_until)
			continue;
		audit->purge.purged_until = until;
		snprintf(audit->purge.setting, sizeof(audit->purge.setting), "%s=%.*s", settings[i],
			 (int)LESSER(age.len, 40), age.ptr);
	}
}

static int64_t recorded_in(const struct resolved_capacity *resolved, struct window window)
{
	int64_t gpu_seconds = 0;

	VECTOR_EACH(span, &resolved->spans)
		if (span->is_in_total && !span->is_down && !span->is_guess &&
		    resolved->origin == CAPACITY_EVENTS)
			gpu_seconds +=
				window_length(window_overlap(span->window, window)) * span->gpus;
	return gpu_seconds;
}

/* No command tells where the rollup stands, but the capacity that sreport lacks does. */
static int64_t find_rolled_until(struct query *query, const struct sreport *sreport)
{
	struct window hours = sreport->hours;
	struct capacity events = { 0 };
	struct resolved_capacity resolved;
	int64_t missing_s;

	if (capacity_is_given(query))
		capacity_ask_events(query, &events);
	capacity_resolve(capacity_is_given(query) ? &events : &query->data->capacity,
			 &query->question->filter, hours, &resolved);
	missing_s = recorded_in(&resolved, hours) - sreport->reported_s;
	for (; missing_s > 0 && window_length(hours); hours.until -= HOUR_S) {
		int64_t last_s = recorded_in(&resolved,
					     (struct window){ hours.until - HOUR_S, hours.until });

		if (missing_s <= last_s / 2)
			break;
		missing_s -= last_s;
	}
	resolved_capacity_release(&resolved);
	capacity_release(&events);
	return hours.until;
}

static void audit_sreport(struct query *query, struct audit *audit)
{
	struct sreport *answer = &audit->sreport.answer;

	answer->clusters = query->all_clusters ? &query->data->runs.values[FIELD_CLUSTER]
					       : &query->source->filter.names[FACET_CLUSTER];
	answer->filter = &query->question->filter;
	answer->accounts = &query->data->accounts;
	answer->zone = query->question->zone;
	if (sreport_ask(&query->slurm, answer, &audit->sreport.failure) == 0)
		audit->sreport.rolled_until = find_rolled_until(query, answer);
}

void audit_make(struct audit *audit, struct query *query)
{
	const struct question *question = query->question;
	struct window so_far = question_so_far(question);
	struct error *no_sreport = &audit->sreport.failure;
	struct zone machine = { 0 };
	struct error unused;

	/* Slurm's hours and days are the machine's, whatever --tz says. */
	const struct zone *zone =
		zone_load(&machine, NULL, question->now, &unused) == 0 ? &machine : question->zone;

	*audit = (struct audit){ .purge.purged_until = INT64_MIN };
	audit->sreport.answer.hours =
		(struct window){ zone_hour_start(zone, so_far.since + HOUR_S - 1),
				 zone_hour_start(zone, so_far.until) };
	audit_tres(query, audit);
	if (accounting_config(&query->slurm, &audit->purge.failure) == 0)
		audit_purge(query, zone, audit);

	if (filter_facets(&question->filter) &
	    (BIT(FACET_PARTITION) | BIT(FACET_QOS) | BIT(FACET_GPU_TYPE)))
		error_set(no_sreport,
			  "sreport cannot be narrowed as -p, --qos and --gpu-type narrow us");
	else if (window_length(audit->sreport.answer.hours) == 0)
		error_set(no_sreport, "sreport counts whole hours, and the period has had none");
	else if (audit->tres.lacks_gpus)
		error_set(no_sreport, "sreport has no gres/gpu to report");
	else if (accounting_hidden_from(&query->slurm, buffer_span(&query->slurm.config), "usage"))
		error_set(no_sreport, "PrivateData=usage hides other users from sreport");
	else
		audit_sreport(query, audit);
	zone_release(&machine);
}

void audit_release(struct audit *audit)
{
	MAP_RELEASE(&audit->sreport.answer.users);
}
