/* The measures of what held GPUs did: busy time, memory and energy. */
#include "gpuacct/base/decimal.h"
#include "ledger/ledger.h"

/* Some of a run's GPUs, by their places among all that it held. */
struct gpu_range {
	int64_t first, end, all;
};

static struct gpu_range range_of(const struct ledger *ledger, const struct piece *piece)
{
	const int64_t first = piece->first_gpu;

	return (struct gpu_range){ first, first + piece->share->count[RESOURCE_GPU],
				   run_allocation(&ledger->data->runs, piece->run)->gpus };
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
static void add_piece(const struct ledger *ledger, const struct piece *piece, struct window window,
		      struct run_work *sum)
{
	struct run_work whole = stints_add_up(&ledger->stints, piece->run, window);
	struct gpu_range range = range_of(ledger, piece);
	struct run_work low = share_of_first(whole, range.first, range.all);
	struct run_work high = share_of_first(whole, range.end, range.all);

	sum->all.measured_s += high.all.measured_s - low.all.measured_s;
	sum->all.busy_s += high.all.busy_s - low.all.busy_s;
	sum->all.metered_s += high.all.metered_s - low.all.metered_s;
	sum->all.joules += high.all.joules - low.all.joules;
	sum->never_busy_s += high.never_busy_s - low.never_busy_s;
	if (range.end > range.first)
		sum->all.peak_memory = GREATER(sum->all.peak_memory, whole.all.peak_memory);
}

static struct run_work work_in(const struct ledger *ledger, const struct row *row)
{
	struct run_work sum = { 0 };

	for (size_t i = 0; i < row->piece_count && ledger->stints.list.count; i++)
		add_piece(ledger, &row->pieces[i], row->pieces[i].window, &sum);
	return sum;
}

int busy_prepare(struct ledger *ledger, struct error *err)
{
	if (!(ledger->plan->measures & READING_MEASURES))
		return 0;
	return stints_make(&ledger->stints, &ledger->selection, question_so_far(ledger->question),
			   ledger->plan->is_unclipped, err);
}

int busy_fill_time(struct ledger *ledger, const struct row *row, struct cell *cells,
		   struct error *err)
{
	struct run_work work = work_in(ledger, row);

	(void)err;
	if (row == &ledger->total)
		ledger->report->busy =
			(struct report_busy){ true, work.all.busy_s, work.all.measured_s };
	cells[2] = cell_integer(row->gpu_seconds - work.all.measured_s);
	if (!ledger->stints.has_busy)
		return 0;
	cells[0] = cell_integer(work.all.busy_s);
	cells[1] = cell_integer(work.all.measured_s - work.all.busy_s);
	cells[3] = cell_percent(work.all.busy_s, work.all.measured_s);
	cells[4] = cell_integer(work.never_busy_s);
	return 0;
}

int busy_fill_memory(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	int64_t peak = work_in(ledger, row).all.peak_memory;

	(void)err;
	if (peak)
		*cells = cell_integer(peak);
	return 0;
}

int busy_fill_energy(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err)
{
	struct work work = work_in(ledger, row).all;

	(void)err;
	if (work.metered_s)
		cells[0] = cell_integer(work.joules);
	if (ledger->stints.has_energy)
		cells[1] = cell_integer(work.metered_s);
	return 0;
}

void busy_add_to_trend(struct ledger *ledger)
{
	if (!(ledger->plan->measures & BIT(MEASURE_BUSY)) || !ledger->stints.has_busy)
		return;
	for (size_t i = 0; i < ledger->total.piece_count; i++) {
		const struct piece *piece = &ledger->total.pieces[i];

		VECTOR_EACH(step, &ledger->report->trend) {
			struct window part = window_overlap(piece->window, step->period.window);
			struct run_work work = { 0 };

			if (!window_length(part))
				continue;
			add_piece(ledger, piece, part, &work);
			step->busy_s += work.all.busy_s;
			step->measured_s += work.all.measured_s;
		}
	}
}

/* A source with no energy, say, earns no warning while it fills some column that was asked for. */
void warn_of_unmeasured(struct ledger *ledger)
{
	const struct stints *stints = &ledger->stints;
	unsigned asked = ledger->plan->measures & READING_MEASURES;
	unsigned known = (stints->has_busy ? BIT(MEASURE_BUSY) : 0) |
			 (stints->has_memory ? BIT(MEASURE_MEMORY) : 0) |
			 (stints->has_energy ? BIT(MEASURE_ENERGY) : 0);

	if (asked && !(asked & known) && ledger->total.gpu_seconds)
		warnings_add(&ledger->report->warnings, WARNING_BUSY_UNKNOWN, 1,
			     known ? "the readings have no figure for --show %s"
				   : "no run has a reading for --show %s",
			     measures[__builtin_ctz(asked)].name)
			->gpu_seconds = ledger->total.gpu_seconds;
}
