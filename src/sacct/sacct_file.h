/* One file or pipe of sacct's text, section by section. */
#pragma once

#include "sacct/ambiguity.h"
#include "sacct/section.h"

/* One of our dumps, as it was found. */
struct found_dump {
	struct buffer notes;
	size_t notes_line;
	struct source rows; /* what its rows and columns show */
};

/* Open `input` and set `options`; the rest starts as zero. */
struct sacct_file {
	struct input input;
	const struct read_options *options;
	int64_t captured, taken; /* of a live sacct, as in its source; or 0 */

	size_t lines, sections; /* read so far */
	bool needs_zone;	/* reading stopped before rows that may have local times */

	/* What is yet to go into a dataset. Ambiguities number their runs as the set did. */
	VECTOR(struct found_dump) dumps;
	bool has_foreign_rows;
	struct source foreign;
	struct ambiguities ambiguities;
};

/* Add runs to `set`, up to the end; or with no `zone`, up to a section that is not ours. */
int sacct_file_read(struct sacct_file *file, const struct zone *zone, size_t threads,
		    struct run_set *set, struct error *err);

/* Move the sources and notes that were found into `data`. */
int sacct_file_hand_over(struct sacct_file *file, struct dataset *data, struct error *err);

void sacct_file_release(struct sacct_file *file);
