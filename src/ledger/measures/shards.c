#include "ledger/measures/measure.h"

/* False if a sum is too large. */
static bool add_up(const struct tally *tally, const struct row *row, struct cell *cells)
{
	cells[0] = cells[1] = cell_integer(0);
	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);

		if (__builtin_add_overflow(cells[0].integer, piece_seconds(piece, RESOURCE_SHARD),
					   &cells[0].integer) ||
		    __builtin_add_overflow(cells[1].integer, piece_seconds(piece, RESOURCE_MPS),
					   &cells[1].integer))
			return false;
	}
	return true;
}

static int check_total(const struct counted *counted, void **state, struct error *err)
{
	struct cell cells[2];

	(void)state;
	if (!add_up(counted->tally, &counted->tally->total, cells))
		return error_set(err, "the time on shards or MPS is too large to add up; ask for a "
				      "shorter period");
	return 0;
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	add_up(((const struct counted *)state)->tally, row, cells);
}

const struct measure shards_measure = {
	"shards", fill,
	.columns = {
		{ "shard_seconds", "Shard-hours", "shards held, times how long", UNIT_SECONDS,
		  .heading_has_unit = true, .adds_up = true },
		{ "mps_seconds", "MPS-hours", "MPS shares held, times how long", UNIT_SECONDS,
		  .heading_has_unit = true, .adds_up = true },
	},
	.needs = TALLY_PIECES | TALLY_FRACTIONS, .prepare = check_total,
};
