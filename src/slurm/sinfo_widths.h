/*
 * sinfo cuts a field at its width and leaves no mark: -o puts the format's own
 * spaces after it, and -O nothing. Only the padding of other rows shows the width.
 */
#pragma once

#include "slurm/sinfo_grid.h"

#define DEFAULT_WIDTH 20 /* of a column of sinfo -O */

/* The length from which a cell of the column may have been cut, or SIZE_MAX. */
size_t grid_cut_length(const struct grid *grid, size_t column);
