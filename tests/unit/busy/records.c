#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/busy/records.h"

#define MARCH 1740787200 /* 2025-03-01T00:00Z */
#define LINE "lab,gpu01:0,7,900,450000,1024,800,90000,1740787200,1740788100"
#define FILE_OF_MARCH "records/2025-03-01/lab.gpu01.csv"

static const struct window always = { 0, INT64_MAX };
static struct reading_set set;
static struct warnings warnings;
static struct error err;

static void forget(void)
{
	free(set.readings.items);
	intern_release(&set.names);
	set = (struct reading_set){ 0 };
	warnings = (struct warnings){ 0 };
}

static size_t count_in(struct window window)
{
	forget();
	expect(records_read("records", window, &set, &warnings, &err) == 0, "%s", err.text);
	return set.readings.count;
}

static int64_t skipped(void)
{
	return warnings.of[WARNING_ROWS_SKIPPED].count;
}

static void put(const char *path, struct span text)
{
	FILE *file = io_make_parents(path, 0700) < 0 ? NULL : fopen(path, "w");

	expect(file && fwrite(text.ptr, 1, text.len, file) == text.len && fclose(file) == 0,
	       "cannot write %s", path);
}

static void append(uint32_t since)
{
	struct reading reading = { .cluster = intern_add_string(&set.names, "lab"),
				   .gpu = intern_add_string(&set.names, "gpu01:3"),
				   .job = 4000000000,
				   .since = since,
				   .until = since + 900,
				   .measured = 890,
				   .metered = 880,
				   .busy_ms = 1234,
				   .peak_memory = UINT64_C(80) << 30,
				   .joules = 5678 };

	expect(records_append("records", &set.names, &reading, &err) == 0, "%s", err.text);
}

static void a_reading_comes_back_as_it_was_written(void **state)
{
	const struct reading *got;

	(void)state;
	append(MARCH);
	assert_int_equal(access(FILE_OF_MARCH, R_OK), 0);
	expect(count_in(always) == 1 && !skipped(), "got %zu", set.readings.count);
	got = set.readings.items;
	assert_string_equal(intern_string(&set.names, got->cluster), "lab");
	assert_string_equal(intern_string(&set.names, got->gpu), "gpu01:3");
	assert_true(got->job == 4000000000 && got->since == MARCH && got->until == MARCH + 900);
	assert_true(got->measured == 890 && got->metered == 880 && got->busy_ms == 1234);
	assert_true(got->peak_memory == UINT64_C(80) << 30 && got->joules == 5678);
}

static void only_the_days_of_the_window_are_opened(void **state)
{
	(void)state;
	append(MARCH - 900);
	append(MARCH);
	append(MARCH + 900);
	put("records/README", span_of("not a day"));
	put("records/2025-03-01/.half-copied", span_of("lab,gp"));
	assert_int_equal(mkdir("records/2025-02-27", 0700), 0);
	assert_int_equal(count_in(always), 3);
	assert_int_equal(skipped(), 0);

	put("records/2025-03-02", span_of("not a folder"));
	assert_int_equal(count_in((struct window){ MARCH, MARCH + DAY_S }), 2);
	assert_int_equal(count_in((struct window){ MARCH - 1, MARCH + 900 }), 2);
	assert_int_equal(records_read("records", always, &set, &warnings, &err), -1);
	assert_non_null(strstr(err.text, "records/2025-03-02: cannot read"));
	assert_int_equal(records_read("missing", always, &set, &warnings, &err), -1);
}

static void a_cut_loses_only_its_line(void **state)
{
	(void)state;
	for (size_t len = 1; len < strlen(LINE); len++) {
		put(FILE_OF_MARCH, (struct span){ LINE "\n" LINE, strlen(LINE) + 1 + len });
		expect(count_in(always) == 1 && skipped() == 1, "%zu bytes at the end", len);
		append(MARCH + 900);
		expect(count_in(always) == 2 && skipped() == 1, "%zu bytes in the middle", len);
	}
	assert_non_null(strstr(warnings.of[WARNING_ROWS_SKIPPED].example, FILE_OF_MARCH ":2: "));
}

static void zeros_from_a_crash_are_one_line(void **state)
{
	(void)state;
	put(FILE_OF_MARCH, span_of(LINE "\n"));
	assert_int_equal(truncate(FILE_OF_MARCH, 3 << 20), 0);
	append(MARCH + 900);
	assert_int_equal(count_in(always), 2);
	assert_int_equal(skipped(), 1);
}

static void a_line_must_be_possible(void **state)
{
	static const struct {
		const char *why, *text;
		bool is_taken;
	} cases[] = {
		{ "no line break", LINE, true },
		{ "CRLF and empty lines", "\r\n" LINE "\r\n\r\n", true },
		{ "a later release's column", LINE ",1\n", true },
		{ "too long", "lab,n:0,7,1,1,1,1,1,1740787200,1740788101", false },
		{ "no length", "lab,n:0,7,0,0,1,0,0,1740787200,1740787200", false },
		{ "measured more", "lab,n:0,7,11,1,1,1,1,1740787200,1740787210", false },
		{ "busier", "lab,n:0,7,10,10001,1,1,1,1740787200,1740787210", false },
		{ "metered more", "lab,n:0,7,1,1,1,11,1,1740787200,1740787210", false },
		{ "joules in no time", "lab,n:0,7,1,1,1,0,1,1740787200,1740787210", false },
		{ "job too large", "lab,n:0,4294967296,1,1,1,1,1,1740787200,1740787210", false },
		{ "quoted", "\"lab\",n:0,7,1,1,1,1,1,1740787200,1740787210", false },
		{ "no GPU", "lab,,7,1,1,1,1,1,1740787200,1740787210", false },
		{ "negative", "lab,n:0,7,1,-1,1,1,1,1740787200,1740787210", false },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		put(FILE_OF_MARCH, span_of(cases[i].text));
		expect(count_in(always) == cases[i].is_taken && skipped() == !cases[i].is_taken,
		       "%s", cases[i].why);
	}
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static int remove_records(void **state)
{
	(void)state;
	forget();
	return nftw("records", remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_reading_comes_back_as_it_was_written, remove_records),
		cmocka_unit_test_teardown(only_the_days_of_the_window_are_opened, remove_records),
		cmocka_unit_test_teardown(a_cut_loses_only_its_line, remove_records),
		cmocka_unit_test_teardown(zeros_from_a_crash_are_one_line, remove_records),
		cmocka_unit_test_teardown(a_line_must_be_possible, remove_records),
	};
	char folder[] = "/tmp/gpuacct-test.XXXXXX";
	int failures;

	if (!mkdtemp(folder) || chdir(folder) < 0)
		return 1;
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	return rmdir(folder) < 0 || failures;
}
