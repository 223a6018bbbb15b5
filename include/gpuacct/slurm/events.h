/* Slurm's history of its own size, from `sacctmgr show event`. */
#pragma once

#include "gpuacct/model/nodes.h"
#include "gpuacct/slurm/commands.h"

/* With no names, the local cluster's, or every cluster's if `all_clusters`. */
struct words events_command(const struct intern *clusters, bool all_clusters, struct window window,
			    bool only_sizes);

/* Add what the command printed. `zone` is for times that are not epochs. */
int events_parse(struct span text, const struct zone *zone, struct history *history,
		 struct error *err);
