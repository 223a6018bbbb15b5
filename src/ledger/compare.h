/* --compare: the earlier period of the same dataset, counted by the same keys. */
#pragma once

#include "ledger/ground.h"

/* The caller releases the tally. */
struct comparison {
	struct tally tally;
	struct warnings warnings;
};

/* Fill report->previous. If its figures are known, `own` gets a row for all that had use then. */
int compare_count(struct comparison *earlier, const struct ground *ground, const struct plan *plan,
		  struct tally *own, struct report *report, struct error *err);

/* Add the earlier period's warnings to a report's own. */
void compare_warn(const struct comparison *earlier, struct warnings *warnings);
