/* Why one node's GPUs are unused, as far as the node alone tells. */
#pragma once

#include "ledger/causes/site.h"

/* After it has changed. `known` is BIT(cause) of those that the sources tell. */
void host_judge(struct site *site, struct host *host, unsigned known, int64_t now);

/* From `now` on. */
void booking_set(struct booking *booking, int64_t reserved, int64_t used, int64_t now);
