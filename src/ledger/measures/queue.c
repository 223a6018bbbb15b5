/*
 * Waiting. A wait is cut into pieces as a run is, so that it goes to rows by the same keys, but its
 * pieces are only added up here: nothing else can take them for use.
 */
#include "gpuacct/model/states.h"
#include "ledger/ledger.h"

struct waits {
	int64_t *items;
	size_t count, room;
};

/* In order. A job waits once: before the first run of its chain, which alone begins at Start. */
static struct waits waits_of(const struct ledger *ledger, const struct row *row)
{
	struct waits waits = { 0 };
	const struct run *last = NULL;

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = &row->pieces[i];
		const struct run *run = piece->run;

		if (run == last || !run_ready(run) || piece->window.since != run->start ||
		    run->start < ledger->question->period.window.since ||
		    !piece->share->count[RESOURCE_GPU])
			continue;
		*VECTOR_PUSH(&waits) = window_length(run_wait(run));
		last = run;
	}
	VECTOR_SORT(&waits, memory_compare_int64);
	return waits;
}

int queue_fill_median(struct ledger *ledger, const struct row *row, struct cell *cells,
		      struct error *err)
{
	struct waits waits = waits_of(ledger, row);

	(void)err;
	if (waits.count)
		*cells = cell_integer(
			(waits.items[(waits.count - 1) / 2] + waits.items[waits.count / 2]) / 2);
	free(waits.items);
	return 0;
}

int queue_fill(struct ledger *ledger, const struct row *row, struct cell *cells, struct error *err)
{
	struct waits waits = waits_of(ledger, row);
	int64_t sum = 0;

	(void)err;
	cells[0] = cell_integer(row->queued_s);
	VECTOR_EACH(wait, &waits)
		sum += *wait;
	if (waits.count) {
		cells[1] = cell_integer(sum / (int64_t)waits.count);
		cells[2] = cell_integer(waits.items[(waits.count * 9 + 9) / 10 - 1]);
		cells[3] = cell_integer(waits.items[waits.count - 1]);
	}
	if (!ledger->queue.lacks_abandoned)
		cells[4] = cell_integer(row->abandoned);
	free(waits.items);
	return 0;
}

void queue_prepare(struct ledger *ledger)
{
	static const enum field needed[] = { FIELD_REQUEST, FIELD_STATE };

	for (size_t i = 0; i < ARRAY_LEN(needed) && !ledger->queue.lacks_abandoned; i++) {
		const struct source *source =
			dataset_source_lacking(ledger->data, needed[i], ledger->question);

		if (source)
			warnings_add(&ledger->report->warnings, WARNING_QUEUE_PARTIAL, 1,
				     "%s has no %s column", source->name, field_column(needed[i]));
		ledger->queue.lacks_abandoned = source;
	}
	for (const struct source **source = ledger->sources; *source; source++)
		ledger->queue.has_raw_ids |= (*source)->has_raw_ids;
	if (ledger->data->runs.has_waiting_jobs)
		task_counts_make(&ledger->queue.tasks, &ledger->data->runs);
}

/* Why a record that never started may stand for more waiting than it shows, or NULL. */
static const char *why_partial(const struct ledger *ledger, const struct run *run,
			       struct task_count count)
{
	const struct run_set *set = &ledger->data->runs;

	if (count.is_cut)
		return "has a range of tasks that sacct cut, as it does without "
		       "SLURM_BITSTR_LEN=0, and before 20.11.8";
	if (!run->job || (ledger->queue.has_raw_ids && job_id_is_plain(run->job)))
		return "may be a whole array, which only a JobID would show";
	if (run->ending != RUN_FINISHED && !run_captured(set, run) &&
	    run->end < question_so_far(ledger->question).until)
		return "still waited at the last time in its file";
	return NULL;
}

static void warn_of_record(struct ledger *ledger, const struct run *run, struct task_count count)
{
	const struct run_set *set = &ledger->data->runs;
	const char *why = why_partial(ledger, run, count), *user = run_label(set, run, FIELD_USER);

	if (!why)
		return;
	buffer_reset(&ledger->scratch);
	job_id_format(set, run->job, &ledger->scratch);
	warnings_add(&ledger->report->warnings, WARNING_QUEUE_PARTIAL, 1, "%s%.80s of %.80s %s",
		     run->job ? "job " : "a job", buffer_string(&ledger->scratch),
		     *user ? user : UNKNOWN_NAME, why);
}

/* In a federation, each cluster that did not get the job has a revoked copy of it. */
int64_t queue_count_jobs(struct ledger *ledger, const struct run *run)
{
	const struct run_set *set = &ledger->data->runs;
	struct task_count count = task_count_of(&ledger->queue.tasks, set, run);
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
	if (count.tasks && windows_meet(known, question_so_far(ledger->question)) &&
	    ledger->selection.labels[run->labels] &&
	    selection_count(&ledger->selection, run, RESOURCE_GPU))
		warn_of_record(ledger, run, count);
	return count.tasks;
}

/* A job is abandoned in its last second of waiting, and in one row, whatever it asked for. */
int queue_add_piece(struct ledger *ledger, const struct piece *piece, int64_t jobs,
		    struct error *err)
{
	struct row *row = &ledger->rows.items[piece->row];
	const struct run *run = piece->run;
	int64_t gpu_seconds;

	if (__builtin_mul_overflow(window_length(piece->window) * piece->share->count[RESOURCE_GPU],
				   jobs, &gpu_seconds) ||
	    __builtin_add_overflow(ledger->total.queued_s, gpu_seconds, &ledger->total.queued_s))
		return error_set(
			err,
			"the time in the queue is too large to add up; ask for a shorter period");
	row->queued_s += gpu_seconds;
	if (run->start || piece->window.until != run->end || run == ledger->queue.last_abandoned ||
	    strcmp(run_label(&ledger->data->runs, run, FIELD_STATE), "CANCELLED") != 0)
		return 0;
	ledger->queue.last_abandoned = run;
	row->abandoned += jobs;
	ledger->total.abandoned += jobs;
	return 0;
}
