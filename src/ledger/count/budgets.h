/* Which budget a piece or a row spends. A row of a report with budgets is a name and its grant. */
#pragma once

#include "ledger/count/tally.h"

struct budget {
	struct cell name;
	const struct rule *rule; /* NULL if the name has none */
};

/* The rule of 0, with no dates, for the time that none of a name's grants covers. */
extern const struct rule no_grant;

/* Tells a name's rows apart by their rule. It has no column, so it is always the last key. */
extern const struct key grant_key;

const struct key *budgets_key(const struct tables *tables);

/* A name's last that meets a window, else no_grant. If no row names it, those of the blank row. */
const struct rule *budgets_find(const struct tables *tables, const struct cell *name,
				struct window window);

/* The cell of grant_key. */
struct cell budgets_cell(const struct tables *tables, const struct rule *rule);

const struct rule *budgets_of_piece(struct key_reader *reader, const struct piece *piece);

/* The place of the budgets' key among the cells of some keys. */
size_t budgets_place(const struct tables *tables, const struct keys *keys);

/* Without grant_key, the name's last in the period. None for the totals and the others. */
struct budget budgets_of_row(const struct tally *tally, const struct row *row);

/* Tells budgets apart in a MAP. It lasts until `out` is next used. */
struct span budget_identity(struct budget budget, struct buffer *out);
