/* How many jobs began, and how long they ran. */
#include "ledger/measures/measure.h"
#include "ledger/measures/starts.h"

/* The runs of a resized job have one Start. Those of a requeued one do not. */
struct attempt {
	uint64_t job;
	uint32_t cluster, start;
};

struct jobs {
	const struct tally *tally;
	MAP(uint32_t) ends; /* of the attempts that were resized */
};

static struct attempt attempt_of(const struct jobs *jobs, const struct run *run)
{
	const struct labels *labels = run_set_labels(&jobs->tally->data->runs, run->labels);

	return (struct attempt){ run->job, labels->of[FIELD_CLUSTER], run->start };
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct jobs *jobs = *state = memory_zeroed(1, sizeof(*jobs));

	(void)err;
	jobs->tally = counted->tally;
	VECTOR_EACH(run, &jobs->tally->data->runs.runs) {
		if (run->job && run->start && run->begin > run->start) {
			const struct attempt attempt = attempt_of(jobs, run);
			uint32_t *end = MAP_ADD(&jobs->ends, BYTES_OF(attempt), NULL);

			*end = GREATER(*end, run->end);
		}
	}
	return 0;
}

static void release(void *state)
{
	MAP_RELEASE(&((struct jobs *)state)->ends);
	free(state);
}

static int64_t length_of(const void *context, const struct run *first)
{
	const struct jobs *jobs = context;
	const struct attempt attempt = attempt_of(jobs, first);
	const uint32_t *last_end = MAP_FIND(&jobs->ends, BYTES_OF(attempt));
	const int64_t end = GREATER(first->end, last_end ? *last_end : 0);

	return LESSER(end, jobs->tally->question->now) - first->start;
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct jobs *jobs = state;
	SCOPED(durations) lengths = starts_measure(jobs->tally, row, length_of, jobs);

	cells[0] = cell_integer((int64_t)lengths.count);
	cells[1] = durations_median(&lengths);
}

const struct measure jobs_measure = {
	"jobs", fill,
	.columns = {
		{ "started_jobs", "Jobs", "GPU jobs that began", .unit = UNIT_COUNT },
		{ "median_run_seconds", "Median run", "the median time that they ran", .unit = UNIT_DURATION },
	},
	.needs = TALLY_PIECES | TALLY_STARTS, .optional = BIT(FIELD_SUBMIT) | BIT(FIELD_STATE),
	.prepare = prepare, .release = release,
};
