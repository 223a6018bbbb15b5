#include "ledger/count/waits.h"

void waits_begin(struct waits *waits, struct tally *tally)
{
	static const enum field needed[] = { FIELD_REQUEST, FIELD_STATE };

	*waits = (struct waits){ .tally = tally };
	for (size_t i = 0; i < ARRAY_LEN(needed) && !tally->lacks_abandoned; i++) {
		const struct source *source =
			dataset_source_lacking(tally->data, needed[i], tally->question);

		if (source)
			warnings_add(&tally->doubts, WARNING_QUEUE_PARTIAL, 1,
				     "%s has no %s column", source->name, field_column(needed[i]));
		tally->lacks_abandoned = source;
	}
	for (const struct source **source = tally->sources; *source; source++)
		waits->has_raw_ids |= (*source)->has_raw_ids;
	if (tally->data->runs.has_waiting_jobs)
		task_counts_make(&waits->tasks, &tally->data->runs);
}

/* Why a record that never started may stand for more waiting than it shows, or NULL. */
static const char *why_partial(const struct waits *waits, const struct run *run,
			       struct task_count count)
{
	const struct run_set *set = &waits->tally->data->runs;

	if (count.is_cut)
		return "has a range of tasks that sacct cut, as it does without "
		       "SLURM_BITSTR_LEN=0, and before 20.11.8";
	if (!run->job || (waits->has_raw_ids && job_id_is_plain(run->job)))
		return "may be a whole array, which only a JobID would show";
	if (run->ending != RUN_FINISHED && !run_captured(set, run) &&
	    run->end < question_so_far(waits->tally->question).until)
		return "still waited at the last time in its file";
	return NULL;
}

static void warn_of_record(struct waits *waits, const struct run *run, struct task_count count)
{
	const struct run_set *set = &waits->tally->data->runs;
	const char *why = why_partial(waits, run, count), *user = run_label(set, run, FIELD_USER);
	struct buffer id = { 0 };

	if (!why)
		return;
	job_id_format(set, run->job, &id);
	warnings_add(&waits->tally->doubts, WARNING_QUEUE_PARTIAL, 1, "%s%.80s of %.80s %s",
		     run->job ? "job " : "a job", buffer_string(&id), *user ? user : UNKNOWN_NAME,
		     why);
	buffer_release(&id);
}

/* In a federation, each cluster that did not get the job has a revoked copy of it. */
int64_t waits_count_jobs(struct waits *waits, const struct run *run)
{
	const struct run_set *set = &waits->tally->data->runs;
	struct task_count count = task_count_of(&waits->tasks, set, run);
	struct window known = run_wait(run);

	if (run->start)
		return 1;
	if (!known.since || strcmp(run_label(set, run, FIELD_STATE), "REVOKED") == 0)
		return 0;
	/* No cluster has that many, and a few such arrays would overflow the sum. */
	if (count.tasks * run_allocation(set, run)->gpus > MOST_GPUS_IN_ALL)
		return 0;
	if (run->ending != RUN_FINISHED)
		known.until = ALL_TIME.until;
	if (count.tasks && windows_meet(known, question_so_far(waits->tally->question)) &&
	    waits->tally->selection.labels[run->labels] &&
	    selection_count(&waits->tally->selection, run, RESOURCE_GPU))
		warn_of_record(waits, run, count);
	return count.tasks;
}
