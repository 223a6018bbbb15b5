/* Splitting lines, CSV rows, sheets and spelt dates. */
#include "support/unit.h"

#include "gpuacct/input/dates.h"
#include "gpuacct/input/input.h"
#include "gpuacct/input/sheet.h"
#include "gpuacct/input/split.h"

enum {
	LONGEST_LINE = 300,
	MOST_CELLS = 90
};

static void check_splitter(const char *limit, const char *line, size_t len)
{
	uint32_t edges[MOST_CELLS + SPLIT_SPARE_EDGES];
	struct cells plain = { 0 };
	size_t count;

	setenv("GPUACCT_SIMD", limit, 1);
	count = split_choose()(line, '|', edges, MOST_CELLS);
	cells_split(&plain, (struct span){ line, len }, span_of("|"));
	assert_int_equal(count, cells_count(&plain) > MOST_CELLS ? 0 : cells_count(&plain));
	if (count)
		assert_memory_equal(edges, plain.edges.items, (count + 1) * sizeof(*edges));
	cells_release(&plain);
}

static void every_splitter_agrees_with_a_byte_loop(void **state)
{
	/* The last three differ from | or LF in one bit, which would fool careless arithmetic. */
	static const char others[] = "a\xfc\x8a}";
	char line[LONGEST_LINE + 1 + INPUT_PADDING];
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 3000; round++) {
		uint32_t len = random_below(&seed, LONGEST_LINE),
			 rarity = 1 + random_below(&seed, 12);

		for (size_t i = 0; i < sizeof(line); i++) {
			line[i] = others[random_below(&seed, sizeof(others))];
			if (random_below(&seed, rarity) == 0)
				line[i] = i > len && i % 2 ? '\n' : '|';
		}
		line[len] = '\n';
		check_splitter("none", line, len);
		check_splitter("", line, len);
	}
}

static const char *column_at(size_t index)
{
	static const char *const names[] = { "gpu_type", "rate" };

	return index < ARRAY_LEN(names) ? names[index] : NULL;
}

static void sheets_give_rows_or_say_why_not(void **state)
{
	static const struct {
		const char *why, *text, *want;
	} cases[] = {
		{ "plain", "gpu_type,rate\na100,2\n", "2[a100][2]" },
		{ "title and sep=", "sep=;\nOur rate\nGPU type;Rate\na100;2,5\n", "4[a100][2,5]" },
		{ "quotes", "gpu_type\trate\r\n\"a\n\"\"b\"\t 1 \r\nc\r\n", "2[a\n\"b][1]4[c][]" },
		{ "no rows", "gpu_type|rate\n|\n\n# note\ngpu_type|rate\nx|1", "6[x][1]" },
		{ "padding", "gpu_type,rate,,\nx,1,,,\n", "2[x][1]" },
		{ "decimal comma", "gpu_type,rate\nx,2,5\n", "t:2: 3 cells under a header of 2" },
		{ "open quote", "gpu_type,rate\n\"x,1\ny,2\n", "t:2: a quote is never closed" },
		{ "no header", "x,1\n", "t: no line is a header" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct buffer got = { 0 };
		struct sheet sheet;
		struct error err;
		int result = sheet_open(&sheet, span_of(cases[i].text), "t", column_at, &err);

		while (result >= 0 && (result = sheet_next(&sheet, &err)) > 0)
			buffer_printf(&got, "%zu[%.*s][%.*s]", sheet.line,
				      SPAN_SHOWN(sheet_cell(&sheet, 0)),
				      SPAN_SHOWN(sheet_cell(&sheet, 1)));
		if (result < 0)
			expect(span_starts(span_of(err.text), cases[i].want), "%s: %s",
			       cases[i].why, err.text);
		else
			expect(span_is(buffer_span(&got), cases[i].want), "%s: %s", cases[i].why,
			       buffer_string(&got));
		sheet_release(&sheet);
		buffer_release(&got);
	}
}

static void dates_are_read_in_any_spelling(void **state)
{
	const int64_t tenth = 1741564800; /* 2025-03-10 */
	const struct {
		const char *text;
		enum day_order order;
		int64_t want; /* 0 if it is refused */
	} cases[] = {
		{ "2025-03-10", MONTH_FIRST, tenth },
		{ "2025/3/10 1:02", DAY_FIRST, tenth + 3720 },
		{ "10.03.25", MONTH_FIRST, tenth },
		{ "10/03/2025", DAY_FIRST, tenth },
		{ "3/10/2025 12:00:01 AM", MONTH_FIRST, tenth + 1 },
		{ "3/10/2025 12:00:01\xe2\x80\xafPM", MONTH_FIRST, tenth + 43201 },
		{ "10 March 2025", DAY_ORDER_UNKNOWN, tenth },
		{ "Mar 10, 2025", DAY_ORDER_UNKNOWN, tenth },
		{ "13/03/2025", DAY_ORDER_UNKNOWN, tenth + 3 * DAY_S },
		{ "03/03/2025", DAY_ORDER_UNKNOWN, tenth - 7 * DAY_S },
		{ "2025-03-10T00:00:00-05:30", DAY_ORDER_UNKNOWN, tenth + 19800 },
		{ "10/03/2025", DAY_ORDER_UNKNOWN, 0 },
		{ "13/03/2025", MONTH_FIRST, 0 },
		{ "25-03-10", DAY_FIRST, 0 },
		{ "2025-02-29", DAY_FIRST, 0 },
		{ "2025-03-10 13:00 PM", DAY_FIRST, 0 },
		{ "2025-03-10T00:00:60", DAY_FIRST, 0 },
		{ "2025-03-10 later", DAY_FIRST, 0 },
		{ "", DAY_FIRST, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct spelt_time time;
		struct error err;
		int64_t got = date_read(span_of(cases[i].text), cases[i].order, &time, &err) < 0
				      ? 0
				      : time.wall - time.offset_s;

		expect(got == cases[i].want, "%s: got %" PRId64, cases[i].text, got);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_splitter_agrees_with_a_byte_loop),
		cmocka_unit_test(sheets_give_rows_or_say_why_not),
		cmocka_unit_test(dates_are_read_in_any_spelling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
