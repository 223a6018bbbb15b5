#include "gpuacct/base/decimal.h"

#include <inttypes.h>

#include "gpuacct/base/macros.h"

#define LIMB_DIGITS ((size_t)9)
#define LIMB_BASE UINT64_C(1000000000)
#define FRACTION_DIGITS (DECIMAL_FRACTION_LIMBS * LIMB_DIGITS)

static bool put_digit(struct decimal *number, size_t place, char digit)
{
	uint32_t value = (uint32_t)(digit - '0');

	if (!is_digit(digit) || place >= DECIMAL_LIMBS * LIMB_DIGITS)
		return false;
	for (size_t i = 0; i < place % LIMB_DIGITS; i++)
		value *= 10;
	number->limbs[place / LIMB_DIGITS] += value;
	return true;
}

bool decimal_parse(struct span text, struct decimal *number)
{
	struct span whole = { 0 }, fraction = text;

	*number = (struct decimal){ 0 };
	span_split(&fraction, '.', &whole);
	if (whole.len + fraction.len == 0 || fraction.len > FRACTION_DIGITS)
		return false;
	for (size_t i = 0; i < whole.len; i++)
		if (!put_digit(number, FRACTION_DIGITS + whole.len - 1 - i, whole.ptr[i]))
			return false;
	for (size_t i = 0; i < fraction.len; i++)
		if (!put_digit(number, FRACTION_DIGITS - 1 - i, fraction.ptr[i]))
			return false;
	return true;
}

struct decimal decimal_of(uint64_t whole)
{
	struct decimal number = { 0 };

	for (size_t i = DECIMAL_FRACTION_LIMBS; whole; i++, whole /= LIMB_BASE)
		number.limbs[i] = (uint32_t)(whole % LIMB_BASE);
	return number;
}

bool decimal_add_times(struct decimal *sum, const struct decimal *more, uint64_t times)
{
	uint64_t lost = 0;
	size_t first = 0;

	while (first < DECIMAL_LIMBS && !more->limbs[first])
		first++;
	for (size_t shift = 0; times; shift++, times /= LIMB_BASE) {
		uint64_t carry = 0;

		for (size_t i = first + shift; i < DECIMAL_LIMBS; i++, carry /= LIMB_BASE) {
			carry += sum->limbs[i] + more->limbs[i - shift] * (times % LIMB_BASE);
			sum->limbs[i] = (uint32_t)(carry % LIMB_BASE);
		}
		lost |= carry | (shift ? more->limbs[DECIMAL_LIMBS - shift] : 0);
	}
	return lost == 0;
}

bool decimal_add(struct decimal *sum, const struct decimal *more)
{
	return decimal_add_times(sum, more, 1);
}

bool decimal_multiply(struct decimal *product, const struct decimal *factor)
{
	uint32_t wide[2 * DECIMAL_LIMBS] = { 0 };

	for (size_t i = 0; i < DECIMAL_LIMBS; i++) {
		uint64_t carry = 0;

		for (size_t j = 0; j < DECIMAL_LIMBS && product->limbs[i];
		     j++, carry /= LIMB_BASE) {
			carry += wide[i + j] + (uint64_t)product->limbs[i] * factor->limbs[j];
			wide[i + j] = (uint32_t)(carry % LIMB_BASE);
		}
		wide[i + DECIMAL_LIMBS] = (uint32_t)carry;
	}
	for (size_t i = 0; i < ARRAY_LEN(wide); i++)
		if (wide[i] &&
		    (i < DECIMAL_FRACTION_LIMBS || i >= DECIMAL_FRACTION_LIMBS + DECIMAL_LIMBS))
			return false;
	memcpy(product->limbs, &wide[DECIMAL_FRACTION_LIMBS], sizeof(product->limbs));
	return true;
}

void decimal_divide(struct decimal *quotient, uint64_t divisor, enum decimal_rounding rounding)
{
	static const struct decimal least = { { 1 } };
	wide_number rest = 0;

	for (size_t i = DECIMAL_LIMBS; i-- > 0; rest %= divisor) {
		rest = rest * LIMB_BASE + quotient->limbs[i];
		quotient->limbs[i] = (uint32_t)(rest / divisor);
	}
	if (rest && rounding == ROUND_UP)
		decimal_add(quotient, &least);
}

void decimal_take_off(struct decimal *number, const struct decimal *less)
{
	uint64_t carry = 1;

	for (size_t i = 0; i < DECIMAL_LIMBS; i++, carry /= LIMB_BASE) {
		carry += LIMB_BASE - 1 + number->limbs[i] - less->limbs[i];
		number->limbs[i] = (uint32_t)(carry % LIMB_BASE);
	}
	if (!carry)
		*number = (struct decimal){ 0 };
}

bool decimal_split(const struct decimal *number, int64_t *whole, uint64_t *rest)
{
	const uint32_t *ones = &number->limbs[DECIMAL_FRACTION_LIMBS];

	*whole = (int64_t)(ones[1] * LIMB_BASE + ones[0]);
	*rest = ones[-1] * LIMB_BASE + ones[-2];
	return !ones[2] && !ones[3];
}

double decimal_real(const struct decimal *number)
{
	const uint32_t *ones = &number->limbs[DECIMAL_FRACTION_LIMBS];
	wide_number whole = 0;

	for (size_t i = DECIMAL_LIMBS; i-- > DECIMAL_FRACTION_LIMBS;)
		whole = whole * LIMB_BASE + number->limbs[i];
	return (double)whole + (double)(ones[-1] * LIMB_BASE + ones[-2]) / 1e18;
}

bool decimal_hundredths(const struct decimal *number, uint32_t divisor, int64_t *hundredths)
{
	struct decimal scaled = decimal_of(100);
	uint64_t rest;

	if (!decimal_multiply(&scaled, number))
		return false;
	decimal_divide(&scaled, divisor, ROUND_DOWN);
	if (!decimal_split(&scaled, hundredths, &rest))
		return false;
	*hundredths += rest >= DECIMAL_HALF;
	return true;
}

void decimal_format_places(const struct decimal *number, size_t least, size_t most,
			   struct buffer *out)
{
	size_t top = DECIMAL_LIMBS - 1, point;

	while (top > DECIMAL_FRACTION_LIMBS && number->limbs[top] == 0)
		top--;
	buffer_printf(out, "%" PRIu32, number->limbs[top]);
	while (top-- > 0)
		buffer_printf(out, "%s%09" PRIu32, top == DECIMAL_FRACTION_LIMBS - 1 ? "." : "",
			      number->limbs[top]);
	point = out->len - FRACTION_DIGITS;
	buffer_set_length(out, point + LESSER(most, FRACTION_DIGITS));
	while (out->len > point + least && out->data[out->len - 1] == '0')
		buffer_set_length(out, out->len - 1);
}
