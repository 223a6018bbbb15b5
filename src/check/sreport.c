/* What sreport says of each user, how far it has been rolled up, and who had reservations. */
#include "gpuacct/query/parts.h"
#include "gpuacct/slurm/reply.h"
#include "gpuacct/slurm/resources.h"

#define ANY_TIME ((struct window){ 0 })

struct reservation {
	char *cluster;
	char *associations; /* their numbers, with commas; a minus shuts one out */
	int64_t gpu_seconds;
};

struct findings {
	struct query *query;
	struct audit *audit;
	int64_t reported_s; /* the capacity that has been rolled up */
	VECTOR(struct reservation) reservations;
};

typedef int row_taker(struct findings *findings, const struct reply *reply, struct error *err);

/* Run a command for the query's clusters, and for some hours unless they are ANY_TIME. */
static int ask(struct findings *findings, const char *line, struct window hours,
	       const char *heading, row_taker *take, struct error *err)
{
	struct query *query = findings->query;
	const struct intern *clusters = &query->data->sources.items[0].filter.names[FACET_CLUSTER];
	struct words command = { 0 };
	struct buffer text = { 0 };
	struct reply reply;
	int result;

	words_add_all(&command, line);
	if (window_length(hours)) {
		words_add(&command, "Start=" SLURM_TIME, slurm_time(hours.since));
		words_add(&command, "End=" SLURM_TIME, slurm_time(hours.until));
	}
	if (query->all_clusters)
		clusters = &query->data->runs.values[FIELD_CLUSTER];
	if (clusters->count)
		words_add_list(&command, "Clusters=", clusters);
	result = slurm_ask(&query->slurm, &command, &text, err);
	if (result == 0)
		result = reply_open(&reply, buffer_span(&text), heading, err);
	while (result == 0 && (result = reply_next(&reply, err)) > 0)
		result = take(findings, &reply, err);
	buffer_release(&text);
	return result;
}

static int seconds_in(const struct reply *reply, const char *heading, int64_t *seconds,
		      struct error *err)
{
	struct span cell = reply_cell(reply, heading);

	if (!span_to_number(cell, seconds) || *seconds > INT64_C(1) << 50)
		return error_set(err, "sreport's %s \"%.*s\" is not seconds", heading,
				 SPAN_SHOWN(cell));
	return 0;
}

/* There is a row for each user and account, and one with no user for each account's sum. */
static int take_user(struct findings *findings, const struct reply *reply, struct error *err)
{
	const struct query *query = findings->query;
	const struct filter *filter = &query->question->filter;
	struct audit *audit = findings->audit;
	char *cluster = span_copy(reply_cell(reply, "Cluster"));
	char *account = span_copy(reply_cell(reply, "Account"));
	char *user = span_copy(reply_cell(reply, "Login"));
	int64_t seconds;
	int result = seconds_in(reply, "Used", &seconds, err);

	if (result == 0 && *user && filter_passes(filter, FACET_USER, user) &&
	    filter_passes_account(filter, &query->data->accounts, cluster, account)) {
		uint32_t id = intern_add_string(&audit->sreport.users, user);

		if (id > audit->sreport.of.count)
			*VECTOR_PUSH(&audit->sreport.of) = (struct sreport_user){ 0 };
		audit->sreport.of.items[id - 1].gpu_seconds += seconds;
	}
	free(cluster);
	free(account);
	free(user);
	return result;
}

static int take_reported(struct findings *findings, const struct reply *reply, struct error *err)
{
	int64_t seconds;

	if (seconds_in(reply, "Reported", &seconds, err) < 0)
		return -1;
	findings->reported_s += seconds;
	return 0;
}

static int take_reservation(struct findings *findings, const struct reply *reply, struct error *err)
{
	const struct zone *zone = findings->query->question->zone;
	struct holding holding;
	struct window window;
	int64_t gpu_seconds;

	if (reply_time(reply, "TimeStart", zone, &window.since, err) < 0 ||
	    reply_time(reply, "TimeEnd", zone, &window.until, err) < 0 ||
	    tres_parse(reply_cell(reply, "TRES"), &holding, err) < 0)
		return -1;
	gpu_seconds = window_length(window_overlap(window, findings->audit->sreport.window)) *
		      LESSER(holding_total(&holding, RESOURCE_GPU), MOST_GPUS_IN_ALL);
	if (gpu_seconds)
		*VECTOR_PUSH(&findings->reservations) =
			(struct reservation){ span_copy(reply_cell(reply, "Cluster")),
					      span_copy(reply_cell(reply, "Assocs")), gpu_seconds };
	return 0;
}

static bool is_open_to(const struct reservation *reservation, const char *association)
{
	return !*reservation->associations || strchr(reservation->associations, '-') ||
	       config_lists(span_of(reservation->associations), association);
}

static int take_association(struct findings *findings, const struct reply *reply, struct error *err)
{
	struct audit *audit = findings->audit;
	uint32_t user = intern_find(&audit->sreport.users, reply_cell(reply, "User"));
	char *association = span_copy(reply_cell(reply, "ID"));

	(void)err;
	VECTOR_EACH(reservation, &findings->reservations)
		if (user && span_is(reply_cell(reply, "Cluster"), reservation->cluster) &&
		    is_open_to(reservation, association))
			audit->sreport.of.items[user - 1].reserved_s += reservation->gpu_seconds;
	free(association);
	return 0;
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
static int64_t find_rolled_until(const struct findings *findings)
{
	struct query *query = findings->query;
	struct window hours = findings->audit->sreport.window;
	struct capacity events = { 0 };
	struct resolved_capacity resolved;
	int64_t missing_s;

	if (capacity_is_given(query))
		capacity_ask_events(query, &events);
	capacity_resolve(capacity_is_given(query) ? &events : &query->data->capacity,
			 &query->question->filter, hours, &resolved);
	missing_s = recorded_in(&resolved, hours) - findings->reported_s;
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

int sreport_ask(struct query *query, struct audit *audit, struct error *err)
{
	struct window hours = audit->sreport.window;
	struct findings findings = { query, .audit = audit };
	int result = ask(&findings,
			 "sreport -P -t seconds -T gres/gpu cluster AccountUtilizationByUser "
			 "format=Cluster,Account,Login,Used",
			 hours, "Login", take_user, err);

	if (result == 0)
		result = ask(&findings,
			     "sreport -P -t seconds -T gres/gpu cluster Utilization "
			     "format=Cluster,Reported",
			     hours, "Reported", take_reported, err);
	if (result == 0 && findings.reported_s == 0 && audit->sreport.users.count == 0)
		result = error_set(err, "no hour of the period is rolled up for sreport");
	if (result == 0)
		result = ask(&findings,
			     "sacctmgr -P show reservation format=Cluster,Start,End,TRES,Assoc",
			     hours, "TRES", take_reservation, err);
	if (result == 0 && findings.reservations.count)
		result = ask(&findings, "sacctmgr -P show assoc WithDeleted format=Cluster,ID,User",
			     ANY_TIME, "ID", take_association, err);
	if (result == 0)
		audit->sreport.rolled_until = find_rolled_until(&findings);

	VECTOR_EACH(reservation, &findings.reservations) {
		free(reservation->cluster);
		free(reservation->associations);
	}
	free(findings.reservations.items);
	return result;
}
