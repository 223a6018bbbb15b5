/* Saving the readings of --busy-from in one cluster's entries, before their source forgets them. */
#pragma once

#include "query/archive/folder.h"
#include "query/archive/lock.h"

/*
 * For the weeks of a window that need them, or that earlier runs may not have all of. `is_whole`
 * if the archive has all weeks up to the window's end, so that the next run may begin there.
 */
void archive_readings_save(struct archive *archive, const struct folder *folder,
			   struct window window, bool is_whole);

/* After all clusters: say what is amiss with the source. */
void archive_readings_tell(const struct archive *archive);
