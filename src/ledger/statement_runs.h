/*
 * Which runs may be in which statement. One whose account moves, or has budgets above it, may be in
 * several.
 */
#pragma once

#include "gpuacct/ledger/plan.h"

struct numbers {
	uint32_t *items;
	size_t count, room;
};

/*
 * For each row of the whole report, the places of its runs, in order. The caller frees each and the
 * list.
 */
struct numbers *statement_runs_find(const struct dataset *data, const struct plan *plan,
				    const struct report *whole);

/* A dataset with just those runs, and their labels. All else is shared with `data`. */
void statement_view_make(struct dataset *view, const struct dataset *data,
			 const struct numbers *places);
void statement_view_release(struct dataset *view);
