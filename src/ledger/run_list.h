/*
 * --by run with no further measure. Each run is then one row, and there may be millions, so a row
 * is only its run and its GPU time until its cells are wanted.
 */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "ledger/count/tally.h"

/* If a list suits the plan, set report->run_list, and have the request add its pieces there. */
void run_list_begin(const struct plan *plan, struct tally_request *request, struct report *report);

/* Give the report its rows. It keeps the list only under plan->takes_rows_in_turn. */
void run_list_finish(const struct plan *plan, const struct tally *tally, struct report *report);

void run_list_release(struct report *report);
