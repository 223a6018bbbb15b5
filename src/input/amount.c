#include "gpuacct/input/amount.h"

#define MOST_WHOLE_DIGITS 12

/* A space, an apostrophe, or a space that does not break. */
static const char *const gaps[] = { " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99", "\xa0" };

/* Take one of `marks` off either end, with any gap beside it. */
static const char *strip(struct span *text, const char *const *marks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!span_skip(text, marks[i]) && !span_skip_end(text, marks[i]))
			continue;
		if (marks != gaps)
			strip(text, gaps, ARRAY_LEN(gaps));
		return marks[i];
	}
	return NULL;
}

static const char *strip_currency(struct span *text)
{
	static const char *const signs[] = { "$", "\xe2\x82\xac", "\xc2\xa3", "\xc2\xa5" };

	return strip(text, signs, ARRAY_LEN(signs));
}

/* The sign may stand inside or outside the currency. Returns whether it is a minus. */
static bool strip_sign(struct span *text, const char **currency)
{
	static const char *const minuses[] = { "-", "\u2212", "\u2013" };
	struct span inner;
	bool is_negative;

	*currency = strip_currency(text);
	inner = *text;
	is_negative = span_skip(&inner, "(") && span_skip_end(&inner, ")");
	if (is_negative)
		*text = span_trim(inner);
	else if (!span_skip(text, "+"))
		is_negative = strip(text, minuses, ARRAY_LEN(minuses)) != NULL;
	if (!*currency)
		*currency = strip_currency(text);
	return is_negative;
}

struct span amount_without_sign(struct span text)
{
	const char *currency;

	strip_sign(&text, &currency);
	return text;
}

static bool strip_percent(struct span *text)
{
	if (!span_skip_end(text, "%"))
		return false;
	strip(text, gaps, ARRAY_LEN(gaps));
	return true;
}

static bool skip_grouping(struct span *text, char decimal_mark)
{
	for (size_t i = 0; i < ARRAY_LEN(gaps); i++)
		if (span_skip(text, gaps[i]))
			return true;
	return span_skip(text, decimal_mark == '.' ? "," : ".");
}

/* Take E-05 off the end, as a spreadsheet writes for a small number. Gives the power of ten. */
static struct decimal strip_exponent(struct span *text)
{
	struct decimal power = decimal_of(1), step = decimal_of(10);
	struct span end = { text->ptr + text->len - LESSER(text->len, 4), LESSER(text->len, 4) };
	int64_t exponent;

	if (!span_skip(&end, "E") && !span_skip(&end, "e"))
		return power;
	if (span_skip(&end, "-"))
		decimal_parse(span_of(".1"), &step);
	else if (!span_skip(&end, "+"))
		return power;
	if (!span_to_number(end, &exponent) || exponent >= MOST_WHOLE_DIGITS)
		return power;
	while (exponent--)
		decimal_multiply(&power, &step);
	text->len -= 4;
	return power;
}

/* Read with `decimal_mark`; the other mark may then only stand between thousands. */
static bool read_digits(struct span text, char decimal_mark, bool may_group, struct decimal *number)
{
	struct span fraction = text, whole = { 0 };
	int64_t value = 0, group;

	span_split(&fraction, decimal_mark, &whole);
	may_group &= whole.len && whole.ptr[0] != '0';
	if (whole.len + fraction.len == 0 ||
	    (whole.len && !span_take_digits(&whole, 1, MOST_WHOLE_DIGITS, &value)))
		return false;
	for (int groups = 1; whole.len; groups++) {
		if (!may_group || (groups == 1 && value > 999) || groups * 3 >= MOST_WHOLE_DIGITS ||
		    !skip_grouping(&whole, decimal_mark) || !span_take_digits(&whole, 3, 3, &group))
			return false;
		value = value * 1000 + group;
	}
	*number = decimal_of((uint64_t)value);
	if (fraction.len) {
		char digits[64] = ".";
		struct decimal part;

		if (fraction.len >= sizeof(digits))
			return false;
		memcpy(digits + 1, fraction.ptr, fraction.len);
		return decimal_parse((struct span){ digits, fraction.len + 1 }, &part) &&
		       decimal_add(number, &part);
	}
	return true;
}

static bool read_with(struct span text, char decimal_mark, struct decimal *number)
{
	struct span digits = text;
	struct decimal power = strip_exponent(&digits);

	/* One digit before the mark keeps it within the limit. */
	if (digits.len < text.len && digits.len > 1 && is_digit(digits.ptr[1]))
		return false;
	return read_digits(digits, decimal_mark, digits.len == text.len, number) &&
	       decimal_multiply(number, &power);
}

void amount_observe(struct span text, struct number_style *style)
{
	const char *currency;
	struct decimal unused;
	bool with_point, with_comma;

	strip_sign(&text, &currency);
	strip_percent(&text);
	with_point = read_with(text, '.', &unused);
	with_comma = read_with(text, ',', &unused);
	style->has_decimal_point |= with_point && !with_comma;
	style->has_decimal_comma |= with_comma && !with_point;
	if (!style->currency)
		style->currency = currency;
}

/* The decimal mark of a number that reads both ways, or 0 if the file leaves it open. */
static char settle_mark(struct span text, const struct number_style *style)
{
	if (style->has_decimal_point != style->has_decimal_comma)
		return style->has_decimal_point ? '.' : ',';
	if (style->has_decimal_point || style->expects_comma || memchr(text.ptr, ',', text.len))
		return '\0';
	return '.';
}

/* `bare` is the digits of `text`, and `expected` what an error says that it is not. */
static int read_bare(struct span text, struct span bare, const char *currency, const char *expected,
		     const struct number_style *style, struct decimal *number, struct error *err)
{
	struct decimal by_comma;
	bool with_point = read_with(bare, '.', number),
	     with_comma = read_with(bare, ',', &by_comma);

	if (!with_point && !with_comma)
		return error_set(err, "\"%.*s\" is not %s", SPAN_SHOWN(text), expected);
	if (currency && currency != style->currency)
		return error_set(err,
				 "\"%.*s\" is not in %s, as other numbers are; use one currency",
				 SPAN_SHOWN(text), style->currency);
	if (with_point && with_comma && memcmp(number, &by_comma, sizeof(by_comma)) != 0) {
		char mark = settle_mark(bare, style);

		if (!mark)
			return error_set(
				err,
				"\"%.*s\" is ambiguous: the mark may be for decimals or for "
				"thousands; add a 0 after decimals, or leave thousands unmarked",
				SPAN_SHOWN(text));
		with_point = mark == '.';
	}
	if (!with_point)
		*number = by_comma;
	return 0;
}

int amount_read_cents(struct span text, const struct number_style *style, int64_t *cents,
		      struct error *err)
{
	const struct decimal hundred = decimal_of(100);
	struct span bare = text;
	const char *currency;
	const bool is_negative = strip_sign(&bare, &currency);
	struct decimal number;
	uint64_t rest;

	if (read_bare(text, bare, currency,
		      "an amount under a million million; write it like 1250.50, or a credit like "
		      "-50",
		      style, &number, err) < 0)
		return -1;
	if (!decimal_multiply(&number, &hundred) || !decimal_split(&number, cents, &rest) || rest)
		return error_set(err, "\"%.*s\" has over two decimals; round it", SPAN_SHOWN(text));
	*cents = is_negative ? -*cents : *cents;
	return 0;
}

int amount_read(struct span text, const struct number_style *style, bool may_be_percent,
		struct decimal *number, struct error *err)
{
	struct span bare = text;
	const char *currency = strip_currency(&bare);
	bool is_percent = may_be_percent && strip_percent(&bare);
	struct decimal hundredth;

	if (read_bare(text, bare, currency,
		      "a number from 0 to a million million; write it like 1250.50", style, number,
		      err) < 0)
		return -1;
	if (is_percent &&
	    !(decimal_parse(span_of(".01"), &hundredth) && decimal_multiply(number, &hundredth)))
		return error_set(err, "\"%.*s\" has too many decimals; round it", SPAN_SHOWN(text));
	return 0;
}

static bool read_whole(struct span text, char decimal_mark, int64_t *number)
{
	struct decimal exact, whole;
	int64_t hundredths;

	if (!read_digits(text, decimal_mark, true, &exact) ||
	    !decimal_hundredths(&exact, 1, &hundredths))
		return false;
	*number = hundredths / 100;
	whole = decimal_of((uint64_t)*number);
	return memcmp(&whole, &exact, sizeof(whole)) == 0;
}

bool amount_read_whole(struct span text, int64_t *number)
{
	int64_t other;

	if (text.len == 0 || !is_digit(text.ptr[0]) || !is_digit(text.ptr[text.len - 1]))
		return false;
	if (!read_whole(text, '.', number))
		return read_whole(text, ',', number);
	/* 43.000 may be 43 or 43000. */
	return !span_contains(text, ".") || !read_whole(text, ',', &other) || other == *number;
}
