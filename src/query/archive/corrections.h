/*
 * Runs that changed in one week, on their way into the others that they touch. They are written
 * down before any entry is, and reports read them too, so an edit is seen whole or not at all.
 */
#pragma once

#include "query/archive/folder.h"

/* Write down these runs, for the weeks of a window. Empties `runs`. */
int corrections_add(const struct folder *folder, struct dataset *runs, struct window window,
		    struct error *err);

/* Take any that are written down into the entries. */
int corrections_finish(const struct folder *folder, struct error *err);

/* Add any to a report's data. */
int corrections_read(const struct folder *folder, struct dataset *data, struct error *err);
