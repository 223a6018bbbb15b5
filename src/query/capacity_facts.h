/* What Slurm says of clusters' GPUs: their events, and where those fall short their nodes. */
#pragma once

#include "gpuacct/model/nodes.h"
#include "gpuacct/query/query.h"

/* Set the first four, and leave the rest zero. */
struct capacity_facts {
	struct query *query;
	bool wants_nodes, wants_sizes;
	struct intern clusters; /* none for the local one */

	struct history history;
	struct inventory inventory;
	struct intern asked,
		silent;	      /* the clusters whose controllers were asked, and did not answer */
	struct error failure; /* the first of the last asking, if it has text */
	struct error nodes_failure;
	bool lacks_sizes; /* a controller showed its nodes, but not their CPUs and memory */
};

/*
 * Renew the events for a window. Nodes are asked for only once. `active` has the clusters that
 * are known to have had jobs since the window began.
 */
void capacity_facts_ask(struct capacity_facts *facts, struct window window,
			const struct intern *active);

/* Add the snapshots that the events give with these nodes. Returns whether an event lists a GPU. */
bool capacity_facts_add(struct capacity_facts *facts, const struct inventory *inventory,
			struct capacity_snapshot frame, struct capacity *capacity);

/* When the oldest of the clusters' sizes began; INT64_MAX if Slurm has none, or does not say. */
int64_t capacity_facts_ask_oldest(struct capacity_facts *facts);

void capacity_facts_release(struct capacity_facts *facts);
