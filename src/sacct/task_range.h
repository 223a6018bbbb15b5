/* The tasks of an array that have not started, which Slurm stores as a hex mask. */
#pragma once

#include "gpuacct/base/buffer.h"

/* Add what sacct prints between the brackets: 1-9 for 0x3FE. Text that is no mask is kept. */
void task_range_format(struct span mask, int64_t throttle, struct buffer *out);
