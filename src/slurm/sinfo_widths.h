/*
 * sinfo cuts a field at its width and leaves no mark: -o puts the format's own
 * spaces after it, and -O nothing. Only the padding of other rows shows the width.
 */
#pragma once

#include "slurm/sinfo_columns.h"

/* What the cells of one column, and its heading, show. */
struct column_shape {
	const struct grid_cell *shortest; /* NULL if there is no such column */
	size_t longest;
	size_t pitch; /* the least distance from a cell's start to what follows it */
	size_t least_after, most_after;
	size_t least_end, most_end;
	size_t gap; /* how much of the pitch is the format's own space */
	bool is_realigned;
	bool may_end_unseen; /* the longest cells may fill a width that the spaces do not show */
};

struct column_shape column_shape_of(const struct grid *grid, const struct sinfo_columns *columns,
				    size_t column);

/* Whether a cell of that column takes up all of a fixed width. It may be NULL. */
bool cell_fills_width(const struct grid *grid, const struct column_shape *shape,
		      const struct grid_cell *cell);

/* The opposite is not known for every cell: whether it is seen to have had room for more. */
bool cell_has_room(const struct grid *grid, const struct column_shape *shape,
		   const struct grid_cell *cell);

/* The first row in which a column up to `last` ran into the next, or NULL. */
const struct grid_row *grid_find_run_together(const struct grid *grid, size_t last);
