/* Runs that have no End in Slurm's records, though they are over. */
#pragma once

#include "gpuacct/model/dataset.h"

/* What the controller said of an unfinished run, to fill in. */
struct controller_word *runaways_word_for(struct dataset *data, const struct run *run);

/* The same, but NULL if it was never asked. */
const struct controller_word *runaways_word_of(const struct dataset *data, const struct run *run);

/* Whether a run is unfinished, and was unknown to the controller when that was last asked. */
bool runaway_is_forgotten(const struct dataset *data, const struct run *run);

/* Whether a run that started was seen over a day past its time limit. */
bool runaway_is_overdue(const struct run_set *set, const struct run *run, int64_t now);

/* Where a run, or a wait, ends once runaways are cut. */
uint32_t runaway_end(const struct dataset *data, const struct run *run);

/* The time that the cut took from a run or a wait, which sreport still counts. */
struct window runaway_time_cut(const struct dataset *data, const struct run *run);

/* Cut them all. Do this once the runs are merged, so that a late End wins. */
void runaways_cut(struct dataset *data);
