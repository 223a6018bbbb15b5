/* What sreport says of each user, and who had reservations. */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/model/filter.h"
#include "gpuacct/slurm/commands.h"

struct sreport_user {
	int64_t gpu_seconds;
	int64_t reserved_s; /* GPU time inside reservations that are open to the user */
};

/* Set the first group; the rest starts as zero. */
struct sreport {
	struct window hours;
	const struct intern *clusters; /* none for the local one */
	const struct filter *filter;   /* of which users and accounts apply */
	const struct account_tree *accounts;
	const struct zone *zone;

	int64_t reported_s; /* the capacity that has been rolled up */
	MAP(struct sreport_user) users;
};

/* The caller releases `users`, even on failure. */
int sreport_ask(struct slurm *slurm, struct sreport *sreport, struct error *err);
