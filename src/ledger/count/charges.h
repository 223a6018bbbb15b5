/*
 * What a piece pays: a quantity times a rate, for each rate of its price. No floating point touches
 * a charge. A quotient that does not end is rounded up in its 54th decimal, and cents are told by
 * the first 18, so a sum of thirds still reaches its half cent.
 */
#pragma once

#include "ledger/count/prices.h"

#define COST_TOO_LARGE "the cost is too large to add up; use a larger unit of money"

/* Both figures are times 3600, since time is in seconds. */
struct line {
	uint32_t name; /* in `texts`: the rate, the unit and the unit in words, with NUL between */
	struct decimal quantity, amount;
};

struct charge {
	const struct line *line;
	uint64_t times;
};

/* Set `prices` and `texts`, and leave the rest zero. */
struct charges {
	struct prices prices;
	struct intern *texts;
	VECTOR(struct charge) result; /* of the last piece. Its GPU time stands on the first */
	MAP(struct tariff) tariffs;
	struct map_hints hints;
	VECTOR(struct line) lines;
	struct line shortfall;
};

/* A run that holds no GPU is shared evenly by `nodes` pieces. */
int charges_find(struct charges *charges, const struct piece *piece, uint32_t nodes,
		 struct error *err);
void charges_release(struct charges *charges);
