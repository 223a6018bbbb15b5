/* The job that slurmd runs a prolog or an epilog for. */
#pragma once

#include <stdint.h>

#include "gpuacct/base/error.h"

struct recorded_job {
	bool is_epilog;
	uint32_t id; /* JobIDRaw */
	const char *cluster, *node;
	const char *gpus; /* UUIDs, or positions in Slurm's list; NULL if it has no whole GPU */
};

/* From the script's environment. */
int recorded_job_find(struct recorded_job *job, struct error *err);
