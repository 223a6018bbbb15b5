#include "gpuacct/slurm/sreport.h"

#include <time.h>

#include "gpuacct/slurm/privacy.h"
#include "gpuacct/slurm/resources.h"

#define CLUSTER_USE                                                                                \
	"sreport -P -t seconds -T gres/gpu cluster Utilization format=Cluster,Allocated,Reported"

#define LONGEST_POWERING_UP_S (30 * MINUTE_S)

static int64_t hour_start(time_t instant)
{
	struct tm local = { 0 };

	localtime_r(&instant, &local);
	return instant - local.tm_min * MINUTE_S - local.tm_sec;
}

struct window sreport_hours(struct window window)
{
	return (struct window){ hour_start(window.since + HOUR_S - 1), hour_start(window.until) };
}

struct window sreport_charged_again(const struct run *run, struct window hours)
{
	struct window again = { run->begin - (run->begin - hours.since) % HOUR_S, run->begin };

	again.since = GREATER(again.since, run->start);
	return window_overlap(again, hours);
}

struct window sreport_charged_early(const struct run *run, struct window hours)
{
	struct window early = { GREATER(run_ready(run), run->start - LONGEST_POWERING_UP_S),
				run->start - (run->start - hours.since) % HOUR_S };

	return run->start && run->begin == run->start ? window_overlap(early, hours)
						      : (struct window){ 0 };
}

static struct words command_for(const struct sreport *sreport, const char *line, bool has_hours)
{
	struct words command = words_of(line);

	if (has_hours)
		words_add_window(&command, "Start=", "End=", sreport->hours);
	if (sreport->clusters->count)
		words_add_list(&command, "Clusters=", sreport->clusters);
	return command;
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

static int take_cluster(void *context, const struct reply *reply, struct error *err)
{
	struct sreport *sreport = context;
	int64_t reported_s, allocated_s;

	if (seconds_in(reply, "Reported", &reported_s, err) < 0 ||
	    seconds_in(reply, "Allocated", &allocated_s, err) < 0)
		return -1;
	intern_add(&sreport->answered, reply_cell(reply, "Cluster"));
	sreport->reported_s += reported_s;
	sreport->allocated_s += allocated_s;
	return 0;
}

int sreport_ask_cluster(struct slurm *slurm, struct sreport *sreport, struct error *err)
{
	sreport->reported_s = sreport->allocated_s = 0;
	return slurm_ask_table(slurm, command_for(sreport, CLUSTER_USE, true), "Reported",
			       take_cluster, sreport, err);
}

void sreport_ask_cluster_ahead(struct slurm *slurm, const struct sreport *sreport)
{
	slurm_ask_ahead(slurm, command_for(sreport, CLUSTER_USE, true));
}

struct user_reading {
	struct sreport *sreport;
	struct slurm *slurm;
	int64_t users_s, root_s;
	bool shows_stranger;
};

/* There is a row for each user and account, and one with no user for each account's sum. */
static int take_user(void *context, const struct reply *reply, struct error *err)
{
	struct user_reading *reading = context;
	struct sreport *sreport = reading->sreport;
	OWNED char *cluster = span_copy(reply_cell(reply, "Cluster"));
	OWNED char *account = span_copy(reply_cell(reply, "Account"));
	OWNED char *user = span_copy(reply_cell(reply, "Login"));
	struct account_place place = { sreport->accounts, cluster, sreport->hours.until - 1 };
	int64_t seconds = 0;
	int result = seconds_in(reply, "Used", &seconds, err);

	reading->users_s += *user ? seconds : 0;
	reading->root_s += !*user && strcmp(account, "root") == 0 ? seconds : 0;
	reading->shows_stranger |=
		privacy_of_accounting(reading->slurm, "users") == PRIVACY_UNKNOWN &&
		privacy_is_stranger(reading->slurm, user, account);
	if (*user && filter_passes(sreport->filter, FACET_USER, user) &&
	    filter_takes_in(sreport->filter, FACET_ACCOUNT, account, place))
		MAP_ADD(&sreport->users, span_of(user), NULL)->gpu_seconds += seconds;
	return result;
}

int sreport_ask_users(struct slurm *slurm, struct sreport *sreport, struct error *err)
{
	struct user_reading reading = { sreport, .slurm = slurm };

	if (slurm_ask_table(
		    slurm,
		    command_for(
			    sreport,
			    "sreport -P -t seconds -T gres/gpu cluster AccountUtilizationByUser "
			    "format=Cluster,Account,Login,Used",
			    true),
		    "Login", take_user, &reading, err) < 0)
		return -1;
	/*
	 * The sum of all accounts is shown to everyone, or to nobody. It also has the idle time of
	 * an account's reservation, which is no user's.
	 */
	if ((reading.users_s < reading.root_s || (!reading.root_s && sreport->allocated_s)) &&
	    !reading.shows_stranger &&
	    (privacy_of_accounting(slurm, "users") != PRIVACY_SHOWS ||
	     privacy_of_accounting(slurm, "usage") != PRIVACY_SHOWS))
		return error_set(err, "PrivateData may hide other users from sreport");
	return 0;
}

static int take_reservation(void *context, const struct reply *reply, struct error *err)
{
	struct sreport *sreport = context;
	struct span flags = reply_cell(reply, "Flags");
	struct holding holding;
	struct window window;
	int64_t gpu_seconds;

	/* With no cluster named, sreport takes the local one, and sacctmgr all. */
	if (!intern_find(&sreport->answered, reply_cell(reply, "Cluster")))
		return 0;
	if (reply_time(reply, "TimeStart", sreport->zone, &window.since, err) < 0 ||
	    reply_time(reply, "TimeEnd", sreport->zone, &window.until, err) < 0 ||
	    tres_parse(reply_cell(reply, "TRES"), &holding, err) < 0)
		return -1;
	gpu_seconds = window_length(window_overlap(window, sreport->hours)) *
		      LESSER(holding_total(&holding, RESOURCE_GPU), MOST_GPUS_IN_ALL);
	if (!config_lists(flags, "MAINT") && !config_lists(flags, "IGNORE_JOBS"))
		sreport->reserved_s += gpu_seconds;
	if (gpu_seconds)
		*VECTOR_PUSH(&sreport->reservations) =
			(struct sreport_reservation){ span_copy(reply_cell(reply, "Cluster")),
						      span_copy(reply_cell(reply, "Assocs")),
						      gpu_seconds };
	return 0;
}

static bool is_open_to(const struct sreport_reservation *reservation, const char *association)
{
	return !*reservation->associations || strchr(reservation->associations, '-') ||
	       config_lists(span_of(reservation->associations), association);
}

static int take_association(void *context, const struct reply *reply, struct error *err)
{
	struct sreport *sreport = context;
	struct sreport_user *user = MAP_FIND(&sreport->users, reply_cell(reply, "User"));
	OWNED char *association = span_copy(reply_cell(reply, "ID"));

	(void)err;
	VECTOR_EACH(reservation, &sreport->reservations)
		if (user && span_is(reply_cell(reply, "Cluster"), reservation->cluster) &&
		    is_open_to(reservation, association))
			user->reserved_s += reservation->gpu_seconds;
	return 0;
}

int sreport_ask_reservations(struct slurm *slurm, struct sreport *sreport, struct error *err)
{
	if (slurm_ask_table(slurm,
			    command_for(sreport,
					"sacctmgr -P show reservation "
					"format=Cluster,Start,End,TRES,Assoc,Flags",
					true),
			    "TRES", take_reservation, sreport, err) < 0)
		return -1;
	if (sreport->reservations.count == 0 || sreport->users.count == 0)
		return 0;
	return slurm_ask_table(
		slurm,
		command_for(sreport, "sacctmgr -P show assoc WithDeleted format=Cluster,ID,User",
			    false),
		"ID", take_association, sreport, err);
}

void sreport_release(struct sreport *sreport)
{
	VECTOR_EACH(reservation, &sreport->reservations) {
		free(reservation->cluster);
		free(reservation->associations);
	}
	free(sreport->reservations.items);
	MAP_RELEASE(&sreport->users);
	intern_release(&sreport->answered);
}
