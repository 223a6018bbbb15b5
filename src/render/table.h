/* A report's rows as a table for people. */
#pragma once

#include "gpuacct/render/format.h"

/* Aligned text, indented by two, with headings and totals unless options->no_header. */
renderer table_add_aligned;

/* The heading, which says so if seconds are shown as hours. */
void table_add_heading(struct buffer *out, const struct column *column);

/* Whether a column holds names, which stand on the left. Numbers stand on the right. */
bool table_column_is_text(const struct report *report, size_t column);

/* The GPU-seconds of one row, and the most of any row: what the bars show. */
int64_t table_row_seconds(const struct report *report, size_t row);
int64_t table_most_seconds(const struct report *report);

/* `part` of `whole` as 0 to `steps`. Anything above nothing is at least one step. */
size_t table_bar_length(int64_t part, int64_t whole, size_t steps);
