/* The CPUs and memory of nodes, and which only slept. Not every snapshot of a time has them. */
#pragma once

#include "gpuacct/model/capacity.h"

/* Whether a snapshot of Slurm's that reaches into a window has nodes, but the size of none. */
bool node_sizes_are_lacking(const struct capacity *capacity, struct window window);

/* Give the nodes that lack them those of the first other snapshot of the same time. */
void node_sizes_share(struct capacity *capacity);
