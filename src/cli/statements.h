/* What there is to deliver: with --each a statement for each name, and otherwise the one report. */
#pragma once

#include "cli/request.h"

struct statement {
	const char *name; /* NULL for a plain report */
	/* A plain report may be huge, so it is rendered only as it is written. Else NULL. */
	const struct report *unrendered;
	struct buffer rendered;
	struct intern recipients;
	bool lacks_address;
	struct buffer message; /* empty if there is nothing to mail */
};

/* Set the first five, and leave the rest zero. */
struct delivery {
	const struct report_request *request;
	struct render_options options;
	struct warnings warnings; /* in full, for standard error. The statements add theirs */
	bool needs_text, needs_messages;

	VECTOR(struct statement) statements;
};

/* Nothing is written or sent. Release the batch, even on failure. */
int statements_make(struct delivery *batch, struct error *err);
void statements_release(struct delivery *batch);
