/* Which rates and factors of the table hold for a piece. */
#pragma once

#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"
#include "ledger/count/piece.h"

struct price {
	const struct rule *first, *last; /* its rates */
	struct decimal factor;		 /* all that match, multiplied */
	const struct rule *blamed;	 /* the last of those, for an error */
};

/* Set the first three members, and leave the rest zero. */
struct prices {
	const struct rules *rates;
	const struct run_set *set;
	const struct zone *zone;
	MAP(struct price) list; /* by their bytes */
	MAP(uint32_t) cases;	/* by all that a rule can see of a piece */
	struct map_hints hints;
	VECTOR(const struct rule *) matching;
};

/*
 * Set *price to its place in `list`, from 1, or to 0 if the piece is not charged. GPU time with no
 * rate, and two prices that tie, are errors.
 */
int prices_find(struct prices *prices, const struct piece *piece, uint32_t *price,
		struct error *err);

int prices_refuse_digits(const struct prices *prices, const struct price *price, struct error *err);

/* Add to an error which run it concerns. */
int prices_name_run(const struct prices *prices, const struct piece *piece, struct error *err);

void prices_release(struct prices *prices);
