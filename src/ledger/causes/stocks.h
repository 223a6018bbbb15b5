/*
 * Making the hosts agree with the cluster, so that a type's unused GPUs are always those that it
 * has less those that are held. A host may seem to hold more than it has, since the split of a job
 * is dealt; and the hosts are today's, while the cluster's record is of the time.
 */
#pragma once

#include "ledger/causes/demand.h"

/* After the hosts that changed were judged: set what is cut from each pool from `now` on. */
void stocks_settle(struct site *site, struct demands *demands, unsigned known, int64_t now);
