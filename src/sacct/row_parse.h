/* A row's cells into a run. */
#pragma once

#include "gpuacct/base/map.h"
#include "sacct/job_cell.h"
#include "sacct/row_times.h"

/* What is the same for every row under one header. */
struct row_plan {
	const struct sacct_header *header;
	const struct read_options *options;
	unsigned fields; /* BIT(field) of the text to keep */
	const struct zone *zone;
	int64_t captured; /* when a live sacct was asked, or 0 */
	int64_t taken;	  /* the capture time of rows that have no column for it, or 0 */
};

/* A table that only saves time starts afresh at this size: its texts are not recurring. */
#define MOST_REMEMBERED 65536

/* Raw text and the number that it was given, so that each text is checked and decoded once. */
typedef MAP(uint32_t) memo;

struct row_parser {
	struct row_plan plan;
	struct run_set *set;
	struct row_findings findings;
	struct typed_row
		row;   /* the last one; reused, since clearing it would take a tenth of the time */
	bool was_kept; /* it became a run */

	struct time_parser times;
	unsigned labels, all_labels, columns; /* BIT(field): those to keep, to be had, and read */
	memo label_memo, gres_memo;
	struct buffer key, scratch;
	struct last_job last_job;
};

void row_parser_init(struct row_parser *parser, const struct row_plan *plan, struct run_set *set);

/* Add the row's run to the set, if it has one that matters. A row that fails adds no run. */
int row_parse(struct row_parser *parser, const struct cells *cells, struct error *err);

/* For a last row with no line end: whether there is a sign that more was to come. */
bool row_is_cut_short(const struct row_parser *parser, const struct cells *row);

/* Add a line break and `more` to the job name of the run that was added last. */
void row_extend_name(struct row_parser *parser, struct span more);

void row_parser_release(struct row_parser *parser);
