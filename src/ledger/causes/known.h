/* Which causes the sources tell, and for which time. */
#pragma once

#include "ledger/available.h"

/* Refuse capacity that has no nodes. */
int causes_check_capacity(const struct tally *tally, const struct available *available,
			  struct error *err);

/* BIT(cause) of each. `doubts` gets the reason for the others. */
unsigned causes_known(const struct tally *tally, const struct available *available,
		      struct warnings *doubts);

/* The time of which the sources lack some job of the nodes in scope, whatever its partition. */
void causes_find_gaps(const struct tally *tally, const struct available *available,
		      struct gaps *gaps, struct warnings *doubts);
