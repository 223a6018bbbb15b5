/* How many GPUs of each type a cluster had over time: by its events, and in today's partitions. */
#pragma once

#include "gpuacct/model/capacity.h"

/* From some instant on, a type has this many more GPUs. */
struct count_change {
	uint32_t type;
	int64_t time, recorded, in_partitions;
};

struct gpu_counts {
	VECTOR(struct count_change) changes;
};

void gpu_counts_add(struct gpu_counts *counts, uint32_t type, struct window window,
		    int64_t recorded, int64_t in_partitions);

/* Add the cluster's own spans and, if it has partitions, mark where they differ from those. */
void gpu_counts_add_spans(struct gpu_counts *counts, bool has_partitions,
			  struct capacity *capacity);

void gpu_counts_release(struct gpu_counts *counts);
