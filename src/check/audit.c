/* Reading what `check` needs. Never `sacctmgr show runawayjobs`, which offers to rewrite data. */
#include <stdio.h>

#include "gpuacct/check/audit.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/query/archive.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/privacy.h"

static int audit_cluster_tres(struct query *query, const char *cluster, struct audit *audit)
{
	SCOPED(buffer) config = { 0 };
	struct span tracked, kinds, flags;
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
	audit->sreport.resumes_nodes |= controller_resumes_nodes(buffer_span(&config));
	flags = config_value(buffer_span(&config), "PrologFlags");
	if (flags.ptr && !config_lists(flags, "Alloc"))
		intern_add(&audit->records.without_alloc,
			   config_value(buffer_span(&config), "ClusterName"));
	return result;
}

static void audit_tres(struct query *query, struct audit *audit)
{
	const struct intern *clusters = query->all_clusters
						? &query->data->runs.values[FIELD_CLUSTER]
						: &query->question->filter.names[FACET_CLUSTER];

	for (uint32_t id = clusters->count > 0; id <= clusters->count; id++)
		if (!intern_find(&query->deleted_clusters, intern_span(clusters, id)) &&
		    (audit_cluster_tres(query, intern_string(clusters, id), audit) < 0 ||
		     audit->tres.lacks_gpus))
			return;
}

/* What has been purged by now is gone, however far back --now goes. */
static void audit_purge(struct query *query, struct audit *audit)
{
	static const char *const settings[] = { "PurgeJobAfter", "PurgeEventAfter" };

	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		struct span age = config_value(buffer_span(&query->slurm.config), settings[i]);
		int64_t until = accounting_purged_until(&query->slurm, settings[i]);

		if (!age.ptr)
			error_set(&audit->purge.failure, "sacctmgr does not show %s", settings[i]);
		if (until <= audit->purge.purged_until)
			continue;
		audit->purge.purged_until = until;
		snprintf(audit->purge.setting, sizeof(audit->purge.setting), "%s=%.*s", settings[i],
			 (int)LESSER(age.len, 40), age.ptr);
	}
}

/* What the events recorded, and so sreport reports: absent nodes too, and no guess. */
static int64_t recorded_in(const struct resolved_capacity *resolved, struct window window)
{
	int64_t gpu_seconds = 0;

	VECTOR_EACH(span, &resolved->spans) {
		struct window own = window_overlap(span->window, window);

		if (!span->is_in_total ||
		    (span->kind != SPAN_PRESENT && span->kind != SPAN_ABSENT) ||
		    window_length(own) == 0)
			continue;
		gpu_seconds += window_length(own) * span->gpus;
		VECTOR_EACH(guess, &resolved->spans)
			if (guess->kind == SPAN_GUESS && guess->cluster == span->cluster &&
			    (!guess->type || guess->type == span->type))
				gpu_seconds -= window_length(window_overlap(own, guess->window)) *
					       span->gpus;
	}
	return resolved->origin == CAPACITY_EVENTS ? gpu_seconds : 0;
}

/* No command tells where the rollup stands, but the capacity that sreport lacks does. */
static void compare_capacity(const struct query *query, struct audit *audit)
{
	struct window hours = audit->sreport.answer.hours;
	SCOPED(resolved_capacity) resolved = { 0 };
	int64_t missing_s;

	capacity_resolve(&query->data->capacity,
			 (struct capacity_question){ &query->question->filter, hours,
						     .ignores_given = true },
			 &resolved);
	audit->sreport.absent_s = resolved_capacity_seconds(&resolved, SPAN_ABSENT, hours);
	missing_s = recorded_in(&resolved, hours) - audit->sreport.answer.reported_s;
	for (; missing_s > 0 && window_length(hours); hours.until -= HOUR_S) {
		int64_t last_s = recorded_in(&resolved,
					     (struct window){ hours.until - HOUR_S, hours.until });

		if (missing_s <= last_s / 2)
			break;
		missing_s -= last_s;
	}
	audit->sreport.rolled_until = hours.until;
}

static int audit_sreport(struct query *query, struct audit *audit, struct error *err)
{
	const struct question *question = query->question;
	struct sreport *answer = &audit->sreport.answer;
	struct error unused;

	*answer = (struct sreport){ sreport_hours(question_so_far(question)), &query->clusters,
				    question->zone, &question->filter,
				    .accounts = &query->data->accounts };
	if (filter_facets(&question->filter) &
	    (BIT(FACET_PARTITION) | BIT(FACET_QOS) | BIT(FACET_GPU_TYPE)))
		return error_set(
			err, "sreport cannot be narrowed as -p, --qos and --gpu-type narrow us");
	if (window_length(answer->hours) == 0)
		return error_set(err, "sreport counts whole hours, and the period has had none");
	if (audit->tres.lacks_gpus)
		return error_set(err, "sreport has no gres/gpu to report");
	if (privacy_of_accounting(&query->slurm, "usage") == PRIVACY_HIDES)
		return error_set(err, "PrivateData=usage hides other users from sreport");
	VECTOR_EACH(source, &query->data->sources)
		if (source->warnings.of[WARNING_PRIVATE_DATA].count)
			return error_set(err, "PrivateData may hide jobs that sreport counts");
	if (sreport_ask_cluster(&query->slurm, answer, err) < 0 ||
	    sreport_ask_users(&query->slurm, answer, err) < 0)
		return -1;
	if (answer->reported_s == 0 && answer->users.count == 0)
		return error_set(err, "no hour of the period is rolled up for sreport");
	audit->sreport.hides_reservations =
		sreport_ask_reservations(&query->slurm, answer, &unused) < 0;
	compare_capacity(query, audit);
	return 0;
}

void audit_make(struct audit *audit, struct query *query)
{
	*audit = (struct audit){ .damaged_entries =
					 query->archive ? &query->damaged_entries : NULL };
	audit->records.are_read =
		query->busy.options.from && !strstr(query->busy.options.from, "://");
	audit->names.archive = query->archive;
	if (query->archive)
		archive_find_renamed(query, &audit->names.changes, &audit->names.given,
				     &audit->names.failure);
	else
		error_set(&audit->names.failure, "no archive was read");
	audit_tres(query, audit);
	if (accounting_config(&query->slurm, &audit->purge.failure) == 0)
		audit_purge(query, audit);
	audit_sreport(query, audit, &audit->sreport.failure);
}

void audit_release(struct audit *audit)
{
	intern_release(&audit->records.without_alloc);
	intern_release(&audit->names.changes);
	intern_release(&audit->names.given);
	sreport_release(&audit->sreport.answer);
}
