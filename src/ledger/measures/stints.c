#include "ledger/measures/stints.h"

#include "gpuacct/model/run_readings.h"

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

struct stint_maker {
	struct stints *stints;
	struct run_readings list;
	VECTOR(struct candidate) open;
	struct gpu_marks *gpus; /* by name */
	size_t run_mark, poll_mark;
	int64_t held_gpus, joules;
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

static struct poll poll_from(struct stint_maker *sweep, struct candidate *first)
{
	const struct candidate *last = sweep->open.items + sweep->open.count;
	struct poll poll = { first, first, 0 };
	int64_t counted = 0;

	sweep->poll_mark++;
	for (; poll.end < last && poll.end->reading->origin == first->reading->origin; poll.end++) {
		size_t *mark = &sweep->gpus[poll.end->reading->gpu].counted_in_poll;

		poll.end->is_counted = poll.end->coverage && counted < sweep->held_gpus &&
				       *mark != sweep->poll_mark;
		if (!poll.end->is_counted)
			continue;
		*mark = sweep->poll_mark;
		poll.coverage += poll.end->coverage;
		counted++;
	}
	return poll;
}

/*
 * Of two sources that measured as much, the finer wins. Names decide the rest, whatever the order
 * of the files.
 */
static bool is_better(const struct stint_maker *sweep, struct poll poll, struct poll best)
{
	const struct intern *names = &sweep->stints->set->readings.names;
	const struct reading *a = poll.first->reading, *b = best.first->reading;

	if (poll.coverage != best.coverage)
		return poll.coverage > best.coverage;
	if (a->until - a->since != b->until - b->since)
		return a->until - a->since < b->until - b->since;
	return strcmp(intern_string(names, a->origin), intern_string(names, b->origin)) < 0;
}

/* Set `is_counted` in the open readings that count, for energy or else for busy time. */
static void choose(struct stint_maker *sweep, bool for_energy)
{
	struct poll best;

	VECTOR_EACH(candidate, &sweep->open) {
		const struct reading *reading = candidate->reading;

		candidate->coverage =
			((uint64_t)(for_energy ? reading->metered : reading->measured) << 32) /
			(reading->until - reading->since);
	}
	VECTOR_SORT(&sweep->open, by_origin_then_merit);
	best = poll_from(sweep, sweep->open.items);
	for (struct poll poll = best; poll.end < sweep->open.items + sweep->open.count;) {
		poll = poll_from(sweep, poll.end);
		if (is_better(sweep, poll, best))
			best = poll;
	}
	VECTOR_EACH(candidate, &sweep->open)
		candidate->is_counted &= candidate >= best.first && candidate < best.end;
}

/* Busy time and energy are chosen apart, since jobstats has only the first. */
static void add_stretch(struct stint_maker *sweep, struct window stretch)
{
	struct stints *stints = sweep->stints;

	choose(sweep, false);
	VECTOR_EACH(candidate, &sweep->open)
		candidate->tells_busy = candidate->is_counted;
	choose(sweep, true);
	VECTOR_EACH(candidate, &sweep->open) {
		const struct reading *reading = candidate->reading;

		if (!candidate->tells_busy && !candidate->is_counted && !reading->peak_memory)
			continue;
		*VECTOR_PUSH(&stints->list) = (struct stint){
			(uint32_t)(reading - stints->set->readings.readings.items),
			(uint32_t)stretch.since,
			(uint32_t)stretch.until,
			candidate->tells_busy,
			candidate->is_counted,
			sweep->gpus[reading->gpu].busy_in_run != sweep->run_mark,
		};
		stints->has_busy |= candidate->tells_busy;
		stints->has_energy |= candidate->is_counted;
		stints->has_memory |= reading->peak_memory > 0;
	}
}

static void close_before(struct stint_maker *sweep, int64_t instant)
{
	size_t kept = 0;

	VECTOR_EACH(candidate, &sweep->open)
		if (candidate->reading->until > instant)
			sweep->open.items[kept++] = *candidate;
	sweep->open.count = kept;
}

static void add_run(struct stint_maker *sweep, const struct run *run, struct window left)
{
	const struct run_set *set = sweep->stints->set;
	size_t next = 0;

	run_readings_find(&sweep->list, &set->readings, set, run, left);
	VECTOR_SORT(&sweep->list.found, by_since);
	sweep->held_gpus = run_allocation(set, run)->gpus;
	sweep->run_mark++;
	VECTOR_EACH(found, &sweep->list.found) {
		if ((*found)->busy_ms)
			sweep->gpus[(*found)->gpu].busy_in_run = sweep->run_mark;
		sweep->joules = LESSER(sweep->joules + (int64_t)(*found)->joules, MOST_JOULES);
	}
	for (sweep->open.count = 0; window_length(left); close_before(sweep, left.since)) {
		const struct reading **found = sweep->list.found.items;
		struct window stretch = left;

		for (; next < sweep->list.found.count && found[next]->since <= left.since; next++)
			*VECTOR_PUSH(&sweep->open) = (struct candidate){ .reading = found[next] };
		if (next < sweep->list.found.count)
			stretch.until = found[next]->since;
		VECTOR_EACH(candidate, &sweep->open)
			stretch.until = LESSER(stretch.until, candidate->reading->until);
		if (sweep->open.count)
			add_stretch(sweep, stretch);
		left.since = stretch.until;
	}
}

int stints_make(struct stints *stints, const struct selection *selection, struct window period,
		bool is_unclipped, struct error *err)
{
	const struct run_set *set = selection->set;
	struct stint_maker sweep = { .stints = stints };

	if (set->readings.readings.count == 0)
		return 0;
	stints->set = set;
	stints->firsts = memory_zeroed(set->runs.count + 1, sizeof(*stints->firsts));
	sweep.gpus = memory_zeroed((size_t)set->readings.names.count + 1, sizeof(*sweep.gpus));
	for (size_t i = 0; i < set->runs.count; i++) {
		const struct run *run = &set->runs.items[i];
		struct window held = window_overlap(run_window(run), period);

		if (window_length(held) && selection_has_run(selection, run))
			add_run(&sweep, run, is_unclipped ? run_window(run) : held);
		stints->firsts[i + 1] = stints->list.count;
	}
	run_readings_release(&sweep.list);
	free(sweep.open.items);
	free(sweep.gpus);
	if (sweep.joules == MOST_JOULES)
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

struct run_work stints_add_up(const struct stints *stints, const struct run *run,
			      struct window window)
{
	const struct stint *list = stints->list.items;
	struct run_work sum = { 0 };
	size_t low, end;

	if (!list)
		return sum;
	low = stints->firsts[run - stints->set->runs.items];
	end = stints->firsts[run - stints->set->runs.items + 1];
	for (size_t high = end; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (list[middle].until <= window.since)
			low = middle + 1;
		else
			high = middle;
	}
	for (const struct stint *stint = list + low;
	     stint < list + end && stint->since < window.until; stint++)
		add_stint(&sum, stint,
			  reading_part(&stints->set->readings.readings.items[stint->reading],
				       window_overlap(window, (struct window){ stint->since,
									       stint->until })));
	return sum;
}

void stints_release(struct stints *stints)
{
	free(stints->list.items);
	free(stints->firsts);
	*stints = (struct stints){ 0 };
}
