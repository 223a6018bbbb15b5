/* The measures of what held GPUs did: busy time, memory and energy. */
#include "gpuacct/base/decimal.h"
#include "ledger/measures/measure.h"
#include "ledger/measures/stints.h"

struct measured {
	const struct tally *tally;
	unsigned asked; /* of the three measures */
	struct stints stints;
};

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct measured *measured = *state = memory_zeroed(1, sizeof(*measured));
	const struct tally *tally = measured->tally = counted->tally;

	measured->asked =
		counted->measures & (BIT(MEASURE_BUSY) | BIT(MEASURE_MEMORY) | BIT(MEASURE_ENERGY));
	return stints_make(&measured->stints, &tally->selection, question_so_far(tally->question),
			   tally->request.is_unclipped, err);
}

static void release(void *state)
{
	stints_release(&((struct measured *)state)->stints);
	free(state);
}

/* As in reading_part(), each figure is shared by the one that bounds it. */
static struct run_work share_of_first(struct run_work whole, int64_t gpus, int64_t all)
{
	struct run_work share = { .all = { .measured_s = pro_rata(whole.all.measured_s, gpus, all),
					   .metered_s =
						   pro_rata(whole.all.metered_s, gpus, all) } };

	share.all.busy_s = pro_rata(whole.all.busy_s, share.all.measured_s, whole.all.measured_s);
	share.all.joules = pro_rata(whole.all.joules, share.all.metered_s, whole.all.metered_s);
	share.never_busy_s = pro_rata(whole.never_busy_s, share.all.measured_s - share.all.busy_s,
				      whole.all.measured_s - whole.all.busy_s);
	return share;
}

/*
 * A reading does not tell its GPU's type, so a run of several types or nodes is shared by their
 * counts.
 */
static void add_piece(const struct measured *measured, const struct piece *piece,
		      struct window window, struct run_work *sum)
{
	const int64_t gpus = piece->share->count[RESOURCE_GPU];
	const int64_t all = run_allocation(&measured->tally->data->runs, piece->run)->gpus;
	struct run_work whole = stints_add_up(&measured->stints, piece->run, window);
	struct run_work low = share_of_first(whole, piece->first_gpu, all);
	struct run_work high = share_of_first(whole, piece->first_gpu + gpus, all);

	sum->all.measured_s += high.all.measured_s - low.all.measured_s;
	sum->all.busy_s += high.all.busy_s - low.all.busy_s;
	sum->all.metered_s += high.all.metered_s - low.all.metered_s;
	sum->all.joules += high.all.joules - low.all.joules;
	sum->never_busy_s += high.never_busy_s - low.never_busy_s;
	if (gpus)
		sum->all.peak_memory = GREATER(sum->all.peak_memory, whole.all.peak_memory);
}

static struct run_work work_in(const struct measured *measured, const struct row *row,
			       struct window window)
{
	struct run_work sum = { 0 };

	for (size_t i = 0; i < row->piece_count && measured->stints.list.count; i++) {
		const struct piece *piece = row_piece(measured->tally, row, i);

		if (windows_meet(piece->window, window))
			add_piece(measured, piece, window_overlap(piece->window, window), &sum);
	}
	return sum;
}

static void fill_busy(const void *state, const struct row *row, struct cell *cells)
{
	const struct measured *measured = state;
	struct run_work work = work_in(measured, row, ALL_TIME);

	cells[2] = cell_integer(row_held(row) - work.all.measured_s);
	if (!measured->stints.has_busy)
		return;
	cells[BUSY_SECONDS] = cell_integer(work.all.busy_s);
	cells[BUSY_IDLE_SECONDS] = cell_integer(work.all.measured_s - work.all.busy_s);
	cells[3] = cell_percent(work.all.busy_s, work.all.measured_s);
	cells[4] = cell_integer(work.never_busy_s);
}

static void fill_memory(const void *state, const struct row *row, struct cell *cells)
{
	int64_t peak = work_in(state, row, ALL_TIME).all.peak_memory;

	if (peak)
		*cells = cell_integer(peak);
}

static void fill_energy(const void *state, const struct row *row, struct cell *cells)
{
	const struct measured *measured = state;
	struct work work = work_in(measured, row, ALL_TIME).all;

	if (work.metered_s)
		cells[0] = cell_integer(work.joules);
	if (measured->stints.has_energy)
		cells[1] = cell_integer(work.metered_s);
}

/* A source with no energy, say, earns no warning while it fills some column that was asked for. */
static void warn_of_unmeasured(const struct measured *measured, struct warnings *warnings)
{
	const struct stints *stints = &measured->stints;
	const int64_t held_s = row_held(&measured->tally->total);
	const unsigned known = (stints->has_busy ? BIT(MEASURE_BUSY) : 0) |
			       (stints->has_memory ? BIT(MEASURE_MEMORY) : 0) |
			       (stints->has_energy ? BIT(MEASURE_ENERGY) : 0);
	const struct measure *first = measured->asked & BIT(MEASURE_BUSY)     ? &busy_measure
				      : measured->asked & BIT(MEASURE_MEMORY) ? &memory_measure
									      : &energy_measure;

	if (!(measured->asked & known) && held_s)
		warnings_add(warnings, WARNING_BUSY_UNKNOWN, 1,
			     known ? "the readings have no figure for --show %s"
				   : "no run has a reading for --show %s",
			     first->name)
			->gpu_seconds = held_s;
}

static void finish(const void *state, struct report *report)
{
	const struct measured *measured = state;
	const struct cell *totals = report->totals;

	warn_of_unmeasured(measured, &report->warnings);
	if (!(measured->asked & BIT(MEASURE_BUSY)))
		return;
	while (report->columns.items[totals - report->totals].topic != TOPIC_BUSY)
		totals++;
	report->busy = (struct report_busy){ true, totals[BUSY_SECONDS].integer,
					     totals[BUSY_SECONDS].integer +
						     totals[BUSY_IDLE_SECONDS].integer };
	VECTOR_EACH(step, &report->trend) {
		struct work work =
			work_in(measured, &measured->tally->total, step->period.window).all;

		step->busy_s = work.busy_s;
		step->measured_s = work.measured_s;
	}
}

#define FROM_READINGS                                                                              \
	.needs = TALLY_PIECES, .optional = READING_FIELDS | BIT(FIELD_NODES), .prepare = prepare,  \
	.release = release, .finish = finish

const struct measure busy_measure = {
	"busy", fill_busy,
	.columns = {
		{ "busy_gpu_seconds", "Busy", "GPU time in which some kernel ran", UNIT_SECONDS,
		  .topic = TOPIC_BUSY, .adds_up = true },
		{ "idle_gpu_seconds", "Idle", "GPU time in which none did", UNIT_SECONDS,
		  .topic = TOPIC_BUSY, .adds_up = true },
		{ "unmeasured_gpu_seconds", "Unmeasured", "GPU time with no reading", UNIT_SECONDS,
		  .topic = TOPIC_BUSY, .adds_up = true },
		{ "busy_percent", "Busy share", "how much of the measured time was busy", UNIT_PERCENT,
		  .topic = TOPIC_BUSY, .is_figure = true },
		{ "never_busy_gpu_seconds", "Never busy", "idle time of GPUs that did nothing in their run", UNIT_SECONDS,
		  .topic = TOPIC_BUSY, .adds_up = true },
	},
	FROM_READINGS,
};

const struct measure memory_measure = {
	"memory", fill_memory,
	.columns = {
		{ "peak_memory_bytes", "Peak memory", "the most memory in use on one GPU", .unit = UNIT_BYTES },
	},
	FROM_READINGS,
};

const struct measure energy_measure = {
	"energy", fill_energy,
	.columns = {
		{ "energy_joules", "Energy", "what the held GPUs drew", UNIT_JOULES,
		  .adds_up = true },
		{ "energy_gpu_seconds", "Metered", "GPU time for which energy is known", UNIT_SECONDS,
		  .adds_up = true },
	},
	FROM_READINGS,
};
