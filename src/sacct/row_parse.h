/* A row's cells into a run. */
#ifndef GPUACCT_SACCT_ROW_PARSE_H
#define GPUACCT_SACCT_ROW_PARSE_H

#include "sacct/timing.h"

/* What is the same for every row under one header. */
struct row_plan {
	const struct sacct_header *header;
	const struct read_options *options;
	unsigned fields; /* BIT(field) of the text to keep */
	const struct zone *zone;
	int64_t captured; /* when a live sacct was asked, or 0 */
};

/* What rows have shown besides their runs. */
struct row_findings {
	struct window window; /* from the first Start to the last End; reversed if none started */
	bool tracks_gpus;
	struct ambiguities ambiguities;
};

/* A table that only saves time starts afresh at this size: its texts are not recurring. */
#define MOST_REMEMBERED 65536

/* Raw text and the number that it was given, so that each text is checked and decoded once. */
struct memo {
	struct intern texts;
	VECTOR(uint32_t) numbers;
};

struct row_parser {
	struct row_plan plan;
	struct run_set *set;
	struct row_findings findings;
	/* Of the last row: why another zone would fit it better, and whether it became a run. */
	const char *zone_mismatch;
	bool was_kept;

	struct timing_reader timing;
	unsigned labels, all_labels; /* BIT(field): those to keep, and those that have columns */
	struct memo label_memo, gres_memo;
	struct buffer key, scratch;
	uint64_t last_job;
};

void row_parser_init(struct row_parser *reader, const struct row_plan *plan, struct run_set *set);

/* Add the row's run to the set, if it has one that matters. A row that fails adds no run. */
int row_parse(struct row_parser *reader, const struct cells *row, struct error *err);

/* For a last row with no line end: an error if there is a sign that more was to come. */
int row_check_whole(const struct row_parser *reader, const struct cells *row, struct error *err);

/* Add a line break and `more` to the job name of the run that was added last. */
void row_extend_name(struct row_parser *reader, struct span more);

void row_parser_release(struct row_parser *reader);

#endif
