#include "support/unit.h"

#include <stdio.h>

#include "gpuacct/input/amount.h"

static void amounts_are_read_as_their_file_spells_them(void **state)
{
	static const struct {
		const char *text, *neighbour;
		bool has_semicolons;
		const char *want;
	} cases[] = {
		{ "2", "", false, "2.00" },
		{ ".5", "", false, "0.50" },
		{ "2,50", "", true, "2.50" },
		{ "0,125", "", true, "0.125" },
		{ "1.125", "", false, "1.125" },
		{ "1.125", "", true, NULL },
		{ "1.125", "0.5", true, "1.125" },
		{ "1.125", "0,5", true, "1125.00" },
		{ "1,125", "", false, NULL },
		{ "1,125", "0.5", false, "1125.00" },
		{ "1,125", "0,5", true, "1.125" },
		{ "1,234,567.8", "", false, "1234567.80" },
		{ "1.234,5 \xe2\x82\xac", "", true, "1234.50" },
		{ "1\xc2\xa0"
		  "234,5",
		  "", true, "1234.50" },
		{ "$3", "", false, "3.00" },
		{ "12,5 %", "", true, "0.125" },
		{ "1,2,3", "", false, NULL },
		{ "1,250E+03", "", true, "1250.00" },
		{ "5e-05", "", false, "0.00005" },
		{ "10E+11", "", false, NULL },
		{ "1e3", "", false, NULL },
		{ "-1", "", false, NULL },
		{ ".", "", false, NULL },
		{ "1000000000000", "", false, NULL },
	};
	struct buffer got = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct number_style style = { .expects_comma = cases[i].has_semicolons };
		struct decimal number;
		struct error err;
		int result;

		amount_observe(span_of(cases[i].text), &style);
		amount_observe(span_of(cases[i].neighbour), &style);
		result = amount_read(span_of(cases[i].text), &style, true, &number, &err);
		buffer_reset(&got);
		if (result == 0)
			decimal_format(&number, &got);
		expect(cases[i].want ? span_is(buffer_span(&got), cases[i].want) : result < 0,
		       "%s beside %s: got %s", cases[i].text, cases[i].neighbour,
		       buffer_string(&got));
	}
	buffer_release(&got);
}

static struct decimal thousandths(uint32_t count)
{
	struct decimal number;
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu32 ".%03" PRIu32, count / 1000, count % 1000);
	expect(decimal_parse(span_of(text), &number), "%s was refused", text);
	return number;
}

/* The numbers are small enough for plain integers to be exact too. */
static void charges_agree_with_integer_arithmetic(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		/* Round numbers, half of the time, so that ties occur. */
		uint32_t step = i % 2 ? 1 : 250, rate = random_below(&seed, 99999) / step * step;
		uint32_t factor = random_below(&seed, 3000) / step * step;
		uint64_t seconds = random_below(&seed, i % 2 ? 100000000 : 1000);
		struct decimal charge = thousandths(rate), more = thousandths(factor),
			       time = decimal_of(seconds);
		const uint64_t per_cent = UINT64_C(3600) * 10000;
		int64_t got = -1;

		assert_true(decimal_multiply(&charge, &more) && decimal_multiply(&charge, &time) &&
			    decimal_hundredths(&charge, 3600, &got));
		assert_int_equal(got, (seconds * rate * factor + per_cent / 2) / per_cent);
	}
}

static void sums_and_quotients_agree_with_integer_arithmetic(void **state)
{
	uint64_t seed = 2;

	(void)state;
	for (int i = 0; i < 20000; i++) {
		const uint32_t each = random_below(&seed, 99999),
			       divisor = 1 + random_below(&seed, 99);
		const uint64_t times =
			(uint64_t)random_below(&seed, 1000000) * random_below(&seed, 1000000);
		const uint32_t less = random_below(&seed, 99999);
		const uint64_t want = each * times > less ? each * times - less : 0;
		struct decimal part = thousandths(each), sum = { 0 }, taken = thousandths(less);
		int64_t whole;
		uint64_t rest;

		decimal_divide(&part, divisor, ROUND_UP);
		assert_true(decimal_add_times(&sum, &part, times * divisor));
		decimal_take_off(&sum, &taken);
		assert_true(decimal_split(&sum, &whole, &rest));
		assert_int_equal(whole, want / 1000);
		assert_int_equal(rest, want % 1000 * (DECIMAL_HALF / 500));
	}
}

static void a_product_that_does_not_fit_is_refused(void **state)
{
	static const struct {
		uint64_t times;
		bool fits;
	} cases[] = { { 999999, true },
		      { 1000000, false },
		      { 1000000000, false },
		      { UINT64_C(1000000000000000000), false } };
	struct decimal large;

	(void)state;
	assert_true(decimal_parse(span_of("1000000000000000000000000000000"), &large));
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(decimal_add_times(&(struct decimal){ 0 }, &large, cases[i].times),
				 cases[i].fits);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_are_read_as_their_file_spells_them),
		cmocka_unit_test(charges_agree_with_integer_arithmetic),
		cmocka_unit_test(sums_and_quotients_agree_with_integer_arithmetic),
		cmocka_unit_test(a_product_that_does_not_fit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
