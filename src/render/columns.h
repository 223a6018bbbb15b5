/* A report's columns as people read them, on a terminal or a page. */
#pragma once

#include "gpuacct/ledger/report.h"

/* The column at a place among a topic's; or the number of columns, if there is none. */
size_t column_at(const struct report *report, enum column_topic topic, size_t place);

/* Its cell in a row or the totals. Unknown if there is none. */
struct cell column_cell(const struct report *report, const struct cell *cells,
			enum column_topic topic, size_t place);

/* The heading, with the unit where the cells do not show it. */
void column_add_heading(struct buffer *out, const struct column *column);

/* Whether that unit is GPU-hours, which the heading alone does not say. */
bool column_needs_gpu_hours(const struct column *column);

/* Whether it holds names, which stand on the left. Numbers stand on the right. */
bool column_is_text(const struct report *report, size_t column);

/* Whether it tells what a row is. */
bool column_names_row(const struct report *report, size_t column);

/* The cost, and what is left of a budget: what the reader of a bill or a balance came for. */
static inline bool column_is_bottom_line(const struct column *column)
{
	return column->topic == TOPIC_COST ? column->is_figure
					   : column->topic == TOPIC_BUDGET && column->is_chief;
}

/* For each column, whether a reader learns nothing from it. The caller frees the array. */
bool *columns_saying_nothing(const struct report *report);

/* Add a date, an instant or a period as people write it. False if the cell is none of them. */
bool column_add_date(struct buffer *out, const struct report *report, const struct column *column,
		     struct cell cell);

static inline int64_t row_seconds(const struct report *report, const struct cell *cells)
{
	return cells[report->key_count + COLUMN_GPU_SECONDS].integer;
}

/* `part` of `whole` as 0 to `steps`. Anything above nothing is at least one step. */
size_t bar_length(double part, double whole, size_t steps);
