/* The rows under one header. Files that were joined with cat have several such sections. */
#pragma once

#include "gpuacct/input/input.h"
#include "sacct/ambiguity.h"
#include "sacct/row_parse.h"

/* The caller sets the first group; the rest starts as zero. */
struct section {
	struct input *input;
	struct row_plan plan;
	size_t threads;
	struct run_set *set;
	struct ambiguities *ambiguities;
	struct source *source; /* gains the rows' window, flags and warnings */
	size_t line;	       /* the number of the next one */

	struct buffer notes; /* of our dump; the caller releases it */
	uint32_t latest;
	bool has_steps, has_others; /* among its rows */
};

/* Fill in what the header learns from the rows ahead, without taking them. */
int section_preview(struct input *input, struct sacct_header *header, struct error *err);

/* Read up to the next header, past the end mark of our dump, or to the end of the input. */
int section_read(struct section *section, struct error *err);

/* Widen the source's window by what some of its rows showed. */
void section_add_findings(struct section *section, const struct row_findings *findings);
