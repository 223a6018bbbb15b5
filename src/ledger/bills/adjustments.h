/* The rows of the adjustments table, as lines of bills. */
#pragma once

#include "gpuacct/ledger/bills.h"

/* Add those of the bills' own month, and warn of payers that nothing else knows. */
void adjustments_add(struct bills *bills);
