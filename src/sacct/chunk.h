/* Reading a stretch of whole records. A reader serves one thread at a time. */
#pragma once

#include "gpuacct/input/split.h"
#include "sacct/row_parse.h"
#include "sacct/row_split.h"

#define RECORD_TOO_LONG "a record over 16 MiB, which is the limit; check that this is sacct's text"
#define DUMP_CUT_SHORT                                                                             \
	"the dump is cut short: it has no whole #end line; restore it, or write it again with -w"

enum chunk_end {
	CHUNK_READ,
	CHUNK_AT_HEADER,   /* `rest` begins with it */
	CHUNK_AT_END_MARK, /* of our dump; `rest` follows it */
	CHUNK_FAILED,
};

/* How often something was met, and the first time. */
struct occurrences {
	int64_t count;
	size_t line;
	char example[240];
};

/* Lines are counted from 0, since a chunk does not know where it stands in its file. */
struct chunk_result {
	enum chunk_end end;
	struct span rest;
	size_t lines; /* before `rest`, or before the one that failed */
	int64_t rows, rows_promised;
	struct occurrences skipped, zone_mismatches;
	struct error error;
};

struct chunk_reader {
	struct chunk_result result;
	struct buffer notes; /* of our dump, each ending in LF; the caller empties it */
	struct row_parser rows;

	struct row_splitter splitter;
	line_splitter *split; /* NULL if the header allows no short cut */
	struct cells line;
	const char *after_row; /* the end of the last record, if that was a good row */
};

void chunk_reader_init(struct chunk_reader *reader, const struct row_plan *plan,
		       struct run_set *set);

/* Add the runs of `text` to the set, and fill in `result`. The text comes from input.h. */
void chunk_read(struct chunk_reader *reader, struct span text);

void chunk_reader_release(struct chunk_reader *reader);
