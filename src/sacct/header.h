/* How the rows under one header are laid out. */
#pragma once

#include "gpuacct/input/cells.h"
#include "gpuacct/input/dates.h"
#include "gpuacct/sacct/reader.h"
#include "sacct/cell_types.h"

enum dialect {
	DIALECT_SACCT,	/* joined by a delimiter, with nothing escaped */
	DIALECT_QUOTED, /* CSV, with any separator */
	DIALECT_FIXED,
};

struct header_column {
	const struct sacct_column *kind; /* NULL if it is not known */
	enum cell_type type;
	enum field field;   /* FIELD_NONE too where another column serves better */
	size_t from, width; /* in bytes, for fixed width */
};

struct sacct_header {
	enum dialect dialect;
	struct buffer delimiter;
	/* A spreadsheet took each line for one cell, or cut it at commas, and saved with this. */
	char wrapper;
	VECTOR(struct header_column) columns;
	size_t padding;		/* blank cells after the last column: 1 for sacct -p */
	size_t at[FIELD_COUNT]; /* the column for each role, or NO_COLUMN */
	size_t first_free;	/* the first column of free text, or NO_COLUMN */
	struct buffer line;	/* the line itself; empty for --columns */
	bool is_ours;
	bool has_raw_ids; /* JobIDRaw stands in for JobID */
	bool is_saved;	  /* in a file, where cat may have put JSON after the rows */

	/* Learnt from the first rows. */
	enum day_order day_order;
	bool lists_nodes;     /* AllocTRES has node=, which comes last or nearly */
	bool has_decimal_ids; /* the first row is no step, and yet has an id like 7.0 */
};

/*
 * Find the header among the first lines of *text, else go by options->columns.
 * Moves *text to the first row. `name` and `line` are for errors. Release the
 * header, even on failure.
 */
int header_find(struct sacct_header *header, struct span *text, const struct read_options *options,
		const char *name, size_t line, struct error *err);

/* Whether `text` begins with a header that has the columns that a report needs. */
bool starts_with_header(struct span text, const char *likely_delimiter);

/* The line of dashes under a fixed-width header. */
bool line_is_rule(struct span line);

/* Whether a line has what only rows have, and so is no title and no part of a job's name. */
bool line_is_rowlike(struct span line);

/*
 * For a delimiter that no user can know: let a name in any inner column hold line breaks. Slurm
 * records whatever account a user with no association asks for.
 */
void header_allow_any_text(struct sacct_header *header);

/* Whether the columns are exactly those that the old monthly script saved. */
bool header_is_legacy(const struct sacct_header *header);

/* Whether it has a column that a dump would not keep. */
bool header_has_more(const struct sacct_header *header);

/* BIT(field) of each field that has a column. */
unsigned header_columns(const struct sacct_header *header);

/* Those, and the fields that another column stands in for. */
unsigned header_fields(const struct sacct_header *header);

/* Whether the job ids went through a spreadsheet or a data frame. */
static inline bool header_has_numeric_ids(const struct sacct_header *header)
{
	return header->dialect == DIALECT_QUOTED || header->has_decimal_ids;
}

static inline bool header_has(const struct sacct_header *header, enum field field)
{
	return header->at[field] != NO_COLUMN;
}

static inline const struct header_column *header_column(const struct sacct_header *header,
							enum field field)
{
	return &header->columns.items[header->at[field]];
}

/* Put the column's name before an error about its cell. Returns -1. */
int header_prefix_column(const struct sacct_header *header, enum field field, struct error *err);

/* Empty if there is no such column. */
static inline struct span header_cell(const struct sacct_header *header, const struct cells *row,
				      enum field field)
{
	return header_has(header, field) ? cells_at(row, header->at[field])
					 : (struct span){ row->text, 0 };
}

void header_release(struct sacct_header *header);
