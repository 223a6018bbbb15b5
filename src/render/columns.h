/* A report's columns as people read them, on a terminal or a page. */
#pragma once

#include "gpuacct/ledger/report.h"

#define NO_COLUMN SIZE_MAX

/* For column_is_among(). */
#define DATE_KEYS "day week month quarter year"
#define TIME_KEYS "hour weekday " DATE_KEYS

/* By its name in CSV, or NO_COLUMN. */
size_t column_named(const struct report *report, const char *name);

/* Whether a column has one of `names`, which have spaces between them. */
bool column_is_among(const struct column *column, const char *names);

/* A cell of a row or of the totals. It is unknown if there is no such column. */
struct cell column_cell(const struct report *report, const struct cell *cells, const char *name);

/* The heading, with the unit where the cells do not show it. */
void column_add_heading(struct buffer *out, const struct column *column);

/* Whether it holds names, which stand on the left. Numbers stand on the right. */
bool column_is_text(const struct report *report, size_t column);

/* Whether it tells what a row is: a key, but of a run only its job and name. */
bool column_names_row(const struct report *report, size_t column);

/* For each column, whether a reader learns nothing from it. The caller frees the array. */
bool *columns_saying_nothing(const struct report *report);

/* Add a date, or a run's start or end, as people write it. False if the cell is neither. */
bool column_add_date(struct buffer *out, const struct report *report, size_t column,
		     struct cell cell);

static inline int64_t row_seconds(const struct report *report, const struct cell *cells)
{
	return cells[report->key_count + COLUMN_GPU_SECONDS].integer;
}

/* Whether this is the row into which --top or --over folded the rest. */
bool row_is_others(const struct report *report, const struct cell *cells);

/* `part` of `whole` as 0 to `steps`. Anything above nothing is at least one step. */
size_t bar_length(double part, double whole, size_t steps);
