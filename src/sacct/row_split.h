/*
 * Text into records, in any dialect and however it is broken.
 *
 * A line that is a whole row by itself is never taken for part of another: a
 * damaged row must not swallow the next. So text can be cut before any such
 * line, and the pieces read apart.
 */
#ifndef GPUACCT_SACCT_ROW_SPLIT_H
#define GPUACCT_SACCT_ROW_SPLIT_H

#include "sacct/header.h"

enum record_kind {
	RECORD_ROW,	/* `cells` has one for each column */
	RECORD_NOTHING, /* an empty row, or the same header again */
	RECORD_NOTE,	/* `text` begins with # */
	RECORD_TAIL,	/* `text` may be more lines of the free text that ended the row before */
	RECORD_HEADER,	/* of another layout, or of another dump */
	RECORD_BAD,
};

/* Set `layout`; the rest starts as zero. */
struct record_reader {
	const struct layout *layout;
	struct cells cells;
	struct span text;
	bool ran_out; /* more text might have changed the answer */

	struct cells trial, outer;
	const char *hopeless_until; /* no broken row is completed before here */
};

/* Call this before the first record of each text. */
static inline void record_begin(struct record_reader *reader)
{
	reader->hopeless_until = NULL;
}

/* Take a record off *rest, which is not empty. Sets *err for RECORD_BAD and RECORD_TAIL. */
enum record_kind record_take(struct record_reader *reader, struct span *rest, struct error *err);

/*
 * The length of a start of `text` that can be read without what follows, or 0.
 * With `must`, even if the rest might still add lines to a job's name.
 */
size_t record_find_cut(struct record_reader *reader, struct span text, bool must);

void record_release(struct record_reader *reader);

#endif
