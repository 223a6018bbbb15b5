/* sinfo's output in the forms that people save: any columns, any separator, header or none. */
#ifndef GPUACCT_SLURM_SINFO_H
#define GPUACCT_SLURM_SINFO_H

#include "gpuacct/model/filter.h"
#include "gpuacct/model/nodes.h"

#define SINFO_ADVICE "save it with: sinfo -a -N -o '%%N|%%R|%%G'"

/*
 * Add the nodes of `text`, which `name` stands for in errors. They are in
 * `cluster` unless the text names one. Groups of nameless nodes could be the
 * same nodes twice, so of those only the partitions in `filter` are taken.
 */
int sinfo_read(struct span text, const char *name, const char *cluster, const struct filter *filter,
	       struct inventory *inventory, struct error *err);

/* The text as rows of trimmed cells: how sinfo.c sees it. */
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

/* Which column holds what. A role that no column has is NO_COLUMN. */
#define NO_COLUMN SIZE_MAX

struct sinfo_columns {
	size_t gres, nodes, count, partition, cluster;
	size_t free_text; /* the one column whose spaces do not separate cells */
};

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err);

#endif
