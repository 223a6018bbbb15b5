/* When each node was down, and why. */
#pragma once

#include "ledger/available.h"

/* Fill report->outages, if the capacity is split by node. */
void outages_list(const struct available *available, const struct tally *tally,
		  struct report *report);
