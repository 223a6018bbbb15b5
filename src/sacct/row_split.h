/*
 * Text into records, in any dialect and however it is broken.
 *
 * A line that is a whole row by itself is never taken for part of another: a
 * damaged row must not swallow the next. So text can be cut before any such
 * line, and the pieces read apart.
 */
#pragma once

#include "sacct/header.h"

enum split_kind {
	SPLIT_ROW,     /* `cells` has one for each column */
	SPLIT_NOTHING, /* an empty row, a harmless complaint, or the same header again */
	SPLIT_NOTE,    /* `text` begins with # */
	SPLIT_TAIL,    /* `text` may be more lines of the free text that ended the row before */
	SPLIT_HEADER,  /* of other columns or of another dump, or the start of JSON */
	SPLIT_BAD,
};

/* Set `layout`; the rest starts as zero. */
struct row_splitter {
	const struct sacct_header *header;
	struct cells cells;
	struct span text;
	bool ran_out; /* more text might have changed the answer */

	struct cells trial, outer;
	const char *hopeless_until; /* no broken row is completed before here */
};

/* Call this before the first record of each text. */
static inline void row_split_begin(struct row_splitter *splitter)
{
	splitter->hopeless_until = NULL;
}

/* Take a record off *rest, which is not empty. Sets *err for SPLIT_BAD and SPLIT_TAIL. */
enum split_kind row_split_take(struct row_splitter *splitter, struct span *rest, struct error *err);

/*
 * The length of a start of `text` that can be read without what follows, or 0.
 * With `must`, even if the rest might still add lines to a job's name.
 */
size_t row_split_find_cut(struct row_splitter *splitter, struct span text, bool must);

void row_split_release(struct row_splitter *splitter);
