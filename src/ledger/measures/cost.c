#include "ledger/measures/measure.h"

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	(void)state;
	*cells = (struct cell){ CELL_MONEY, .integer = row->cost };
}

const struct measure cost_measure = {
	"cost", fill,
	.columns = {
		{ "cost", "Cost", "the charge", UNIT_MONEY,
		  .topic = TOPIC_COST, .is_figure = true, .adds_up = true },
	},
	.needs = TALLY_COSTS,
};
