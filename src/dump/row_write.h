/* A run as a row of a dump. A text is encoded once, however many rows have it. */
#pragma once

#include "gpuacct/base/zone.h"
#include "gpuacct/model/run.h"

/* The strings of an intern table, by their numbers. */
struct encoded_texts {
	struct span *texts;
	size_t longest;
};

struct day_text {
	int64_t day;
	char text[sizeof("2025-03-01T") - 1];
};

struct row_writer {
	const struct run_set *set;
	const struct zone *zone;
	VECTOR(struct sacct_column) columns;
	struct encoded_texts labels[LABEL_COUNT], names, allocations;
	struct intern changed; /* the texts that differ once they are encoded */
	size_t longest_row;
	struct day_text days[16]; /* rows are near in time, so their dates recur */
	struct buffer job;
};

void row_writer_init(struct row_writer *writer, const struct run_set *set, const struct zone *zone);
void row_write(struct row_writer *writer, const struct run *run, struct buffer *out);
void row_writer_release(struct row_writer *writer);
