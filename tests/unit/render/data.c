/* Cells, and the formats that programs read. */
#include <jansson.h>
#include <math.h>

#include "gpuacct/base/text.h"
#include "gpuacct/render/json_writer.h"
#include "render/cell.h"
#include "render/field.h"
#include "support/sample_report.h"

static const struct render_options usual = { 0 };

static void numbers_keep_their_digits(void **state)
{
	const struct {
		struct cell cell;
		enum column_unit unit;
		const char *plain, *grouped;
	} cases[] = {
		{ { 0 }, UNIT_PERCENT, "", "n/a" },
		{ cell_integer(999), UNIT_COUNT, "999", "999" },
		{ cell_integer(1234567), UNIT_COUNT, "1234567", "1,234,567" },
		{ cell_integer(1234567), UNIT_KEY, "1234567", "1234567" },
		{ cell_integer(90061), UNIT_DURATION, "90061", "1-01:01:01" },
		{ cell_integer(3601800), UNIT_SECONDS, "3601800", "1,000.50" },
		{ cell_real(12.5), UNIT_PERCENT, "12.50", "12.50%" },
		{ sample_money(-5), UNIT_MONEY, "-0.05", "-0.05" },
		{ sample_money(-12345678), UNIT_MONEY, "-123456.78", "-123,456.78" },
		{ sample_money(INT64_MAX), UNIT_MONEY, "92233720368547758.07",
		  "92,233,720,368,547,758.07" },
	};
	struct buffer plain = { 0 }, grouped = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		cell_add_plain(&plain, cases[i].cell);
		cell_add_grouped(&grouped, cases[i].cell, cases[i].unit);
		assert_string_equal(buffer_string(&plain), cases[i].plain);
		assert_string_equal(buffer_string(&grouped), cases[i].grouped);
		buffer_release(&plain);
		buffer_release(&grouped);
	}
}

static void fields_stay_text_on_one_line(void **state)
{
	static const struct {
		const char *text, *csv, *tsv;
	} cases[] = {
		{ "", "", "" },
		{ "josé b", "josé b", "josé b" },
		{ "a,b", "\"a,b\"", "a,b" },
		{ "a;=1", "\"a;=1\"", "a;=1" },
		{ " a", "\" a\"", " a" },
		{ "a\"b", "\"a\"\"b\"", "a\"b" },
		{ "\"=1\"", "\"\"\"=1\"\"\"", "\\x22=1\"" },
		{ "=SUM(1,2)", "\"'=SUM(1,2)\"", "'=SUM(1,2)" },
		{ "+1", "'+1", "'+1" },
		{ "-1", "'-1", "'-1" },
		{ "@a", "'@a", "'@a" },
		{ "＝1", "'＝1", "'＝1" },
		{ "a-b=c", "a-b=c", "a-b=c" },
		{ "\t=1\r\n", "\\x09=1\\x0d\\x0a", "\\x09=1\\x0d\\x0a" },
		{ "\033[2J\xff", "\\x1b[2J\\xff", "\\x1b[2J\\xff" },
	};
	struct buffer csv = { 0 }, tsv = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		field_add_csv(&csv, cases[i].text);
		field_add_tsv(&tsv, cases[i].text);
		assert_string_equal(buffer_string(&csv), cases[i].csv);
		assert_string_equal(buffer_string(&tsv), cases[i].tsv);
		buffer_release(&csv);
		buffer_release(&tsv);
	}
}

/* Two users with further measures: one known for the first only, and one with no total. */
static void start_with_measures(struct sample *sample)
{
	struct cell *more;

	sample_start(sample, "Europe/Madrid", 4 * HOUR_S);
	sample_add_column(sample,
			  (struct column){ "used_percent", "Used", "use", UNIT_PERCENT,
					   .topic = TOPIC_CAPACITY, .is_figure = true },
			  sample->report.used_percent);
	sample_add_column(sample, (struct column){ "left", "Left", "rest", .unit = UNIT_MONEY },
			  sample_money(-250));
	sample_add_column(sample, (struct column){ "odd", "Odd", "other", .unit = UNIT_COUNT },
			  (struct cell){ 0 });
	more = sample_add_row(sample, "alice", 3 * HOUR_S);
	more[0] = cell_real(50);
	more[1] = sample_money(-250);
	sample_add_row(sample, "-bob", HOUR_S);
}

static void csv_guards_text_but_not_numbers(void **state)
{
	struct sample sample;

	(void)state;
	start_with_measures(&sample);
	assert_string_equal(sample_render(&sample, render_csv, usual),
			    "user,gpu_seconds,gpu_hours,share_percent,runs,used_percent,left,odd\n"
			    "alice,10800,3.00,75.00,1,50.00,-2.50,\n"
			    "'-bob,3600,1.00,25.00,1,,,\n");
	assert_string_equal(
		sample_render(&sample, render_tsv, (struct render_options){ .no_header = true }),
		"alice\t10800\t3.00\t75.00\t1\t50.00\t-2.50\t\n"
		"'-bob\t3600\t1.00\t25.00\t1\t\t\t\n");
	sample_release(&sample);
}

static json_t *parse(const char *text)
{
	json_error_t error;
	json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);

	expect(value, "%s in:\n%s", error.text, text);
	return value;
}

/* `want` has ' for ", to be readable. */
static void expect_member(const char *text, const char *key, const char *want)
{
	char *quoted = memory_copy_string(want);
	json_t *file = parse(text), *wanted;

	for (char *at = quoted; (at = strchr(at, '\'')) != NULL;)
		*at = '"';
	wanted = parse(quoted);
	expect(json_equal(json_object_get(file, key), wanted), "%s is not %s in:\n%s", key, quoted,
	       text);
	json_decref(file);
	json_decref(wanted);
	free(quoted);
}

static void json_follows_the_schema(void **state)
{
	struct sample sample;
	const char *text;

	(void)state;
	start_with_measures(&sample);
	text = sample_render(&sample, render_json, usual);
	expect_text(text, "\"schema\": 1,");
	expect_member(text, "period",
		      "{'label': '2025-02', 'since': '2025-02-01T00:00:00+01:00',"
		      " 'until': '2025-03-01T00:00:00+01:00'}");
	expect_member(text, "capacity",
		      "{'source': 'events', 'gpus': 8, 'available_gpu_seconds': 19353600,"
		      " 'down_gpu_seconds': 0, 'planned_down_gpu_seconds': 0}");
	expect_member(text, "total",
		      "{'gpu_seconds': 14400, 'gpu_hours': 4.0, 'runs': 3, 'used_percent': 0.07,"
		      " 'left': -2.5, 'odd': null}");
	expect_member(text, "rows",
		      "[{'user': 'alice', 'gpu_seconds': 10800, 'gpu_hours': 3.0, 'runs': 1,"
		      "  'share_percent': 75.0, 'used_percent': 50.0, 'left': -2.5, 'odd': null},"
		      " {'user': '-bob', 'gpu_seconds': 3600, 'gpu_hours': 1.0, 'runs': 1,"
		      "  'share_percent': 25.0, 'used_percent': null, 'left': null, 'odd': null}]");
	expect_member(text, "warnings", "[]");

	sample_forget_capacity(&sample);
	warnings_add(&sample.report.warnings, WARNING_RUNAWAY, 2, "job 7");
	text = sample_render(&sample, render_json, usual);
	expect_member(text, "capacity",
		      "{'source': null, 'gpus': null, 'available_gpu_seconds': null,"
		      " 'down_gpu_seconds': null, 'planned_down_gpu_seconds': null}");
	expect_text(text, "\"used_percent\": null, \"left\": -2.50, \"odd\": null}");
	expect_text(text, "{\"code\": \"runaway\", \"message\": ");
	expect_text(text, "(2 runs, such as job 7)");
	sample_release(&sample);
}

static void the_json_writer_nests(void **state)
{
	struct buffer out = { 0 };
	struct json_writer writer = { .out = &out };

	(void)state;
	json_open_object(&writer, NULL);
	json_open_object(&writer, "a");
	json_open_array(&writer, "b");
	json_put_real(&writer, NULL, 0.25, 3);
	json_put_real(&writer, NULL, NAN, 3);
	json_close_array(&writer);
	json_close_object(&writer);
	json_open_array(&writer, "c");
	json_put_bool(&writer, NULL, true);
	json_open_object(&writer, NULL);
	json_close_object(&writer);
	json_close_array(&writer);
	json_put_text(&writer, "d", "é\xff");
	json_close_object(&writer);
	assert_string_equal(out.data, "{\n"
				      "  \"a\": {\"b\": [0.250, null]},\n"
				      "  \"c\": [\n    true,\n    {}\n  ],\n"
				      "  \"d\": \"é\xef\xbf\xbd\"\n"
				      "}\n");
	buffer_release(&out);
}

static void json_gives_any_name_back(void **state)
{
	struct buffer name = { 0 }, valid = { 0 }, out = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 2000; round++) {
		struct json_writer writer = { .out = &out };
		json_t *array;

		json_open_array(&writer, NULL);
		json_put_text(&writer, NULL, sample_odd_name(&seed, &name));
		json_close_array(&writer);
		array = parse(out.data);
		text_add_valid(&valid, buffer_span(&name));
		assert_string_equal(json_string_value(json_array_get(array, 0)), valid.data);
		json_decref(array);
		buffer_release(&valid);
		buffer_release(&out);
	}
	buffer_release(&name);
}

static void prometheus_has_base_units_and_no_unknowns(void **state)
{
	static const char *const lines[] = {
		"\ngpuacct_last_success_timestamp_seconds 1750000000\n",
		"\ngpuacct_period_start_timestamp_seconds 1738364400\n",
		"\ngpuacct_period_end_timestamp_seconds 1740783600\n",
		"\ngpuacct_overall_available_gpu_seconds 19353600\n",
		"\ngpuacct_overall_gpu_seconds 14400\n",
		"\ngpuacct_overall_used_ratio 0.000744047619048\n",
		"\n# TYPE gpuacct_gpu_seconds gauge\ngpuacct_gpu_seconds{user=\"alice\"} 10800\n",
		"\ngpuacct_share_ratio{user=\"-bob\"} 0.25\n",
		"\ngpuacct_left{user=\"alice\"} -2.50\n#",
		"\ngpuacct_warnings{code=\"runaway\"} 2\n",
		"\ngpuacct_warnings{code=\"private-data\"} 0\n",
	};
	struct sample sample;
	const char *text;

	(void)state;
	start_with_measures(&sample);
	warnings_add(&sample.report.warnings, WARNING_RUNAWAY, 2, "job 7");
	text = sample_render(&sample, render_prometheus, usual);
	for (size_t i = 0; i < ARRAY_LEN(lines); i++)
		expect(count_text(text, lines[i]) == 1, "not once: %s in:\n%s", lines[i], text);
	assert_int_equal(count_text(text, "\ngpuacct_overall_used_ratio"), 1);
	assert_null(strstr(text, "hours"));
	assert_null(strstr(text, "percent"));
	sample_release(&sample);
}

static void prometheus_series_are_unique(void **state)
{
	struct sample sample;
	const char *text;

	(void)state;
	sample_start(&sample, "UTC", 10);
	sample_add_row(&sample, "(others)", 4);
	sample_add_row(&sample, "a\"b\\\n", 3);
	sample_add_row(&sample, "(others)", 2);
	text = sample_render(&sample, render_prometheus, usual);
	expect_text(text, "\ngpuacct_gpu_seconds{user=\"(others)\"} 4\n"
			  "gpuacct_gpu_seconds{user=\"a\\\"b\\\\\\\\x0a\"} 3\n"
			  "gpuacct_gpu_seconds{user=\"(others)\",row=\"3\"} 2\n");
	sample_release(&sample);
}

static void no_format_passes_on_what_a_terminal_obeys(void **state)
{
	struct buffer name = { 0 };
	struct sample sample;
	uint64_t seed = 2;

	(void)state;
	sample_start(&sample, "UTC", 500);
	for (int row = 0; row < 500; row++)
		sample_add_row(&sample, sample_odd_name(&seed, &name), 1);
	sample.report.scope = "\033[2J\xff";
	warnings_add(&sample.report.warnings, WARNING_RUNAWAY, 1, "\033[2J\xff");
	for (size_t i = 0; format_at(i / 2); i++) {
		const struct format *format = format_at(i / 2);
		const char *at;

		sample.report.is_table = i % 2;
		at = sample_render(&sample, format->render, usual);
		for (const char *end = at + sample.out.len; at < end;) {
			uint32_t character = 0;
			size_t len = text_decode(span_between(at, end), &character);

			/* JSON has DEL as it is, which no terminal obeys. */
			expect(len && (!text_is_control(character) || strchr("\n\t\x7f", *at)),
			       "%s has byte %#x", format->name, (unsigned char)*at);
			at += len;
		}
	}
	buffer_release(&name);
	sample_release(&sample);
}

static void an_extension_picks_the_format(void **state)
{
	static const char *const cases[][2] = {
		{ "march.CSV", "csv" },	 { "a.b.tsv", "tsv" },	{ "x/march.json", "json" },
		{ "march.htm", "html" }, { "a.html", "html" },	{ "gpu.prom", "prometheus" },
		{ "csv", "text" },	 { "a.csv/b", "text" }, { "march.", "text" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_string_equal(format_for_path(cases[i][0])->name, cases[i][1]);
}

static void reals_are_rounded_as_by_printf(void **state)
{
	struct buffer got = { 0 }, want = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int64_t i = -1000; i < 100000; i++) {
		struct cell cell = cell_hours(i < 20000 ? i : i * random_below(&seed, 1000000));

		buffer_reset(&got);
		buffer_reset(&want);
		cell_add_plain(&got, cell);
		buffer_printf(&want, "%.2f", cell.real);
		assert_string_equal(got.data, want.data);
	}
	buffer_release(&got);
	buffer_release(&want);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_keep_their_digits),
		cmocka_unit_test(reals_are_rounded_as_by_printf),
		cmocka_unit_test(fields_stay_text_on_one_line),
		cmocka_unit_test(csv_guards_text_but_not_numbers),
		cmocka_unit_test(json_follows_the_schema),
		cmocka_unit_test(the_json_writer_nests),
		cmocka_unit_test(json_gives_any_name_back),
		cmocka_unit_test(prometheus_has_base_units_and_no_unknowns),
		cmocka_unit_test(prometheus_series_are_unique),
		cmocka_unit_test(no_format_passes_on_what_a_terminal_obeys),
		cmocka_unit_test(an_extension_picks_the_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
