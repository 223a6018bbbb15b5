/* Which of sinfo's columns is which: by the header, or else by what they hold. */
#pragma once

#include "gpuacct/slurm/sinfo_grid.h"

/* Which column holds what. What no column has is NO_COLUMN. */

struct sinfo_columns {
	size_t gres, nodes, count, partition, cluster;
	size_t free_text; /* the one column whose spaces do not separate cells */
};

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err);
