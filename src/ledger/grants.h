/*
 * A grant is spent by all use since its first day, whatever the period and the filters. So that is
 * counted apart, by the same key and prices, with its own doubts about that longer time.
 */
#pragma once

#include "ledger/ground.h"

/* All zero is no use. */
struct grants {
	struct tally tally;
	struct ground ground;
	struct conditions conditions;
	struct intern shown; /* the addresses of the grants that have a row, or may get one */
	struct warnings warnings;
};

/* `own` gets a row for each name that has spent the blank row's grant. Release after failure too.
 */
int grants_count(struct grants *grants, const struct plan *plan, struct tally *own,
		 struct error *err);

/* Add those of its warnings that a report does not have. */
void grants_warn(const struct grants *grants, struct warnings *warnings);

void grants_release(struct grants *grants);
