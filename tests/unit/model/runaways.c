/* Where a run ends that has no End. */
#include "support/unit.h"

#include "gpuacct/model/runaways.h"

enum {
	READY = 500,
	START = 1000,
	SEEN = 100000000
};

static void a_runaway_is_cut_once_and_remembers_what_it_lost(void **state)
{
	static const struct {
		const char *why, *limit, *state;
		uint32_t start;
		struct controller_word word;
		uint32_t end;
	} cases[] = {
		{ "no controller was asked", "01:00:00", "RUNNING", START, { 0, 0, 0 }, SEEN },
		{ "it is known", "01:00:00", "RUNNING", START, { SEEN, 0, 0 }, SEEN },
		{ "it is known again", "01:00:00", "RUNNING", START, { SEEN, 5000, 0 }, SEEN },
		{ "its limit", "01:00:00", "RUNNING", START, { 0, SEEN, 0 }, 4600 },
		{ "though it was known later",
		  "01:00:00",
		  "RUNNING",
		  START,
		  { 9000, SEEN, 0 },
		  4600 },
		{ "a note with no time", "01:00:00", "RUNNING", START, { 0, 1, 0 }, 4600 },
		{ "and its suspensions", "01:00:00", "RUNNING", START, { 0, SEEN, 60 }, 4660 },
		{ "but not one that goes on",
		  "01:00:00",
		  "SUSPENDED",
		  START,
		  { 0, SEEN, SEEN },
		  4600 },
		{ "as far as it was known to",
		  "01:00:00",
		  "SUSPENDED",
		  START,
		  { 9000, SEEN, SEEN },
		  9000 },
		{ "no limit", "UNLIMITED", "RUNNING", START, { 9000, SEEN, 0 }, 9000 },
		{ "a year is none", "365-00:00:00", "RUNNING", START, { 9000, SEEN, 0 }, 9000 },
		{ "never known", "", "RUNNING", START, { 0, SEEN, 0 }, START },
		{ "a wait has no limit", "01:00:00", "PENDING", 0, { 700, SEEN, 0 }, 700 },
		{ "a wait never known", "01:00:00", "PENDING", 0, { 0, SEEN, 0 }, READY },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct dataset data = { 0 };
		struct run *run = VECTOR_PUSH(&data.runs.runs);

		*run = (struct run){ 7,
				     cases[i].start,
				     SEEN,
				     READY,
				     READY,
				     .begin = cases[i].start ? cases[i].start : SEEN,
				     .ending = RUN_SEEN_RUNNING };
		run_set_label(&data.runs, run, FIELD_TIMELIMIT, span_of(cases[i].limit));
		run_set_label(&data.runs, run, FIELD_STATE, span_of(cases[i].state));
		*runaways_word_for(&data, run) = cases[i].word;
		for (int round = 0; round < 2; round++) {
			runaways_cut(&data);
			expect(run->end == cases[i].end && run->begin <= run->end &&
				       window_length(runaway_time_cut(&data, run)) ==
					       SEEN - cases[i].end,
			       "%s: it ends at %" PRIu32, cases[i].why, run->end);
		}
		dataset_release(&data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_runaway_is_cut_once_and_remembers_what_it_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
