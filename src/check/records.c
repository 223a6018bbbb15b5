#include <inttypes.h>

#include "gpuacct/check/checklist.h"
#include "gpuacct/model/run_readings.h"
#include "gpuacct/model/selection.h"

enum {
	SHORTEST_RUN_S = 10, /* a shorter one may be over before the driver has answered */
	MOST_EXAMPLES = 3,
};

static int64_t gpus_recorded(const struct run_readings *list, const struct intern *names)
{
	SCOPED(intern) gpus = { 0 };

	VECTOR_EACH(found, &list->found)
		if (!(*found)->origin)
			intern_add(&gpus, intern_span(names, (*found)->gpu));
	return gpus.count;
}

static void add_example(struct check *check, const struct run_set *set, const struct run *run,
			int64_t recorded)
{
	SCOPED(buffer) text = { 0 };

	buffer_add_string(&text, "job ");
	job_id_format(set, run->job, &text);
	buffer_printf(&text, " has records for %" PRId64 " of %" PRIu32 " GPUs", recorded,
		      run_allocation(set, run)->gpus);
	intern_add(&check->examples, buffer_span(&text));
}

void check_records(struct check *check, const struct dataset *data, const struct question *question,
		   const struct audit *audit)
{
	const struct run_set *set = &data->runs;
	struct window window = question_so_far(question);
	SCOPED(run_readings) list = { 0 };
	SCOPED(selection) selection = { 0 };
	bool has_run = false, needs_alloc = false;

	selection_make(&selection, data, &question->filter, window);
	check->gpu_seconds = 0;
	VECTOR_EACH(run, &set->runs) {
		int64_t seconds = window_length(window_overlap(run_window(run), window));
		int64_t held = run_allocation(set, run)->gpus, recorded;

		if (!held || seconds < SHORTEST_RUN_S || run_is_unfinished(run) ||
		    !selection_has_run(&selection, run))
			continue;
		has_run = true;
		run_readings_find(&list, &set->readings, set, run, window);
		recorded = gpus_recorded(&list, &set->readings.names);
		if (recorded >= held)
			continue;
		if (check->count++ < MOST_EXAMPLES)
			add_example(check, set, run, recorded);
		check->gpu_seconds += (held - recorded) * seconds;
		needs_alloc |= intern_has(&audit->records.without_alloc,
					  run_label(set, run, FIELD_CLUSTER));
	}

	if (!has_run) {
		check->verdict = VERDICT_SKIPPED;
		buffer_add_string(&check->message, "no finished run held a GPU for long enough");
	} else if (check->count) {
		check->verdict = VERDICT_FOUND;
		buffer_add_string(&check->message, "some runs' GPUs have no record of busy time");
		check->remedy =
			needs_alloc
				? "add PrologFlags=Alloc to slurm.conf; without it, the prolog "
				  "runs only where a job starts a step"
				: "see that Prolog and Epilog run gpuacct record on those jobs' "
				  "nodes, with PrologFlags=Alloc, and what it said in syslog there";
	}
}
