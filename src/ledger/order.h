/* Which rows are shown, and in what order: --sort, --over and --top. */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "ledger/measures/measures.h"

struct ranked {
	struct row *row;
	double value; /* in the measure that --sort names; unknown is the least */
};

/* The caller frees `items`. */
struct order {
	struct ranked *items; /* the rows that are shown */
	size_t count;
	bool has_any_over;
	unsigned ranked_by; /* BIT(number) of the measures that were worked out for every row */
};

/* Mark the rest of the tally's rows as folded. */
struct order order_rows(const struct plan *plan, const struct measuring *measuring,
			struct tally *tally);

bool order_is_over(const struct plan *plan, struct cell cell);
