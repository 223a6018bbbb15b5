/* Local times from the hour that the clocks repeat, settled by rows that know better. */
#pragma once

#include "sacct/typed_row.h"

/* Empty `from` into `ambiguities`, for runs that now stand `offset` places later. */
void ambiguities_move(struct ambiguities *ambiguities, struct ambiguities *from, size_t offset);

/* Take the other instant wherever a row of the same job, with epoch times, has that one. */
void ambiguities_settle(const struct ambiguities *ambiguities, struct run_set *set);
