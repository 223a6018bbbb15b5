#include "gpuacct/model/states.h"
#include "ledger/measures/measure.h"

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;

	*cells = cell_integer(0);
	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);

		if (state_class_of(span_of(run_label(&tally->data->runs, piece->run,
						     FIELD_STATE))) == STATE_FAILED)
			cells->integer += piece_seconds(piece, RESOURCE_GPU);
	}
}

const struct measure failed_measure = {
	"failed", fill,
	.columns = {
		{ "failed_gpu_seconds", "Failed", "GPU time of runs that failed", UNIT_SECONDS,
		  .adds_up = true },
	},
	.needs = TALLY_PIECES, .fields = BIT(FIELD_STATE),
};
