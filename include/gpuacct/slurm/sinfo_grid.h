/* sinfo's text as rows of trimmed cells, whatever separates them. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"

#define SINFO_ADVICE "save it with: sinfo -a -N -o '%%N|%%R|%%G'"

struct grid_row {
	size_t line;
	size_t first, count; /* in grid.cells */
	uint32_t cluster;    /* from the last "CLUSTER: name" above it */
};

struct grid {
	const char *name;
	bool is_padded; /* spaces are all that separates the cells */
	struct intern texts;
	VECTOR(uint32_t) cells;
	struct grid_row header; /* has no cells if there is none */
	VECTOR(struct grid_row) rows;
};

/* Release the grid, even on failure. */
int grid_read(struct grid *grid, struct span text, const char *name, struct error *err);
void grid_release(struct grid *grid);

/* Empty past the end of the row. */
static inline struct span grid_cell(const struct grid *grid, const struct grid_row *row,
				    size_t column)
{
	return intern_span(&grid->texts,
			   column < row->count ? grid->cells.items[row->first + column] : 0);
}

/* Whether a cell is (null), or begins as NAME:COUNT or NAME:TYPE would. */
bool looks_like_gres(struct span cell);
