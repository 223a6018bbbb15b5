/* Warnings about single runs. */
#pragma once

#include "ledger/count/tally.h"

/* Set the first two members, and leave the rest zero. */
struct run_doubts {
	const struct tally *tally;
	struct warnings *warnings;
	const struct run *examples[WARNING_COUNT];
};

/* The earliest run is the example, so that the order of the rows does not show. */
void run_doubts_add(struct run_doubts *doubts, const struct run *run, enum warning_code code,
		    int64_t gpu_seconds, const char *why);
