/* A report's rows as aligned text. */
#pragma once

#include "gpuacct/render/format.h"

/* Indented by two, with headings and totals unless options->no_header. */
renderer table_add_aligned;

/* How many of the rows to show. */
size_t table_rows_shown(const struct report *report, const struct render_options *options);

/* The columns of the terminal. */
size_t table_terminal_width(const struct render_options *options);

/* Cut what `text` has after its first `start` bytes to a width, with a mark of that. */
void table_cut(struct buffer *text, size_t start, size_t width, bool is_utf8);
