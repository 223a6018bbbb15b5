#include "ledger/count/waits.h"

/* The bits of an id from here up are the cluster of a federation that the job was sent to. */
#define FIRST_FEDERATED_ID (UINT64_C(1) << 26)

/* Such a job pends on every cluster that could run it. Those that did not get it revoke it. */
static bool is_revoked(const struct run_set *set, const struct run *run)
{
	return strcmp(run_label(set, run, FIELD_STATE), "REVOKED") == 0;
}

/* Where the chosen one of a federated job's records is kept, or NULL for any other job. */
static const struct run **chosen_copy(struct waits *waits, const struct run *run)
{
	const struct run_set *set = &waits->tally->data->runs;
	const uint64_t key[] = { run->job, run_set_labels(set, run->labels)->of[FIELD_USER] };

	if (set->values[FIELD_CLUSTER].count <= 1 || run->job < FIRST_FEDERATED_ID ||
	    !job_id_is_plain(run->job) || is_revoked(set, run) ||
	    !waits->tally->selection.labels[run->labels])
		return NULL;
	return MAP_ADD(&waits->federated, BYTES_OF(key), NULL);
}

/* The latest tells what became of the job. */
static bool is_better_copy(const struct run_set *set, const struct run *a, const struct run *b)
{
	const uint32_t a_at = GREATER(a->start, a->submit), b_at = GREATER(b->start, b->submit);

	if (a_at != b_at || !a->start != !b->start)
		return a_at != b_at ? a_at > b_at : a->start > 0;
	return strcmp(run_label(set, a, FIELD_CLUSTER), run_label(set, b, FIELD_CLUSTER)) < 0;
}

void waits_begin(struct waits *waits, struct tally *tally)
{
	static const enum field needed[] = { FIELD_REQUEST, FIELD_STATE };
	const struct run_set *set = &tally->data->runs;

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
	if (!set->has_waiting_jobs)
		return;
	task_counts_make(&waits->tasks, set);
	VECTOR_EACH(run, &set->runs) {
		const struct run **chosen = chosen_copy(waits, run);

		if (chosen && (!*chosen || is_better_copy(set, run, *chosen)))
			*chosen = run;
	}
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
	SCOPED(buffer) id = { 0 };

	if (!why)
		return;
	job_id_format(set, run->job, &id);
	warnings_add(&waits->tally->doubts, WARNING_QUEUE_PARTIAL, 1, "%s%.80s of %.80s %s",
		     run->job ? "job " : "a job", buffer_string(&id), name_or_unknown(user), why);
}

int64_t waits_count_jobs(struct waits *waits, const struct run *run, bool warns)
{
	const struct run_set *set = &waits->tally->data->runs;
	struct task_count count = task_count_of(&waits->tasks, set, run);
	struct window known = run_wait(run);
	const struct run **chosen;

	if (run->start)
		return 1;
	chosen = chosen_copy(waits, run);
	if (!known.since || is_revoked(set, run) ||
	    (chosen && *chosen &&
	     strcmp(run_label(set, *chosen, FIELD_CLUSTER), run_label(set, run, FIELD_CLUSTER)) !=
		     0))
		return 0;
	/* No cluster has that many, and a few such arrays would overflow the sum. */
	if (count.tasks * run_allocation(set, run)->gpus > MOST_GPUS_IN_ALL)
		return 0;
	if (run->ending != RUN_FINISHED)
		known.until = ALL_TIME.until;
	if (warns && count.tasks && windows_meet(known, question_so_far(waits->tally->question)) &&
	    waits->tally->selection.labels[run->labels] &&
	    selection_count(&waits->tally->selection, run, RESOURCE_GPU))
		warn_of_record(waits, run, count);
	return count.tasks;
}

void waits_release(struct waits *waits)
{
	task_counts_release(&waits->tasks);
	MAP_RELEASE(&waits->federated);
}
