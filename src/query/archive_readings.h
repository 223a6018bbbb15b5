/* Saving the readings of --busy-from in one cluster's entries, before their source forgets them. */
#pragma once

#include "query/store.h"

/* All zero to begin with. */
struct readings_progress {
	int64_t saved_until; /* earlier runs have all before this */
	bool has_failed;     /* so the source is not asked again in this run */
};

void archive_readings_begin(struct readings_progress *progress, const struct store *store);

/*
 * Add a week's readings to its entry, if `is_forced` or if earlier runs may not have them all.
 * Returns whether the entry gained any. A failure is given to the query's `notice`.
 */
bool archive_readings_add(struct readings_progress *progress, struct store *store,
			  const struct period *week, struct dataset *entry, bool is_forced);

/* Note for the next run how far this one came. `is_whole` if it saved all weeks up to now. */
int archive_readings_end(struct readings_progress *progress, const struct store *store,
			 bool is_whole, struct error *err);
