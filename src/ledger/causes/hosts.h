/* Why one node's GPUs are unused, as far as the node alone tells. */
#pragma once

#include "ledger/causes/site.h"

/* sacct rounds a job's memory, and the last of a node's is too little for any job. */
#define FULL_MEMORY_PERCENT 99

static inline bool host_is_full(const struct host *host)
{
	return (host->cpus && host->cpus_held >= host->cpus) ||
	       (host->memory && host->memory_held > host->memory / 100 * FULL_MEMORY_PERCENT);
}

/* After it has changed. `known` is BIT(cause) of those that the sources tell. */
void host_judge(struct site *site, struct host *host, unsigned known, int64_t now);

/* From `now` on. */
void booking_set(struct booking *booking, int64_t reserved, int64_t used, int64_t now);
