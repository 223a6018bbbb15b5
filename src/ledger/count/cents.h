/*
 * From exact charges to cents. They are rounded once for each account and month, and then shared
 * by largest remainder: among the values of the first key, and then among their rows. So every
 * breakdown has one total, and a year is the sum of its months.
 */
#pragma once

#include "ledger/count/charges.h"

struct tally;

/* What the values of a first key were given, so that a statement adds up to its row. */
struct allotments {
	MAP(int64_t) cents;
};

/* All zero is nothing charged. */
struct cents {
	MAP(struct portion) of_rows;
	struct map_hints hints;
	VECTOR(struct decimal) quantities; /* by row, if a key shows them */
};

/* Add a charge to the row of a piece. */
int cents_add(struct tally *tally, const struct piece *piece, const struct charge *charge,
	      struct error *err);

/* Set the cost of each row and of the total, and the quantities among the rows' keys. */
int cents_share(struct tally *tally, struct error *err);

void cents_release(struct cents *cents);
