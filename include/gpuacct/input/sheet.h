/*
 * Small tables that people keep in a spreadsheet or type by hand. Load the
 * text, open it as a sheet, then take its rows. dates.h reads their dates.
 */
#pragma once

#include "gpuacct/base/choice.h"
#include "gpuacct/input/cells.h"

/*
 * Add a whole file, or "-", as input.h delivers it, but with every no-break space
 * a plain one. Over 64 MiB, or a NUL, is an error.
 */
int sheet_load_text(const char *path, struct buffer *text, struct error *err);

struct sheet {
	const char *name;
	char separator;
	size_t line;	     /* where the row last taken begins; at first, the header */
	size_t width;	     /* the header's cells, less blank ones at its end */
	struct cells header; /* cells_at() gives them untrimmed */
	struct cells row;

	struct span rest;
	size_t next_line;
};

/*
 * Find the header: of the first lines, the one with the most of `columns` when
 * cut at a comma, semicolon, tab or |. What is above it is a title. `text` and
 * `name` must outlast the sheet. Release it, even on failure.
 */
int sheet_open(struct sheet *sheet, struct span text, const char *name, choice_list *columns,
	       struct error *err);

/* Whether a heading is `name`, whatever its case, spaces, hyphens and underscores. */
bool sheet_heading_is(struct span heading, const char *name);

/* Which of `columns` heads the cells at `index`, or -1. */
int sheet_column(const struct sheet *sheet, size_t index, choice_list *columns);

/* Whether the cells at `index` are for people only. */
bool sheet_column_is_remarks(const struct sheet *sheet, size_t index);

/* Whether a cell is the label of a row that adds up the others. */
bool sheet_says_total(struct span cell);

/*
 * Take the next row that is not empty, a "# comment" or the header again. Returns
 * 1, 0 at the end, or -1 for an open quote or a cell beyond the header's last.
 */
int sheet_next(struct sheet *sheet, struct error *err);

/* Trimmed; empty past the end of a short row. It lasts until the next row is taken. */
struct span sheet_cell(const struct sheet *sheet, size_t index);

void sheet_release(struct sheet *sheet);
