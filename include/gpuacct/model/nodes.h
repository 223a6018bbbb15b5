/* Nodes: as sinfo shows them today, and as Slurm's events remember them. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/map.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"
#include "gpuacct/model/capacity.h"

/* Names and texts are numbers in the set's `texts`. GPUs are given as TRES. */
struct node {
	uint32_t cluster, name;
	uint32_t gpus;
	uint32_t partitions;	  /* with commas */
	int64_t count;		  /* over 1 for a group whose members have no names */
	uint32_t cpus, memory_mb; /* what jobs can have; 0 if not known */
};

/* All zero is empty. */
struct inventory {
	struct intern texts;
	MAP(struct node) nodes; /* by the numbers of cluster and name */
};

/* A node counts once: a second row for it only adds its partition. Returns the node. */
const struct node *inventory_add(struct inventory *inventory, struct node node);
/* NULL if it has no such node. */
struct node *inventory_find(const struct inventory *inventory, const char *cluster,
			    struct span name);
void inventory_copy(struct inventory *inventory, const struct inventory *from,
		    const struct node *original);
void inventory_add_all(struct inventory *inventory, const struct inventory *from);
void inventory_release(struct inventory *inventory);

/* While a cluster had one size, or while one node was away. */
struct event {
	struct window window;
	uint32_t cluster;
	uint32_t nodes; /* a host list, or the one node */
	uint32_t gpus, reason;
	enum span_kind kind; /* how the node was away */
	bool is_asleep;
};

struct history {
	struct intern texts;
	VECTOR(struct event) sizes, outages;
	VECTOR(struct event) silences; /* of controllers that have not come back */

	int64_t purged_until; /* outages before this may be missing */
	bool hides_absence; /* Slurm is too old to record FUTURE nodes, and cloud nodes that are off
			     */
	struct intern deleted_clusters;
};

/* When a cluster's last size ended: INT64_MAX if it still stands, and 0 if there is none. */
int64_t history_end(const struct history *history, const char *cluster);

/* Let the size that still stands end at an instant, or where it began if that is later. */
void history_retire(struct history *history, const char *cluster, int64_t instant);

void history_release(struct history *history);
