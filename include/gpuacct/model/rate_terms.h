/* What a rate buys: the columns per, round and minimum of the rates. */
#pragma once

#include "gpuacct/base/decimal.h"

#define MOST_UNITS 8
#define MOST_RATES_IN_A_PRICE 32

#define GPU_RESOURCE "gres/gpu"

/* So much of one resource, such as 8 cpu. */
struct rate_unit {
	const char *resource; /* as AllocTRES names it */
	uint64_t size;	      /* as tres_amount() gives it */
	const char *spelt;    /* as it was typed */
	const char *noun;     /* for people */
};

struct rate_terms {
	struct rate_unit units[MOST_UNITS]; /* of which the first of the greatest decides */
	size_t unit_count;
	bool rounds_up;
	bool has_minimum;
	int64_t minimum_s;
	struct decimal minimum; /* if that is an amount */
};

/* Those of a row that leaves all three blank. */
extern const struct rate_terms terms_per_gpu;

/* An order that does not depend on where rows stand in the file. */
int terms_compare(const struct rate_terms *a, const struct rate_terms *b);

/* Whether they have the same units, in any order. */
bool terms_are_per_same(const struct rate_terms *a, const struct rate_terms *b);

bool terms_mention_gpus(const struct rate_terms *terms);
