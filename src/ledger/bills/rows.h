/* How a report's rows follow the bills of its month. */
#pragma once

#include "gpuacct/ledger/bills.h"
#include "ledger/count/tally.h"

/* Before counting. */
void bill_rows_request(const struct bills *bills, struct tally_request *request);

/* Afterwards: add the payers that have no use, and give each the cost that was billed. */
void bill_rows_add(const struct bills *bills, struct tally *tally);
