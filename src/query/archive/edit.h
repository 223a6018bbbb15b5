/* Changing one entry, so that each run stays the same in all the weeks that it touches. */
#pragma once

#include "query/archive/folder.h"

struct edit {
	struct folder *folder;
	struct period week;
	enum entry_state state;
	struct dataset data;	 /* to change: the entry, with its neighbours' runs that touch it */
	struct capacity earlier; /* of the entry before */

	/* As it was. */
	struct intern digests;
	struct run_set long_runs;
	struct run_set neighbours; /* their copies, also of runs that were once longer */
};

/* Fails for an entry that is closed; a damaged one is named. Release the edit either way. */
int edit_open(struct edit *edit, struct folder *folder, int64_t instant, struct error *err);

/* Merge what was added. Call this before edit_save(). */
int edit_merge(struct edit *edit, struct error *err);

/* Write the entry, and its changed runs to the other weeks. A damaged one is always set aside. */
int edit_save(struct edit *edit, bool keeps_old, struct error *err);

void edit_release(struct edit *edit);
