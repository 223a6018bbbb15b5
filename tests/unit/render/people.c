/* Dates and sums as people write them. */
#include "render/cell.h"
#include "render/dates.h"
#include "render/groups.h"
#include "support/sample_report.h"

static void a_window_takes_the_fewest_words(void **state)
{
	static const struct {
		const char *since, *until;
		unsigned style;
		const char *want;
	} cases[] = {
		{ "2025-01-01", "2026-01-01", 0, "2025" },
		{ "2023-01-01", "2026-01-01", 0, "2023 to 2025" },
		{ "2025-03-01", "2025-04-01", DATE_WEEKDAY, "March 2025" },
		{ "2025-01-01", "2025-04-01", DATE_BRIEF, "Jan to Mar 2025" },
		{ "2024-07-01", "2025-07-01", 0, "July 2024 to June 2025" },
		{ "2025-03-30", "2025-03-31", 0, "30 March 2025" },
		{ "2025-03-30", "2025-03-31", DATE_BRIEF | DATE_WEEKDAY, "Sun 30 Mar 2025" },
		{ "2025-03-03", "2025-03-10", DATE_WEEKDAY, "3 to 9 March 2025" },
		{ "2025-02-24", "2025-03-03", 0, "24 February to 2 March 2025" },
		{ "2024-12-30", "2025-01-06", 0, "30 December 2024 to 5 January 2025" },
		{ "2025-03-03T08:00", "2025-03-17T08:00", 0,
		  "3 March 08:00 to 17 March 2025 08:00" },
		{ "2025-03-01", "2025-03-17T09:12:05", 0, "1 March to 17 March 2025 09:12:05" },
		{ "2025-03-03", "2025-03-03T14:00:05", DATE_BRIEF, "3 Mar 2025 00:00 to 14:00" },
		{ "2024-12-31T23:00", "2025-01-01", DATE_BRIEF,
		  "31 Dec 2024 23:00 to 1 Jan 2025 00:00" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct sample sample;

		sample_start(&sample, "Europe/Madrid", 0);
		sample_set_period(&sample, cases[i].since, cases[i].until);
		date_add_window(&sample.out, &sample.zone, sample.report.period.window,
				cases[i].style);
		assert_string_equal(buffer_string(&sample.out), cases[i].want);
		sample_release(&sample);
	}
}

static void a_sign_precedes_a_sum_and_a_code_follows_it(void **state)
{
	static const struct {
		int64_t hundredths;
		const char *currency, *want;
	} cases[] = {
		{ 125000, "€", "€1,250.00" },	{ -350, "$", "-$3.50" }, { 5, "CA$", "CA$0.05" },
		{ -1200, "CHF", "-12.00 CHF" }, { 1200, NULL, "12.00" }, { 1200, "円", "12.00 円" },
	};
	struct buffer out = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		buffer_reset(&out);
		cell_add_money(&out, sample_money(cases[i].hundredths), cases[i].currency);
		assert_string_equal(buffer_string(&out), cases[i].want);
	}
	buffer_release(&out);
}

static void only_what_says_that_it_adds_up_is_subtotalled(void **state)
{
	struct column columns[2 + STANDARD_COLUMN_COUNT + 3] = { 0 };
	struct cell rows[2][ARRAY_LEN(columns)] = { 0 };
	const size_t count = 2 + STANDARD_COLUMN_COUNT, hours = count + 1, money = count + 2;
	const struct report report = {
		.columns = { .items = columns, .count = ARRAY_LEN(columns) },
		.key_count = 2,
		.row_count = ARRAY_LEN(rows),
		.cells = (struct cell *)rows,
	};
	struct groups groups = { 0 };

	(void)state;
	columns[count] = (struct column){ .unit = UNIT_COUNT, .adds_up = true };
	columns[hours] = (struct column){ .unit = UNIT_HOURS, .adds_up = true };
	columns[money] = (struct column){ .unit = UNIT_MONEY };
	for (size_t row = 0; row < ARRAY_LEN(rows); row++) {
		rows[row][0] = cell_text("physics");
		rows[row][count] = cell_integer(3);
		rows[row][hours] = cell_real(1.25);
		rows[row][money] = sample_money(100);
	}
	groups_make(&groups, &report);
	assert_int_equal(groups.all.count, 1);
	assert_int_equal(groups.all.items->sums[count].integer, 6);
	assert_true(groups.all.items->sums[hours].real == 2.5);
	assert_int_equal(groups.all.items->sums[money].kind, CELL_UNKNOWN);
	groups_release(&groups);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_window_takes_the_fewest_words),
		cmocka_unit_test(a_sign_precedes_a_sum_and_a_code_follows_it),
		cmocka_unit_test(only_what_says_that_it_adds_up_is_subtotalled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
