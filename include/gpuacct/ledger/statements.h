/*
 * --each: one report for each row of the whole report, which build_report() makes by that key
 * alone. A statement is added up from a dataset that has its own runs, so all of them together take
 * about as long as one report, and it has nothing of anyone else's.
 */
#pragma once

#include "gpuacct/ledger/plan.h"

struct statement_maker;

/* All four must outlast it, and its statements. NULL on failure. */
struct statement_maker *statement_maker_new(const struct dataset *data,
					    const struct question *question,
					    const struct plan *plan, const struct report *whole,
					    struct error *err);

/*
 * Any thread may build a statement. `has_none_over` says that --over passes it by. Release the
 * report, even on failure.
 */
int statement_build(const struct statement_maker *maker, size_t row, struct report *report,
		    struct error *err);

void statement_maker_free(struct statement_maker *maker);
