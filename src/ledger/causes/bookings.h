/* Putting a cluster's reservations on its timeline, and listing what they held. */
#pragma once

#include "ledger/causes/timeline.h"
#include "ledger/count/tally.h"

/* All zero is none. The rows of one reservation are one item. */
struct reservation_uses {
	MAP(struct reservation_use) all; /* by cluster, id and name */
};

/* `cluster` is NULL for those of any. */
int bookings_add(struct timeline *timeline, const struct tally *tally, const char *cluster,
		 struct reservation_uses *uses, struct error *err);

/* End a slot of time, and unless `uses` is NULL add it to them. */
void bookings_close(struct site *site, struct reservation_uses *uses, int64_t now);
