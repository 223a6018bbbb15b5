/* read_sacct(), with cat in sacct's place. */
#include "support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/sacct/reader.h"

#define D "q7Zx0"
#define HEADER "User" D "JobID" D "JobName" D "State" D "Start" D "End" D "AllocTRES\n"
#define CAPTURED 1741600000

static int read_output(struct span text, struct dataset *data, struct source *source,
		       struct error *err)
{
	static const char *const argv[] = { "/bin/cat", NULL };
	const struct read_options options = { .fields = BIT(FIELD_USER) | BIT(FIELD_NAME),
					      .delimiter = D };
	int fd = memfd_create("output", MFD_CLOEXEC), result;
	struct child child;

	assert_int_equal(io_write_all(fd, text), 0);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_int_equal(
		child_start(&child, &(struct child_plan){ argv, NULL, fd, CHILD_PIPE, 0 }, err), 0);
	*source = (struct source){ .captured = CAPTURED };
	result = read_sacct(&child, &options, source, data, err);
	child_release(&child);
	io_close(&fd);
	return result;
}

static void add_hostile_name(struct buffer *out, uint64_t *seed)
{
	static const char *const pieces[] = {
		"\n",
		"\n",
		"\r\n",
		"|",
		",",
		"\"",
		"#",
		" ",
		"\xff",
		"q7Z",
		"#end 1",
		"sacct: error: no",
		"-- --",
		"|User|Start|End|AllocTRES|",
		"eve|9|x|COMPLETED|1741564800|1741599999|gres/gpu=8",
	};

	for (uint32_t count = random_below(seed, 7); count > 0; count--)
		buffer_add_string(out, pieces[random_below(seed, ARRAY_LEN(pieces))]);
}

/* Many short answers try the first row, and one long one the edges of chunks. */
static void no_name_forges_hides_or_breaks_a_row(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 150; round++) {
		const uint32_t rows = round ? 2 : 20000;
		struct buffer text = { 0 }, name = { 0 };
		struct dataset data = { 0 };
		struct source source;
		struct error err;
		uint64_t seed = round;

		buffer_add_string(&text, HEADER);
		for (uint32_t job = 1; job <= rows; job++) {
			buffer_printf(&text, "ann" D "%" PRIu32 D, job);
			add_hostile_name(&text, &seed);
			buffer_add_string(&text, D "FAILED" D "1741564800" D "1741564860" D
						   "gres/gpu=1\n");
		}
		expect(read_output(buffer_span(&text), &data, &source, &err) == 0, "%s", err.text);
		assert_int_equal(data.runs.runs.count, rows);
		seed = round;
		VECTOR_EACH(run, &data.runs.runs) {
			buffer_reset(&name);
			add_hostile_name(&name, &seed);
			assert_string_equal(run_name(&data.runs, run).ptr, buffer_string(&name));
			assert_int_equal(run->end - run->start, 60);
		}
		dataset_release(&data);
		buffer_release(&text);
		buffer_release(&name);
	}
}

static void rows_that_do_not_matter_leave_only_their_labels(void **state)
{
	struct dataset data = { 0 };
	struct source source;
	struct error err;

	(void)state;
	assert_int_equal(read_output(span_of("User|JobID|State|Start|End|AllocTRES\n"
					     "ann|1|PENDING|Unknown|Unknown|\n"
					     "ben|2|COMPLETED|1741564800|1741564860|cpu=1\n"
					     "cat|3|RESIZING|1741564800|1741564860|cpu=2\n"
					     "dan|4|running|1741564800|Unknown|gres/shard=1\n"),
				     &data, &source, &err),
			 0);
	assert_int_equal(data.runs.values[FIELD_USER].count, 4);
	expect(data.runs.runs.count == 2, "got %zu runs", data.runs.runs.count);
	assert_string_equal(run_label(&data.runs, &data.runs.runs.items[0], FIELD_USER), "cat");
	assert_string_equal(run_label(&data.runs, &data.runs.runs.items[1], FIELD_STATE),
			    "RUNNING");
	assert_int_equal(data.runs.runs.items[1].ending, RUN_SEEN_RUNNING);
	assert_int_equal(data.runs.runs.items[1].end, CAPTURED);
	assert_true(source.has_jobs && source.tracks_gpus);
	dataset_release(&data);
}

static void output_that_stops_inside_a_line_is_an_error(void **state)
{
	static const char text[] = HEADER "ann" D "1" D "a\nb" D "FAILED" D "1741564800" D
					  "1741564860" D "gres/gpu=16\n";

	(void)state;
	for (size_t len = 0; len < sizeof(text); len++) {
		struct dataset data = { 0 };
		struct source source;
		struct error err;
		bool is_whole = len == strlen(HEADER) || len == strlen(text);

		expect((read_output((struct span){ text, len }, &data, &source, &err) == 0) ==
			       is_whole,
		       "cut at %zu", len);
		dataset_release(&data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_name_forges_hides_or_breaks_a_row),
		cmocka_unit_test(rows_that_do_not_matter_leave_only_their_labels),
		cmocka_unit_test(output_that_stops_inside_a_line_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
