/* What --compare adds. */
#include "ledger/measures/measure.h"

static int64_t used_before(const struct counted *counted, const struct row *row)
{
	const struct row *same = &counted->earlier->total;
	int64_t sum = 0;

	if (row == &counted->tally->others) {
		VECTOR_EACH(folded, &counted->tally->rows)
			sum += folded->is_folded ? used_before(counted, folded) : 0;
		return sum;
	}
	if (row->keys)
		same = tally_find_row(counted->earlier, row->keys);
	return same ? row_held(same) : 0;
}

/* With jobs missing, a figure is only a lower bound, and any change would be made up. */
static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct counted *counted = state;

	if (!counted->earlier)
		return;
	cells[0] = cell_integer(used_before(counted, row));
	if (!counted->lacks_jobs)
		cells[1] = cell_percent(row_held(row) - cells[0].integer, cells[0].integer);
}

static void finish(const void *state, struct report *report)
{
	struct cell cells[2] = { 0 };

	fill(state, &((const struct counted *)state)->tally->total, cells);
	report->previous.change_percent = cells[1];
}

const struct measure change_measure = {
	NULL, fill,
	.columns = {
		{ "previous_gpu_seconds", "Before", "GPU time in the earlier period", UNIT_SECONDS,
		  .adds_up = true },
		{ "change_percent", "Change", "how much more GPU time was used than then", UNIT_CHANGE,
		  .is_chief = true },
	},
	.finish = finish,
};
