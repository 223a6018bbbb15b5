/* Which of sinfo's columns is which. With no header, only the nodes, their GRES and state are. */
#pragma once

#include "slurm/sinfo_grid.h"

/* What no column has is NO_COLUMN. */
struct sinfo_columns {
	size_t gres, nodes, count, partition, cluster, state, features;
};

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err);

/* Or in the sockets that follow a count. */
bool gres_ends_in_count(struct span gres);
