#include "ledger/measures/measures.h"

const struct measure *const measures[MEASURE_COUNT] = {
	[MEASURE_CAPACITY] = &capacity_measure, [MEASURE_PEAK] = &peak_measure,
	[MEASURE_WAIT] = &wait_measure,		[MEASURE_FAILED] = &failed_measure,
	[MEASURE_SHARDS] = &shards_measure,	[MEASURE_COST] = &cost_measure,
	[MEASURE_DUE] = &due_measure,		[MEASURE_BUDGET] = &budget_measure,
	[MEASURE_QUEUE] = &queue_measure,	[MEASURE_BUSY] = &busy_measure,
	[MEASURE_MEMORY] = &memory_measure,	[MEASURE_ENERGY] = &energy_measure,
	[MEASURE_UNUSED] = &unused_measure,	[MEASURE_WEIGHTED] = &weighted_measure,
	[MEASURE_USERS] = &users_measure,	[MEASURE_JOBS] = &jobs_measure,
	[MEASURE_CHANGE] = &change_measure,
};

const struct column standard_columns[STANDARD_COLUMN_COUNT] = {
	[COLUMN_GPU_SECONDS] = { "gpu_seconds", NULL, "GPUs held, times how long", UNIT_SECONDS,
				 .adds_up = true },
	[COLUMN_GPU_HOURS] = { "gpu_hours", "GPU-hours", "GPUs held, times how long", UNIT_HOURS,
			       .heading_has_unit = true, .is_chief = true },
	[COLUMN_SHARE_PERCENT] = { "share_percent", "Share", "the share of all GPU time used",
				   UNIT_PERCENT, .gives_way = 1 },
	[COLUMN_RUNS] = { "runs", "Runs", "runs with GPU time", UNIT_COUNT, .gives_way = 2 },
};

size_t measure_columns(const struct measure *measure, const struct tables *tables,
		       struct column columns[MOST_MEASURE_COLUMNS])
{
	size_t width = 0;

	memcpy(columns, measure->columns, sizeof(measure->columns));
	if (measure->adapt)
		measure->adapt(tables, columns);
	while (width < MOST_MEASURE_COLUMNS && columns[width].name)
		width++;
	return width;
}

void measures_fill_standard(const struct row *row, int64_t total_s, struct cell *cells)
{
	cells[COLUMN_GPU_SECONDS] = cell_integer(row_held(row));
	cells[COLUMN_GPU_HOURS] = cell_hours(row_held(row));
	cells[COLUMN_SHARE_PERCENT] = total_s ? cell_percent(row_held(row), total_s) : cell_real(0);
	cells[COLUMN_RUNS] = cell_integer(row->runs);
}

static void show_piece(void *context, const struct piece *piece, const struct charge *charge)
{
	struct measuring *measuring = context;

	(void)charge;
	for (unsigned left = measuring->watching; left && piece->kind == PIECE_HELD;
	     left &= left - 1) {
		const int i = __builtin_ctz(left);

		measures[i]->watch(&measuring->own[i], measuring->counted.tally, piece);
	}
}

void measuring_watch(struct measuring *measuring, unsigned which, const struct tally *tally,
		     struct tally_request *request)
{
	measuring->counted.tally = tally;
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (!(which & BIT(i)) || !measures[i]->watch)
			continue;
		measuring->watching |= BIT(i);
		request->watch = show_piece;
		request->context = measuring;
		/* Of those that share a state, the first has it. */
		for (size_t later = i + 1; later < MEASURE_COUNT; later++)
			if (measures[later]->prepare == measures[i]->prepare)
				which &= ~BIT(later);
	}
}

static int prepare(struct measuring *measuring, size_t index, struct error *err)
{
	const struct measure *measure = measures[index];

	for (size_t i = 0; i < index; i++)
		if (measuring->own[i] && measures[i]->prepare == measure->prepare) {
			measuring->states[index] = measuring->own[i];
			return 0;
		}
	measuring->distinct |= BIT(index);
	if (measure->prepare &&
	    measure->prepare(&measuring->counted, &measuring->own[index], err) < 0)
		return -1;
	measuring->states[index] =
		measuring->own[index] ? measuring->own[index] : &measuring->counted;
	return 0;
}

int measuring_begin(struct measuring *measuring, const struct counted *counted, struct error *err)
{
	struct column columns[MOST_MEASURE_COLUMNS];
	size_t end = counted->key_count + STANDARD_COLUMN_COUNT;

	measuring->counted = *counted;
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (counted->measures & BIT(i)) {
			end += measure_columns(measures[i], counted->tally->request.tables,
					       columns);
			if (prepare(measuring, i, err) < 0)
				return -1;
		}
		measuring->ends[i] = end;
	}
	return 0;
}

void measuring_release(struct measuring *measuring)
{
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (measuring->own[i])
			measures[i]->release(measuring->own[i]);
}

unsigned measuring_owner(const struct measuring *measuring, size_t column)
{
	size_t index = 0;

	if (column < measuring->counted.key_count + STANDARD_COLUMN_COUNT)
		return 0;
	while (column >= measuring->ends[index])
		index++;
	return BIT(index);
}

void measuring_fill(const struct measuring *measuring, unsigned which, const struct row *row,
		    struct cell *cells)
{
	const struct tally *tally = measuring->counted.tally;
	size_t first = measuring->counted.key_count + STANDARD_COLUMN_COUNT;

	measures_fill_standard(row, row_held(&tally->total), cells + measuring->counted.key_count);
	for (size_t i = 0; which >> i; first = measuring->ends[i++]) {
		if (!(which & BIT(i)))
			continue;
		memset(cells + first, 0, (measuring->ends[i] - first) * sizeof(*cells));
		measures[i]->fill(measuring->states[i], row, cells + first);
	}
}

void measuring_warn(const struct measuring *measuring, unsigned which, const struct row *row,
		    struct warnings *warnings)
{
	for (size_t i = 0; which >> i; i++)
		if ((which & BIT(i)) && measures[i]->warn)
			measures[i]->warn(measuring->states[i], row, warnings);
}

void measuring_finish(const struct measuring *measuring, struct report *report)
{
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if ((measuring->distinct & BIT(i)) && measures[i]->finish)
			measures[i]->finish(measuring->states[i], report);
}
