/* sinfo's text as rows of trimmed cells, whatever separates them. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/base/intern.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/slurm/sinfo.h"

#define RUN_TOGETHER "columns were cut short and have run together"

struct grid_cell {
	struct span text;
	uint32_t from;		/* in its line */
	uint32_t before, after; /* the spaces around it */
};

struct grid_row {
	size_t line;
	size_t first, count; /* in grid.cells */
	struct span cluster; /* from the last "CLUSTER: name" above it */
	uint32_t listing;    /* how many headers are above it */
};

struct grid {
	const char *name;
	char separator;
	size_t width; /* of every row */
	struct intern texts;
	VECTOR(struct grid_cell) cells;
	struct grid_row header; /* has no cells if there is none */
	VECTOR(struct grid_row) rows;
};

/* `text` must outlast the grid. Release it, even on failure. */
int grid_read(struct grid *grid, struct span text, const char *name, struct error *err);
void grid_release(struct grid *grid);

static inline const struct grid_cell *grid_at(const struct grid *grid, const struct grid_row *row,
					      size_t column)
{
	return &grid->cells.items[row->first + column];
}

/* Empty past the end of the row, and so for NO_COLUMN. */
static inline struct span grid_text(const struct grid *grid, const struct grid_row *row,
				    size_t column)
{
	return column < row->count ? grid_at(grid, row, column)->text : span_of("");
}

/* The column under the first of the headings that is there, or NO_COLUMN. */
size_t grid_column(const struct grid *grid, const char *const *headings);
#define GRID_COLUMN(grid, ...) grid_column(grid, (const char *const[]){ __VA_ARGS__, NULL })

/* Whether "gpu:" is anywhere in it, even run together with a name. */
bool mentions_gpus(struct span text);

/* Put a row's place before the error that is set, and how to save the nodes after it. */
#define REFUSE_ROW(grid, row, err)                                                                 \
	(error_write_before(err, "%s:%zu", (grid)->name, (row)->line),                             \
	 error_advise(err, SINFO_ADVICE))
#define REFUSE(grid, row, err, ...)                                                                \
	(error_write(err, false, __VA_ARGS__), REFUSE_ROW(grid, row, err))
