/* How long jobs waited. */
#include "ledger/measures/measure.h"

struct wait_times {
	int64_t *items;
	size_t count, room;
};

/* In order. A job waits once: before the first run of its chain, which alone begins at Start. */
static struct wait_times waits_of(const struct tally *tally, const struct row *row)
{
	struct wait_times waits = { 0 };
	const struct run *last = NULL;

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);
		const struct run *run = piece->run;

		if (run == last || !run_ready(run) || piece->window.since != run->start ||
		    run->start < tally->question->period.window.since ||
		    !piece->share->count[RESOURCE_GPU])
			continue;
		*VECTOR_PUSH(&waits) = window_length(run_wait(run));
		last = run;
	}
	memory_sort_numbers((uint64_t *)waits.items, waits.count);
	return waits;
}

static void fill_median(const void *state, const struct row *row, struct cell *cells)
{
	struct wait_times waits = waits_of(((const struct counted *)state)->tally, row);

	if (waits.count)
		*cells = cell_integer(
			(waits.items[(waits.count - 1) / 2] + waits.items[waits.count / 2]) / 2);
	free(waits.items);
}

static void fill_queue(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;
	struct wait_times waits = waits_of(tally, row);
	int64_t sum = 0;

	cells[0] = cell_integer(row->gpu_seconds[PIECE_WAITING]);
	VECTOR_EACH(wait, &waits)
		sum += *wait;
	if (waits.count) {
		cells[1] = cell_integer(sum / (int64_t)waits.count);
		cells[2] = cell_integer(waits.items[(waits.count * 9 + 9) / 10 - 1]);
		cells[3] = cell_integer(waits.items[waits.count - 1]);
	}
	if (!tally->lacks_abandoned)
		cells[4] = cell_integer(row->abandoned);
	free(waits.items);
}

const struct measure wait_measure = {
	"wait", fill_median,
	.columns = {
		{ "median_wait_seconds", "Median wait", "the median wait to start", .unit = UNIT_DURATION },
	},
	.needs = TALLY_PIECES | TALLY_STARTS, .fields = BIT(FIELD_SUBMIT),
};

const struct measure queue_measure = {
	"queue", fill_queue,
	.columns = {
		{ "queued_gpu_seconds", "Queued", "GPUs waited for, times how long", UNIT_SECONDS,
		  .adds_up = true },
		{ "mean_wait_seconds", "Mean wait", "the mean wait to start", .unit = UNIT_DURATION },
		{ "p90_wait_seconds", "90% within", "the wait within which nine in ten started", .unit = UNIT_DURATION },
		{ "max_wait_seconds", "Longest wait", "the longest wait to start", .unit = UNIT_DURATION },
		{ "abandoned_jobs", "Abandoned", "jobs cancelled while they waited", .unit = UNIT_COUNT },
	},
	.needs = TALLY_PIECES | TALLY_STARTS | TALLY_WAITS, .fields = BIT(FIELD_SUBMIT),
	.optional = BIT(FIELD_REQUEST) | BIT(FIELD_STATE),
};
