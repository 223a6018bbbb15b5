/* Nodes from sinfo: from its answer to us, or from what people have saved. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/model/filter.h"
#include "gpuacct/model/nodes.h"

/* Nothing in it has a width, and only StateComplete shows which nodes are in a cloud. */
#define SINFO_ADVICE                                                                               \
	"save this, with its header: sinfo -a -N -O "                                              \
	"'NodeList:|,PartitionName:|,Gres:|,StateComplete:'"

/*
 * Add the nodes of saved text, or of the JSON of sinfo or of scontrol show nodes. `name` stands
 * for it in errors. Groups of nameless nodes could be the same nodes twice, so of those only
 * the partitions in `filter` are taken. A node that is no capacity is added with no GPUs.
 */
int sinfo_read(struct span text, const char *name, const struct filter *filter,
	       struct inventory *inventory, struct error *err);

/* Fill an empty inventory from exactly what sinfo -N -o '%N|%R|%G' prints. */
int sinfo_parse_reply(struct span text, const char *cluster, struct inventory *inventory,
		      struct error *err);
