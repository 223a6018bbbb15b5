/* Whether the jobs that have no End in Slurm's records are still there. */
#pragma once

#include "gpuacct/query/query.h"

/*
 * Note in `data` what the controllers say of the GPU jobs that were unfinished just now, and that
 * ran or waited in a window. Returns false if one did not answer.
 */
bool unfinished_ask_controllers(struct query *query, struct dataset *data, struct window window);
