/* What Slurm's commands print about things that no user names. */
#pragma once

#include "gpuacct/base/period.h"

#define MOST_REPLY_COLUMNS 16

/* The table that -P prints: a header, then rows, with | between the cells. */
struct reply {
	struct span rest;
	size_t width;
	struct span headings[MOST_REPLY_COLUMNS], cells[MOST_REPLY_COLUMNS];
};

/* The header is the first line that has `heading`. */
int reply_open(struct reply *reply, struct span text, const char *heading, struct error *err);

/* Returns 1, 0 at the end, or -1 for a row that does not fit the header. */
int reply_next(struct reply *reply, struct error *err);

/* The row's cell under a heading; empty if there is no such column. */
struct span reply_cell(const struct reply *reply, const char *heading);

/* Seconds since 1970 or a local time. "Unknown" gives INT64_MAX. */
int reply_time(const struct reply *reply, const char *heading, const struct zone *zone,
	       int64_t *instant, struct error *err);

/* The last value of "NAME = VALUE" in what `show config` prints; NULL `ptr` if there is none. */
struct span config_value(struct span config, const char *name);

/* Whether a comma-separated value has a word, in any case. */
bool config_lists(struct span value, const char *word);
