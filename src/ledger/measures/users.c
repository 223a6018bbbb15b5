#include "ledger/holders.h"
#include "ledger/measures/measure.h"

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct counted *)state)->tally;
	SCOPED(holders) holders = { .set = &tally->data->runs };

	for (size_t i = 0; i < row->piece_count; i++)
		holders_add(&holders, row_piece(tally, row, i));
	*cells = cell_integer(holders.count);
}

const struct measure users_measure = {
	"users", fill,
	.columns = {
		{ "users", "Users", "people who held a GPU", .unit = UNIT_COUNT },
	},
	.needs = TALLY_PIECES, .fields = BIT(FIELD_USER),
};
