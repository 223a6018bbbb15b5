/* How long jobs waited. */
#include "ledger/measures/measure.h"
#include "ledger/measures/starts.h"

static int64_t wait_of(const void *context, const struct run *run)
{
	(void)context;
	return run_ready(run) ? window_length(run_wait(run)) : -1;
}

static void fill_median(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;
	SCOPED(durations) waits = starts_measure(tally, row, wait_of, NULL);

	*cells = durations_median(&waits);
}

static void fill_queue(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;
	SCOPED(durations) waits = starts_measure(tally, row, wait_of, NULL);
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
