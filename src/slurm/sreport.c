#include "gpuacct/slurm/sreport.h"

#include "gpuacct/slurm/resources.h"

#define ANY_TIME ((struct window){ 0 })

struct reservation {
	char *cluster;
	char *associations; /* their numbers, with commas; a minus shuts one out */
	int64_t gpu_seconds;
};

struct findings {
	struct slurm *slurm;
	struct sreport *sreport;
	VECTOR(struct reservation) reservations;
};

/* Run a command for the clusters, and for some hours unless they are ANY_TIME. */
static int ask(struct findings *findings, const char *line, struct window hours,
	       const char *heading, reply_taker *take, struct error *err)
{
	struct words command = words_of(line);

	if (window_length(hours))
		words_add_window(&command, "Start=", "End=", hours);
	if (findings->sreport->clusters->count)
		words_add_list(&command, "Clusters=", findings->sreport->clusters);
	return slurm_ask_table(findings->slurm, command, heading, take, findings, err);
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
static int take_user(void *context, const struct reply *reply, struct error *err)
{
	struct findings *findings = context;
	struct sreport *sreport = findings->sreport;
	char *cluster = span_copy(reply_cell(reply, "Cluster"));
	char *account = span_copy(reply_cell(reply, "Account"));
	char *user = span_copy(reply_cell(reply, "Login"));
	int64_t seconds;
	int result = seconds_in(reply, "Used", &seconds, err);

	if (result == 0 && *user && filter_passes(sreport->filter, FACET_USER, user) &&
	    filter_passes_account(sreport->filter, sreport->accounts, cluster, account))
		MAP_ADD(&sreport->users, span_of(user), NULL)->gpu_seconds += seconds;
	free(cluster);
	free(account);
	free(user);
	return result;
}

static int take_reported(void *context, const struct reply *reply, struct error *err)
{
	struct findings *findings = context;
	int64_t seconds;

	if (seconds_in(reply, "Reported", &seconds, err) < 0)
		return -1;
	findings->sreport->reported_s += seconds;
	return 0;
}

static int take_reservation(void *context, const struct reply *reply, struct error *err)
{
	struct findings *findings = context;
	const struct zone *zone = findings->sreport->zone;
	struct holding holding;
	struct window window;
	int64_t gpu_seconds;

	if (reply_time(reply, "TimeStart", zone, &window.since, err) < 0 ||
	    reply_time(reply, "TimeEnd", zone, &window.until, err) < 0 ||
	    tres_parse(reply_cell(reply, "TRES"), &holding, err) < 0)
		return -1;
	gpu_seconds = window_length(window_overlap(window, findings->sreport->hours)) *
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

static int take_association(void *context, const struct reply *reply, struct error *err)
{
	struct findings *findings = context;
	struct sreport_user *user = MAP_FIND(&findings->sreport->users, reply_cell(reply, "User"));
	char *association = span_copy(reply_cell(reply, "ID"));

	(void)err;
	VECTOR_EACH(reservation, &findings->reservations)
		if (user && span_is(reply_cell(reply, "Cluster"), reservation->cluster) &&
		    is_open_to(reservation, association))
			user->reserved_s += reservation->gpu_seconds;
	free(association);
	return 0;
}

int sreport_ask(struct slurm *slurm, struct sreport *sreport, struct error *err)
{
	struct findings findings = { slurm, .sreport = sreport };
	int result = ask(&findings,
			 "sreport -P -t seconds -T gres/gpu cluster AccountUtilizationByUser "
			 "format=Cluster,Account,Login,Used",
			 sreport->hours, "Login", take_user, err);

	if (result == 0)
		result = ask(&findings,
			     "sreport -P -t seconds -T gres/gpu cluster Utilization "
			     "format=Cluster,Reported",
			     sreport->hours, "Reported", take_reported, err);
	if (result == 0 && sreport->reported_s == 0 && sreport->users.count == 0)
		result = error_set(err, "no hour of the period is rolled up for sreport");
	if (result == 0)
		result = ask(&findings,
			     "sacctmgr -P show reservation format=Cluster,Start,End,TRES,Assoc",
			     sreport->hours, "TRES", take_reservation, err);
	if (result == 0 && findings.reservations.count)
		result = ask(&findings, "sacctmgr -P show assoc WithDeleted format=Cluster,ID,User",
			     ANY_TIME, "ID", take_association, err);
	VECTOR_EACH(reservation, &findings.reservations) {
		free(reservation->cluster);
		free(reservation->associations);
	}
	free(findings.reservations.items);
	return result;
}
