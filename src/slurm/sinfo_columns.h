/* Which of sinfo's columns is which: by the header, or else by what they hold. */
#pragma once

#include "slurm/sinfo_grid.h"

/* Which column holds what. What no column has is NO_COLUMN. */
struct sinfo_columns {
	size_t gres, nodes, count, partition, cluster;
	size_t free_text; /* the one column whose spaces do not separate cells */
};

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err);

/* A row's cell in a column, however many words its free text has; or NULL. */
const struct grid_cell *sinfo_cell(const struct grid *grid, const struct sinfo_columns *columns,
				   const struct grid_row *row, size_t column);
