/* sinfo's text as rows of trimmed cells, whatever separates them. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/base/intern.h"
#include "gpuacct/base/memory.h"

#define RUN_TOGETHER "some columns are missing, or were cut short and have run together"

struct grid_cell {
	uint32_t text;		/* in grid.texts */
	uint32_t from, len;	/* in its line */
	uint32_t before, after; /* the spaces around it */
	bool is_last;
};

struct grid_row {
	size_t line;
	size_t first, count; /* in grid.cells */
	uint32_t cluster;    /* from the last "CLUSTER: name" above it */
};

struct grid {
	const char *name;
	bool is_spaced;	  /* spaces are all that separates the cells */
	bool has_padding; /* and somewhere more than one does */
	bool is_past_titles;
	struct intern texts;
	VECTOR(struct grid_cell) cells;
	struct grid_row header; /* has no cells if there is none */
	VECTOR(struct grid_row) rows;
};

/* Release the grid, even on failure. */
int grid_read(struct grid *grid, struct span text, const char *name, struct error *err);
void grid_release(struct grid *grid);

/* NULL past the end of the row. */
static inline const struct grid_cell *grid_at(const struct grid *grid, const struct grid_row *row,
					      size_t column)
{
	return column < row->count ? &grid->cells.items[row->first + column] : NULL;
}

/* Empty for NULL. */
static inline struct span grid_text(const struct grid *grid, const struct grid_cell *cell)
{
	return intern_span(&grid->texts, cell ? cell->text : 0);
}

static inline struct span grid_cell(const struct grid *grid, const struct grid_row *row,
				    size_t column)
{
	return grid_text(grid, grid_at(grid, row, column));
}

/* Whether a cell is (null), or begins as NAME:COUNT or NAME:TYPE would. */
bool looks_like_gres(struct span cell);

/* The same, or a list whose first entry has no count. "gpu" alone may as well be a partition. */
bool may_be_gres(struct span cell);
