/* The nodes of one cluster, as sinfo and the outages know them. */
#pragma once

#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/resources.h"

#define NOT_LISTED INT64_MIN

/* A node, or a group of alike nodes that sinfo gave no names for. */
struct member {
	struct span gpus; /* as TRES */
	uint32_t name, partitions;
	uint32_t cpus, memory_mb;
	int64_t count;
	bool is_in_sinfo;
	const struct event *outages; /* its own, in order of time */
	size_t outage_count;
	size_t listed_in;     /* the number of the last stretch that listed it */
	int64_t listed_since; /* of the spans that are yet to be added, or NOT_LISTED */
};

struct cluster_nodes {
	MAP(struct member) members;
	bool has_sinfo, has_partitions;
	unsigned facets;      /* that capacity can be split by */
	struct intern hidden; /* nodes that the newest size lists, and sinfo does not */
};

/* Parsing cannot fail: the TRES was checked when it was read. */
static inline void holding_of(struct span tres, struct holding *holding)
{
	struct error unused;

	tres_parse(tres, holding, &unused);
}

/* `history` may be NULL. The members' names and partitions are numbers in `names`. */
void cluster_nodes_find(struct cluster_nodes *nodes, const char *cluster,
			const struct inventory *inventory, const struct history *history,
			struct intern *names);
void cluster_nodes_find_hidden(struct cluster_nodes *nodes, const struct history *history,
			       const struct event *newest);

void cluster_nodes_release(struct cluster_nodes *nodes);
