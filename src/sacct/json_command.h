/* What the sacct command line in a reply's `meta` says about the jobs that it lacks. */
#pragma once

#include "gpuacct/input/json_scan.h"

/* Add a clause for each option that costs GPU time. None is known before Slurm 23.02. */
void json_command_costs(const json_t *meta, struct buffer *out);
