/* The rule that each run counts once, on rows in every rotation and both directions. */
#include "support/unit.h"

#include "gpuacct/model/merge.h"
#include "gpuacct/slurm/resources.h"

enum {
	MOST_ROWS = 4
};

struct row {
	uint64_t job;
	const char *cluster;
	uint32_t submit, start, end;
	enum run_ending ending;
	const char *tres;
};

static void add_row(struct run_set *set, const struct row *row)
{
	struct span labels[LABEL_COUNT] = { [FIELD_CLUSTER] = span_of(row->cluster) };
	struct run run = { row->job, row->start, row->end, row->submit, .ending = row->ending & 3 };
	struct holding holding;
	struct error err;

	expect(tres_parse(span_of(row->tres), &holding, &err) == 0 &&
		       run_set_add_allocation(set, span_of(row->tres), &holding, &run.allocation,
					      &err) == 0,
	       "%s", err.text);
	run.labels = run_set_add_labels(set, labels);
	*VECTOR_PUSH(&set->runs) = run;
}

/* -1 if the rows are refused. */
static int64_t merged_seconds(const struct row *rows, size_t count, size_t order)
{
	struct run_set set = { 0 };
	struct error err;
	int64_t total = 0;

	for (size_t i = 0; i < count; i++)
		add_row(&set, &rows[(order < count ? order + i : order + count - i) % count]);
	if (merge_runs(&set, &err) < 0)
		total = -1;
	VECTOR_EACH(run, &set.runs)
		if (total >= 0)
			total += window_length(run_window(run)) * run_allocation(&set, run)->gpus;
	run_set_release(&set);
	return total;
}

#define DONE RUN_FINISHED
#define SEEN RUN_SEEN_RUNNING
#define ONE "gres/gpu=1"
#define FOUR "gres/gpu=4"

static void each_run_counts_once(void **state)
{
	static const struct {
		const char *why;
		int64_t want;
		struct row rows[MOST_ROWS];
	} cases[] = {
		{ "a repeat",
		  10,
		  { { 1, "", 5, 10, 20, DONE, ONE }, { 1, "", 5, 10, 20, DONE, ONE } } },
		{ "no job id",
		  20,
		  { { 0, "", 5, 10, 20, DONE, ONE }, { 0, "", 5, 10, 20, DONE, ONE } } },
		{ "a requeue",
		  15,
		  { { 1, "", 5, 10, 20, DONE, ONE }, { 1, "", 20, 30, 35, DONE, ONE } } },
		{ "two clusters",
		  20,
		  { { 1, "a", 5, 10, 20, DONE, ONE }, { 1, "b", 5, 10, 20, DONE, ONE } } },
		{ "one named cluster",
		  10,
		  { { 1, "a", 5, 10, 20, DONE, ONE }, { 1, "", 0, 10, 20, DONE, ONE } } },
		{ "no telling the cluster",
		  -1,
		  { { 1, "a", 5, 10, 20, DONE, ONE },
		    { 2, "b", 5, 10, 20, DONE, ONE },
		    { 3, "", 5, 10, 20, DONE, ONE } } },
		{ "a resize",
		  45,
		  { { 1, "", 5, 10, 20, DONE, FOUR }, { 1, "", 20, 10, 25, DONE, ONE } } },
		{ "a resize with no Submit",
		  45,
		  { { 1, "", 0, 10, 20, DONE, FOUR }, { 1, "", 0, 10, 25, DONE, ONE } } },
		{ "only the row after a resize", 5, { { 1, "", 20, 10, 25, DONE, ONE } } },
		{ "growing from no GPUs",
		  20,
		  { { 1, "", 0, 10, 20, DONE, "cpu=1" }, { 1, "", 0, 10, 25, DONE, FOUR } } },
		{ "equal Ends: the earliest Submit",
		  10,
		  { { 1, "", 5, 10, 20, DONE, ONE }, { 1, "", 20, 10, 20, DONE, FOUR } } },
		{ "equal Ends: else the most GPUs",
		  40,
		  { { 1, "", 0, 10, 20, DONE, ONE }, { 1, "", 0, 10, 20, DONE, FOUR } } },
		{ "an End moved back",
		  10,
		  { { 1, "", 5, 10, 50, SEEN, ONE }, { 1, "", 5, 10, 20, DONE, ONE } } },
		{ "the same, with one Submit",
		  10,
		  { { 1, "", 5, 10, 50, SEEN, ONE }, { 1, "", 0, 10, 20, DONE, ONE } } },
		{ "the same, with the other",
		  10,
		  { { 1, "", 0, 10, 50, SEEN, ONE }, { 1, "", 5, 10, 20, DONE, ONE } } },
		{ "a later sighting",
		  40,
		  { { 1, "", 5, 10, 50, SEEN, ONE }, { 1, "", 5, 10, 20, SEEN, ONE } } },
		{ "running since a resize",
		  70,
		  { { 1, "", 0, 10, 20, DONE, FOUR }, { 1, "", 0, 10, 50, SEEN, ONE } } },
		{ "resized to the same size",
		  40,
		  { { 1, "", 5, 10, 20, DONE, ONE }, { 1, "", 20, 10, 50, SEEN, ONE } } },
		{ "seen before a resize",
		  25,
		  { { 1, "", 5, 10, 15, SEEN, FOUR }, { 1, "", 20, 10, 25, DONE, ONE } } },
		{ "seen past a resize",
		  45,
		  { { 1, "", 5, 10, 90, SEEN, FOUR }, { 1, "", 20, 10, 25, DONE, ONE } } },
		{ "open", 90, { { 1, "", 0, 10, 100, RUN_OPEN, ONE } } },
		{ "open, and then finished",
		  10,
		  { { 1, "", 0, 10, 100, RUN_OPEN, ONE }, { 1, "", 0, 10, 20, DONE, ONE } } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		size_t count = 0;

		while (count < MOST_ROWS && cases[i].rows[count].tres)
			count++;
		for (size_t order = 0; order < 2 * count; order++) {
			int64_t got = merged_seconds(cases[i].rows, count, order);

			expect(got == cases[i].want, "%s, order %zu: got %" PRId64, cases[i].why,
			       order, got);
		}
	}
}

static void job_ids_come_back_as_they_were(void **state)
{
	static const char *const ids[] = { "",	   "7",		 "4294967295", "4294967296", "12_0",
					   "12+0", "12_4000000", "12_[4-9]",   "node1-17" };
	struct buffer text = { 0 };
	struct run_set set = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(ids); i++) {
		buffer_reset(&text);
		job_id_format(&set, job_id_add(&set, span_of(ids[i])), &text);
		assert_string_equal(buffer_string(&text), ids[i]);
	}
	buffer_release(&text);
	run_set_release(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_run_counts_once),
		cmocka_unit_test(job_ids_come_back_as_they_were),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
