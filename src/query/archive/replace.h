/* --replace: taking one period out of an entry, and leaving all other time as it is. */
#pragma once

#include "query/archive/edit.h"

/* Ends the capture of a run that was cut, so that an import may make it whole again. */
#define CUT_MARK "-cut"

/* Before the answer is added: all but the runs, which Slurm is yet to be asked for. */
void replace_clear(struct dataset *entry, struct window week, struct window period,
		   const char *cluster);

/*
 * Once it is merged: the time in the period of the runs that were captured before `taken`.
 * Returns the time that was cut from runs that other weeks have too.
 */
struct window replace_cut_runs(struct edit *edit, struct window period, int64_t taken);

/* A cut reaches all of a run's weeks at once, so they must not vouch for it until their turn. */
int replace_uncover(const struct folder *folder, struct window cut, struct window period,
		    struct error *err);
