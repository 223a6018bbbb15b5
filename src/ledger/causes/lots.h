/*
 * Adding up time. What is cut from a pool is shared by its lots in that state, second by second, at
 * a cost that does not grow with their number.
 */
#pragma once

#include "ledger/causes/site.h"

/* From `now` on. */
void lot_set(struct site *site, struct lot *lot, const int64_t gpus[STATE_COUNT], int64_t now);
void pool_take_next_cuts(struct pool *pool, int64_t now);

/* End a slot of time: fill each lot's `seconds`, and begin again. */
void lots_close(struct site *site, int64_t now);
