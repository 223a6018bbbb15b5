/* Exact decimal numbers for money, from 0 to 10^36, with up to 54 decimals. */
#pragma once

#include "gpuacct/base/buffer.h"

enum {
	DECIMAL_FRACTION_LIMBS = 6,
	DECIMAL_LIMBS = DECIMAL_FRACTION_LIMBS + 4
};

/* All zero is 0. Each limb is nine digits, the least significant first. */
struct decimal {
	uint32_t limbs[DECIMAL_LIMBS];
};

/* Digits with at most one point. False for anything else, and for too many digits. */
bool decimal_parse(struct span text, struct decimal *number);
struct decimal decimal_of(uint64_t whole);

/* These return false if the exact result does not fit. */
bool decimal_add(struct decimal *sum, const struct decimal *more);
bool decimal_multiply(struct decimal *product, const struct decimal *factor);

/* The number divided by `divisor`, in hundredths, rounded half up. */
bool decimal_hundredths(const struct decimal *number, uint32_t divisor, int64_t *hundredths);

/* Add it with as many decimals as it has, and at least two. */
void decimal_format(const struct decimal *number, struct buffer *out);

/* `amount` times `part` over `whole`, rounded down. None is negative, nor `part` over `whole`. */
static inline int64_t pro_rata(int64_t amount, int64_t part, int64_t whole)
{
	if (part == 0 || part == whole)
		return part ? amount : 0;
	return (int64_t)(__extension__(__int128) amount * part / whole);
}
