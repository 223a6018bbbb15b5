/*
 * From nodes and events to capacity. `frame` has a snapshot's window and time; these add the rest.
 */
#pragma once

#include "gpuacct/model/capacity.h"
#include "gpuacct/model/nodes.h"

void capacity_add_inventory(struct capacity *capacity, const struct inventory *inventory,
			    struct capacity_snapshot frame);

/* Adds a snapshot for each cluster whose GPUs can be told. Returns whether an event lists one. */
bool capacity_add_history(struct capacity *capacity, struct history *history,
			  const struct inventory *inventory, struct capacity_snapshot frame);
