#include "ledger/measures/measure.h"

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;
	SCOPED(level) held = { .window = tally->question->period.window };

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);

		level_add(&held, piece->window, piece->share->count[RESOURCE_GPU]);
	}
	level_sweep(&held);
	*cells = cell_integer(held.highest);
}

const struct measure peak_measure = {
	"peak", fill,
	.columns = {
		{ "peak_gpus", "Peak", "the most GPUs held at one instant", .unit = UNIT_COUNT },
	},
	.needs = TALLY_PIECES,
};
