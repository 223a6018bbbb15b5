/* How the rows under one header are laid out. */
#ifndef GPUACCT_SACCT_HEADER_H
#define GPUACCT_SACCT_HEADER_H

#include "gpuacct/input/cells.h"
#include "gpuacct/input/dates.h"
#include "gpuacct/sacct/reader.h"
#include "sacct/columns.h"

#define NO_COLUMN SIZE_MAX

enum dialect {
	DIALECT_SACCT,	/* joined by a delimiter, with nothing escaped */
	DIALECT_QUOTED, /* CSV, with any separator */
	DIALECT_FIXED,
};

struct column {
	const struct column_kind *kind; /* NULL if it is not known */
	enum cell_type type;
	enum role role;	    /* ROLE_NONE too where another column serves better */
	size_t from, width; /* in bytes, for fixed width */
};

struct layout {
	enum dialect dialect;
	struct buffer delimiter;
	/* A spreadsheet took each line for one cell, or cut it at commas, and saved with this. */
	char wrapper;
	VECTOR(struct column) columns;
	size_t padding;	       /* blank cells after the last column: 1 for sacct -p */
	size_t at[ROLE_COUNT]; /* the column for each role, or NO_COLUMN */
	size_t first_free;     /* the first column of free text, or NO_COLUMN */
	struct buffer header;  /* the line itself; empty for --columns */
	bool is_ours;

	/* Learnt from the first rows. */
	enum day_order day_order;
	bool lists_nodes; /* AllocTRES has node=, which comes last or nearly */
};

/*
 * Find the header among the first lines of *text, else go by options->columns.
 * Moves *text to the first row. `name` and `line` are for errors. Release the
 * layout, even on failure.
 */
int layout_find(struct layout *layout, struct span *text, const struct read_options *options,
		const char *name, size_t line, struct error *err);

/* Whether `text` begins with a header that has the columns that a report needs. */
bool layout_is_header(struct span text, struct span likely_delimiter);

/* The line of dashes under a fixed-width header. */
bool layout_is_rule(struct span line);

/* Whether a line has what only rows have, and so is no title and no part of a job's name. */
bool layout_is_rowlike(struct span line);

/* Whether the columns are exactly those that the old monthly script saved. */
bool layout_is_legacy(const struct layout *layout);

/* BIT(field) of each field that has no column. */
unsigned layout_lacks(const struct layout *layout);

static inline bool layout_has(const struct layout *layout, enum role role)
{
	return layout->at[role] != NO_COLUMN;
}

static inline const struct column *layout_column(const struct layout *layout, enum role role)
{
	return &layout->columns.items[layout->at[role]];
}

/* Put the column's name before an error about its cell. Returns -1. */
int layout_blame(const struct layout *layout, enum role role, struct error *err);

/* Empty if there is no such column. */
static inline struct span layout_cell(const struct layout *layout, const struct cells *row,
				      enum role role)
{
	return layout_has(layout, role) ? cells_at(row, layout->at[role])
					: (struct span){ row->text, 0 };
}

void layout_release(struct layout *layout);

#endif
