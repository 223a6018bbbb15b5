/* What pieces cost. No floating point touches a charge. */
#pragma once

#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"
#include "ledger/count/piece.h"

struct price {
	struct decimal per_hour;
	const char *text;
	int64_t gpu_seconds; /* that are yet to be charged */
};

/* Set the first four members, and leave the rest zero. */
struct prices {
	const struct rules *rates;
	const struct run_set *set;
	const struct zone *zone;
	struct intern *texts;
	MAP(struct price) list;	  /* by their text */
	MAP(uint32_t) cases;	  /* by all that a rule can see of a piece */
	VECTOR(size_t) uncharged; /* the places in `list` that have GPU-seconds */
};

/* Set piece->price. GPU time with no rate, or with two, is an error. */
int prices_find(struct prices *prices, struct piece *piece, struct error *err);

/* Only for a piece that has one. */
static inline struct price *prices_of(const struct prices *prices, const struct piece *piece)
{
	return &prices->list.items[piece->price - 1];
}

/* Put a piece on the bill. */
void prices_add(struct prices *prices, const struct piece *piece);

/* Close the bill, in hundredths. False if it is too large. */
bool prices_charge(struct prices *prices, int64_t *hundredths);

void prices_release(struct prices *prices);
