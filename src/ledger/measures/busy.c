/* The measures of what held GPUs did: busy time, memory and energy. */
#include "gpuacct/base/decimal.h"
#include "ledger/measures/measure.h"
#include "ledger/measures/stints.h"

struct measured {
	const struct tally *tally;
	unsigned asked; /* of the three measures */
	struct stints stints;
	VECTOR(struct run_work) rows; /* up to the last that has a piece */
};

static struct stints stints_for(const struct tally *tally)
{
	return (struct stints){ &tally->selection, question_so_far(tally->question),
				.is_unclipped = tally->request.is_unclipped };
}

static struct measured *measured_at(void **state, const struct tally *tally)
{
	if (!*state) {
		struct measured *measured = *state = memory_resize(NULL, 1, sizeof(*measured));

		*measured = (struct measured){ tally, .stints = stints_for(tally) };
	}
	return *state;
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct measured *measured = measured_at(state, counted->tally);

	measured->asked =
		counted->measures & (BIT(MEASURE_BUSY) | BIT(MEASURE_MEMORY) | BIT(MEASURE_ENERGY));
	return stints_finish(&measured->stints, err);
}

static void release(void *state)
{
	struct measured *measured = state;

	stints_release(&measured->stints);
	free(measured->rows.items);
	free(measured);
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
static struct run_work work_of_piece(struct stints *stints, const struct piece *piece,
				     struct window window)
{
	const int64_t gpus = piece->share->count[RESOURCE_GPU];
	const int64_t all = run_allocation(stints->selection->set, piece->run)->gpus;
	struct run_work whole = stints_add_up(stints, piece->run, window);
	struct run_work low = share_of_first(whole, piece->first_gpu, all);
	struct run_work high = share_of_first(whole, piece->first_gpu + gpus, all);

	return (struct run_work){
		{ high.all.measured_s - low.all.measured_s, high.all.busy_s - low.all.busy_s,
		  high.all.metered_s - low.all.metered_s, high.all.joules - low.all.joules,
		  gpus ? whole.all.peak_memory : 0 },
		high.never_busy_s - low.never_busy_s
	};
}

static void add_work(struct run_work *sum, struct run_work more)
{
	sum->all.measured_s += more.all.measured_s;
	sum->all.busy_s += more.all.busy_s;
	sum->all.metered_s += more.all.metered_s;
	sum->all.joules += more.all.joules;
	sum->all.peak_memory = GREATER(sum->all.peak_memory, more.all.peak_memory);
	sum->never_busy_s += more.never_busy_s;
}

static void watch(void **state, const struct tally *tally, const struct piece *piece)
{
	struct measured *measured = measured_at(state, tally);

	VECTOR_LENGTHEN(&measured->rows, (size_t)piece->row + 1);
	add_work(&measured->rows.items[piece->row],
		 work_of_piece(&measured->stints, piece, piece->window));
}

static struct run_work work_in(const struct measured *measured, const struct row *row)
{
	const struct tally *tally = measured->tally;
	struct run_work sum = { 0 };

	if (row->keys) {
		const size_t place = (size_t)(row - tally->rows.items);

		return place < measured->rows.count ? measured->rows.items[place] : sum;
	}
	for (size_t i = 0; i < measured->rows.count; i++)
		if (row == &tally->total || tally->rows.items[i].is_folded)
			add_work(&sum, measured->rows.items[i]);
	return sum;
}

static void fill_busy(const void *state, const struct row *row, struct cell *cells)
{
	const struct measured *measured = state;
	struct run_work work = work_in(measured, row);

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
	int64_t peak = work_in(state, row).all.peak_memory;

	if (peak)
		*cells = cell_integer(peak);
}

static void fill_energy(const void *state, const struct row *row, struct cell *cells)
{
	const struct measured *measured = state;
	struct work work = work_in(measured, row).all;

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

static void add_to_trend(const struct tally *tally, struct report *report)
{
	SCOPED(stints) stints = stints_for(tally);

	VECTOR_EACH(piece, &tally->pieces) {
		VECTOR_EACH(step, &report->trend) {
			const struct window both =
				window_overlap(piece->window, step->period.window);
			struct work work;

			if (!window_length(both))
				continue;
			work = work_of_piece(&stints, piece, both).all;
			step->busy_s += work.busy_s;
			step->measured_s += work.measured_s;
		}
	}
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
	add_to_trend(measured->tally, report);
}

#define FROM_READINGS                                                                              \
	.watch = watch, .optional = READING_FIELDS | BIT(FIELD_NODES), .prepare = prepare,         \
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
