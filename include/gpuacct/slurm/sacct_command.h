/* How sacct is asked for jobs. */
#pragma once

#include "gpuacct/slurm/commands.h"

struct job_request {
	const struct intern *clusters; /* none for the local one */
	bool all_clusters;
	const struct intern *partitions; /* or NULL */
	unsigned fields;		 /* BIT(field) of what is needed */
};

struct words sacct_command(const struct job_request *request, struct window window,
			   const char *delimiter);

/* Whether sacct failed for MaxQueryTimeRange, or for the limit on the size of one reply. */
bool sacct_found_it_too_wide(const struct child *sacct);
