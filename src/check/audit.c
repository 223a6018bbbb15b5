/* Reading what `check` needs. Never `sacctmgr show runawayjobs`, which offers to rewrite data. */
#include <stdio.h>
#include <time.h>

#include "gpuacct/query/parts.h"
#include "gpuacct/slurm/reply.h"

static int audit_cluster_tres(struct query *query, const char *cluster, struct audit *audit)
{
	struct words command = { 0 };
	struct buffer config = { 0 };
	struct span tracked, kinds;
	int result;

	words_add_all(&command, "scontrol show config");
	if (*cluster)
		words_add(&command, "--clusters=%s", cluster);
	result = slurm_ask(&query->slurm, &command, &config, &audit->tres.failure);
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
		struct span age = config_value(buffer_span(&query->config), settings[i]);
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

void query_audit(struct query *query, struct audit *audit)
{
	const struct question *question = query->question;
	struct window so_far = question_so_far(question);
	struct error *no_sreport = &audit->sreport.failure;
	struct zone machine = { 0 };
	struct error unused;

	/* Slurm's hours and days are the machine's, whatever --tz says. */
	const struct zone *zone =
		zone_load(&machine, NULL, &unused) == 0 ? &machine : question->zone;

	*audit = (struct audit){ .purge.purged_until = INT64_MIN };
	audit->sreport.window = (struct window){ zone_hour_start(zone, so_far.since + HOUR_S - 1),
						 zone_hour_start(zone, so_far.until) };
	audit_tres(query, audit);
	if (lookup_config(query, &audit->purge.failure) == 0)
		audit_purge(query, zone, audit);

	if (filter_facets(&question->filter) &
	    (BIT(FACET_PARTITION) | BIT(FACET_QOS) | BIT(FACET_GPU_TYPE)))
		error_set(no_sreport,
			  "sreport cannot be narrowed as -p, --qos and --gpu-type narrow us");
	else if (window_length(audit->sreport.window) == 0)
		error_set(no_sreport, "sreport counts whole hours, and the period has had none");
	else if (audit->tres.lacks_gpus)
		error_set(no_sreport, "sreport has no gres/gpu to report");
	else if (lookup_hidden_from(query, buffer_span(&query->config), "usage"))
		error_set(no_sreport, "PrivateData=usage hides other users from sreport");
	else
		sreport_ask(query, audit, no_sreport);
	zone_release(&machine);
}
