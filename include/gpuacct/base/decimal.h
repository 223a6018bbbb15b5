/* Exact decimal numbers for money, from 0 to 10^36, with up to 54 decimals. */
#pragma once

#include "gpuacct/base/buffer.h"

enum {
	DECIMAL_FRACTION_LIMBS = 6,
	DECIMAL_LIMBS = DECIMAL_FRACTION_LIMBS + 4
};

__extension__ typedef unsigned __int128 wide_number;

/* All zero is 0. Each limb is nine digits, the least significant first. */
struct decimal {
	uint32_t limbs[DECIMAL_LIMBS];
};

/* Digits with at most one point. False for anything else, and for too many digits. */
bool decimal_parse(struct span text, struct decimal *number);
struct decimal decimal_of(uint64_t whole);

/* These return false if the exact result does not fit. */
bool decimal_add(struct decimal *sum, const struct decimal *more);
bool decimal_add_times(struct decimal *sum, const struct decimal *more, uint64_t times);
bool decimal_multiply(struct decimal *product, const struct decimal *factor);

/* To the last decimal. The divisor is not 0. */
enum decimal_rounding {
	ROUND_DOWN,
	ROUND_UP
};
void decimal_divide(struct decimal *quotient, uint64_t divisor, enum decimal_rounding rounding);

/* What it has more than `less`; 0 if that is the greater. */
void decimal_take_off(struct decimal *number, const struct decimal *less);

/* Its whole part, and its first 18 decimals as a number. False from 10^18. */
#define DECIMAL_HALF UINT64_C(500000000000000000)
bool decimal_split(const struct decimal *number, int64_t *whole, uint64_t *rest);

/* As a real, once it is cut after 18 decimals. */
double decimal_real(const struct decimal *number);

/* The number divided by `divisor`, in hundredths, rounded half up. */
bool decimal_hundredths(const struct decimal *number, uint32_t divisor, int64_t *hundredths);

/* Add it with as many decimals as it has, but at least `least`, and cut after `most`. */
void decimal_format_places(const struct decimal *number, size_t least, size_t most,
			   struct buffer *out);

static inline void decimal_format(const struct decimal *number, struct buffer *out)
{
	decimal_format_places(number, 2, SIZE_MAX, out);
}

/* `amount` times `part` over `whole`, rounded down. None is negative, nor `part` over `whole`. */
static inline int64_t pro_rata(int64_t amount, int64_t part, int64_t whole)
{
	if (part == 0 || part == whole)
		return part ? amount : 0;
	return (int64_t)((wide_number)amount * (uint64_t)part / (uint64_t)whole);
}
