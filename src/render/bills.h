/*
 * The bills of --show due, line by line. A statement has its own at the top, and any other report
 * has them all under its rows, so each format calls from both places. No other report gets
 * anything.
 */
#pragma once

#include "gpuacct/render/format.h"
#include "gpuacct/render/json_writer.h"
#include "render/markup.h"

/* Whether the report is one payer's, and leads with what that one owes. */
static inline bool bills_is_statement(const struct report *report)
{
	return report->statement.key && report->bills.due.kind == CELL_MONEY;
}

/* The words under the figure that is due. */
void bills_add_meaning(struct buffer *out, const struct report *report);

void bills_add_text(const struct report *report, const struct render_options *options,
		    bool is_at_top, struct buffer *out);
void bills_add_html(struct markup *markup, const struct report *report, bool is_at_top);
void bills_put_json(struct json_writer *writer, const struct report *report);
