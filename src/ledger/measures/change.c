/* What --compare adds. */
#include "ledger/measures/measure.h"

enum {
	BEFORE,
	CHANGE,
	COST_BEFORE,
	CHANGE_COLUMN_COUNT
};

static void adapt(const struct tables *tables, struct column *columns)
{
	if (!tables->rates.path)
		columns[COST_BEFORE].name = NULL;
}

static void add_earlier(const struct counted *counted, const struct row *row, struct row *sum)
{
	const struct row *same =
		row->keys ? tally_find_row(counted->earlier, row->keys) : &counted->earlier->total;

	if (same) {
		sum->gpu_seconds[PIECE_HELD] += row_held(same);
		sum->cost += same->cost;
	}
}

/* With jobs missing, a figure is only a lower bound, and any change would be made up. */
static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct counted *counted = state;
	struct row before = { 0 };

	if (!counted->earlier)
		return;
	if (row != &counted->tally->others)
		add_earlier(counted, row, &before);
	else
		VECTOR_EACH(folded, &counted->tally->rows)
			if (folded->is_folded)
				add_earlier(counted, folded, &before);
	cells[BEFORE] = cell_integer(row_held(&before));
	if (!counted->lacks_jobs)
		cells[CHANGE] = cell_percent(row_held(row) - row_held(&before), row_held(&before));
	if (counted->earlier->request.needs & TALLY_COSTS)
		cells[COST_BEFORE] = (struct cell){ CELL_MONEY, .integer = before.cost };
}

static void finish(const void *state, struct report *report)
{
	const struct counted *counted = state;
	struct cell cells[CHANGE_COLUMN_COUNT] = { 0 };

	fill(state, &counted->tally->total, cells);
	report->previous.change_percent = cells[CHANGE];
	report->previous.cost = cells[COST_BEFORE];
	if (!counted->lacks_jobs)
		report->previous.cost_change_percent =
			cell_percent(counted->tally->total.cost - cells[COST_BEFORE].integer,
				     cells[COST_BEFORE].integer);
}

const struct measure change_measure = {
	NULL, fill,
	.columns = {
		{ "previous_gpu_seconds", "Before", "GPU time in the earlier period", UNIT_SECONDS,
		  .adds_up = true },
		{ "change_percent", "Change", "how much more GPU time was used than then", UNIT_CHANGE,
		  .is_chief = true },
		{ "previous_cost", "Cost before", "the charge for the earlier period", UNIT_MONEY,
		  .adds_up = true },
	},
	.adapt = adapt, .finish = finish,
};
