#include "ledger/measures/stints.h"

/* Far above any real total, and low enough that one more reading cannot overflow it. */
#define MOST_JOULES (INT64_C(1) << 62)

/* A reading that is open in the stretch at hand. */
struct candidate {
	const struct reading *reading;
	uint64_t coverage; /* how much of its time it knows of, out of 2^32 */
	bool is_counted, tells_busy;
};

/* A mark is the number of a run or of a poll, so that no table needs clearing. */
struct gpu_marks {
	size_t busy_in_run, counted_in_poll;
};

static int by_since(const void *left, const void *right)
{
	const struct reading *const *a = left, *const *b = right;

	return COMPARE((*a)->since, (*b)->since);
}

/* Among equals the longer is the later capture, and the busier calls nothing idle by mistake. */
static int by_origin_then_merit(const void *left, const void *right)
{
	const struct candidate *first = left, *second = right;
	const struct reading *a = first->reading, *b = second->reading;

	if (a->origin != b->origin)
		return COMPARE(a->origin, b->origin);
	if (first->coverage != second->coverage)
		return COMPARE(second->coverage, first->coverage);
	if (a->until - a->since != b->until - b->since)
		return COMPARE(b->until - b->since, a->until - a->since);
	if (a->busy_ms != b->busy_ms)
		return COMPARE(b->busy_ms, a->busy_ms);
	return a->joules != b->joules ? COMPARE(b->joules, a->joules) : COMPARE(a->since, b->since);
}

/* The open readings of one origin. */
struct poll {
	struct candidate *first, *end;
	uint64_t coverage;
};

static struct poll poll_from(struct stints *stints, struct candidate *first)
{
	const struct candidate *last = stints->open.items + stints->open.count;
	struct poll poll = { first, first, 0 };
	int64_t counted = 0;

	stints->poll_mark++;
	for (; poll.end < last && poll.end->reading->origin == first->reading->origin; poll.end++) {
		size_t *mark = &stints->gpus[poll.end->reading->gpu].counted_in_poll;

		poll.end->is_counted = poll.end->coverage && counted < stints->held_gpus &&
				       *mark != stints->poll_mark;
		if (!poll.end->is_counted)
			continue;
		*mark = stints->poll_mark;
		poll.coverage += poll.end->coverage;
		counted++;
	}
	return poll;
}

/*
 * Of two sources that measured as much, the finer wins. Names decide the rest, whatever the order
 * of the files.
 */
static bool is_better(const struct stints *stints, struct poll poll, struct poll best)
{
	const struct intern *names = &stints->selection->set->readings.names;
	const struct reading *a = poll.first->reading, *b = best.first->reading;

	if (poll.coverage != best.coverage)
		return poll.coverage > best.coverage;
	if (a->until - a->since != b->until - b->since)
		return a->until - a->since < b->until - b->since;
	return strcmp(intern_string(names, a->origin), intern_string(names, b->origin)) < 0;
}

/* Set `is_counted` in the open readings that count, for energy or else for busy time. */
static void choose(struct stints *stints, bool for_energy)
{
	struct poll best;

	VECTOR_EACH(candidate, &stints->open) {
		const struct reading *reading = candidate->reading;

		candidate->coverage =
			((uint64_t)(for_energy ? reading->metered : reading->measured) << 32) /
			(reading->until - reading->since);
	}
	VECTOR_SORT(&stints->open, by_origin_then_merit);
	best = poll_from(stints, stints->open.items);
	for (struct poll poll = best; poll.end < stints->open.items + stints->open.count;) {
		poll = poll_from(stints, poll.end);
		if (is_better(stints, poll, best))
			best = poll;
	}
	VECTOR_EACH(candidate, &stints->open)
		candidate->is_counted &= candidate >= best.first && candidate < best.end;
}

/* Busy time and energy are chosen apart, since jobstats has only the first. */
static void add_stretch(struct stints *stints, struct window stretch)
{
	choose(stints, false);
	VECTOR_EACH(candidate, &stints->open)
		candidate->tells_busy = candidate->is_counted;
	choose(stints, true);
	VECTOR_EACH(candidate, &stints->open) {
		const struct reading *reading = candidate->reading;

		if (!candidate->tells_busy && !candidate->is_counted && !reading->peak_memory)
			continue;
		*VECTOR_PUSH(&stints->list) = (struct stint){
			reading,
			(uint32_t)stretch.since,
			(uint32_t)stretch.until,
			candidate->tells_busy,
			candidate->is_counted,
			stints->gpus[reading->gpu].busy_in_run != stints->passed,
		};
		stints->has_busy |= candidate->tells_busy;
		stints->has_energy |= candidate->is_counted;
		stints->has_memory |= reading->peak_memory > 0;
	}
}

static void close_before(struct stints *stints, int64_t instant)
{
	size_t kept = 0;

	VECTOR_EACH(candidate, &stints->open)
		if (candidate->reading->until > instant)
			stints->open.items[kept++] = *candidate;
	stints->open.count = kept;
}

static void add_run(struct stints *stints, const struct run *run, struct window left)
{
	const struct run_set *set = stints->selection->set;
	size_t next = 0;

	run_readings_find(&stints->readings, &set->readings, set, run, left);
	VECTOR_SORT(&stints->readings.found, by_since);
	stints->held_gpus = run_allocation(set, run)->gpus;
	VECTOR_EACH(found, &stints->readings.found) {
		if ((*found)->busy_ms)
			stints->gpus[(*found)->gpu].busy_in_run = stints->passed;
		stints->joules = LESSER(stints->joules + (int64_t)(*found)->joules, MOST_JOULES);
	}
	for (stints->open.count = 0; window_length(left); close_before(stints, left.since)) {
		const struct reading **found = stints->readings.found.items;
		struct window stretch = left;

		for (; next < stints->readings.found.count && found[next]->since <= left.since;
		     next++)
			*VECTOR_PUSH(&stints->open) = (struct candidate){ .reading = found[next] };
		if (next < stints->readings.found.count)
			stretch.until = found[next]->since;
		VECTOR_EACH(candidate, &stints->open)
			stretch.until = LESSER(stretch.until, candidate->reading->until);
		if (stints->open.count)
			add_stretch(stints, stretch);
		left.since = stretch.until;
	}
}

static void pass_runs(struct stints *stints, size_t count)
{
	const struct run_set *set = stints->selection->set;

	if (set->readings.readings.count == 0)
		return;
	if (!stints->gpus)
		stints->gpus =
			memory_zeroed((size_t)set->readings.names.count + 1, sizeof(*stints->gpus));
	while (stints->passed < count) {
		const struct run *run = &set->runs.items[stints->passed++];
		struct window held = window_overlap(run_window(run), stints->period);

		stints->list.count = 0;
		if (window_length(held) && selection_has_run(stints->selection, run))
			add_run(stints, run, stints->is_unclipped ? run_window(run) : held);
	}
}

int stints_finish(struct stints *stints, struct error *err)
{
	pass_runs(stints, stints->selection->set->runs.count);
	if (stints->joules == MOST_JOULES)
		return error_set(err,
				 "the energy is too large to add up; ask for a shorter period");
	return 0;
}

static void add_stint(struct run_work *sum, const struct stint *stint, struct work part)
{
	sum->all.peak_memory = GREATER(sum->all.peak_memory, part.peak_memory);
	if (stint->tells_busy) {
		sum->all.measured_s += part.measured_s;
		sum->all.busy_s += part.busy_s;
		sum->never_busy_s += stint->is_never_busy ? part.measured_s : 0;
	}
	if (stint->tells_energy) {
		sum->all.metered_s += part.metered_s;
		sum->all.joules += part.joules;
	}
}

struct run_work stints_add_up(struct stints *stints, const struct run *run, struct window window)
{
	struct run_work sum = { 0 };
	size_t low = 0;

	pass_runs(stints, (size_t)(run - stints->selection->set->runs.items) + 1);
	if (stints->joules == MOST_JOULES)
		return sum;
	for (size_t high = stints->list.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (stints->list.items[middle].until <= window.since)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < stints->list.count && stints->list.items[low].since < window.until; low++) {
		const struct stint *stint = &stints->list.items[low];
		const struct window stretch = { stint->since, stint->until };

		add_stint(&sum, stint,
			  reading_part(stint->reading, window_overlap(window, stretch)));
	}
	return sum;
}

void stints_release(struct stints *stints)
{
	free(stints->list.items);
	run_readings_release(&stints->readings);
	free(stints->open.items);
	free(stints->gpus);
}
