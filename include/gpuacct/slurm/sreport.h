/* What sreport says of each user, and who had reservations. */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/model/filter.h"
#include "gpuacct/slurm/commands.h"

struct sreport_user {
	int64_t gpu_seconds;
	int64_t reserved_s; /* GPU time inside reservations that are open to the user */
};

struct sreport_reservation {
	char *cluster;
	char *associations; /* their numbers, with commas; a minus shuts one out */
	int64_t gpu_seconds;
};

/* Set the first group; the rest starts as zero. */
struct sreport {
	struct window hours;
	const struct intern *clusters; /* none for the local one */
	const struct zone *zone;
	const struct filter *filter; /* for sreport_ask_users(): its users and accounts apply */
	const struct account_tree *accounts;

	int64_t reported_s, allocated_s; /* the capacity that has been rolled up, and its use */
	struct intern answered;		 /* the clusters that those are of */
	int64_t reserved_s; /* in reservations that count as used, whether or not they were */
	VECTOR(struct sreport_reservation) reservations;
	MAP(struct sreport_user) users;
};

/* The whole hours of a window, by the machine's clocks, as Slurm rolls them up. */
struct window sreport_hours(struct window window);

/* After a resize, sreport charges the new size from the start of that hour: this is that time. */
struct window sreport_charged_again(const struct run *run, struct window hours);

/*
 * Slurm moves a job's Start once its nodes have powered up, and does not roll up again. This is
 * the most that sreport may have charged before that Start.
 */
struct window sreport_charged_early(const struct run *run, struct window hours);

/* Sets reported_s and allocated_s. */
int sreport_ask_cluster(struct slurm *slurm, struct sreport *sreport, struct error *err);
void sreport_ask_cluster_ahead(struct slurm *slurm, const struct sreport *sreport);

int sreport_ask_users(struct slurm *slurm, struct sreport *sreport, struct error *err);

/* After sreport_ask_cluster(). Sets reserved_s: in all, and for the users that there are. */
int sreport_ask_reservations(struct slurm *slurm, struct sreport *sreport, struct error *err);

void sreport_release(struct sreport *sreport);
