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

/* NULL unless --sort names a key's column. */
const struct key *order_sorted_key(const struct plan *plan);

/* As people count: Mon before Fri, gpu9 before gpu10, and unknown last. */
int order_by_key(const struct key *key, const struct cell *a, const struct cell *b);

bool order_is_over(const struct plan *plan, struct cell cell);
