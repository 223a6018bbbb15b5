/* The rule that makes each run count once, however many rows show it and in any order. */
#pragma once

#include "gpuacct/model/dataset.h"

/* The capture of a row that was imported without one. Any other is later. */
#define IMPORTED_CAPTURE "1"

/* How the id begins that such a row is given if it has none. */
#define MADE_UP_ID "row-"

/*
 * Turn rows into runs: give rows with no cluster the one that the others name,
 * drop rows that others supersede, and set each run's `begin`. An open row
 * lasts until `now`. Fails if rows with no cluster meet several clusters.
 */
int merge_runs(struct run_set *set, int64_t now, struct error *err);

/* The same, with the rules that need to know the sources. */
int merge_dataset(struct dataset *data, int64_t now, struct error *err);
