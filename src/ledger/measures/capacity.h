/* A row's part of the capacity, for the measures that set it against that. */
#pragma once

#include "ledger/available.h"

struct row_capacity {
	struct report_capacity capacity;
	struct extent extent;
	const struct key *unsplit; /* the capacity cannot be told by this key */
};

/* The state that capacity_measure prepares. */
struct row_times;

/* What the extent of a step's rows has for its times, if the step is counted. */
const struct windows *row_times_at(const struct row_times *times, const struct step *step);

struct row_capacity capacity_of_row(const struct row_times *times, const struct row *row);
