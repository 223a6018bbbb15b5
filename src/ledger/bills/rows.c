#include "ledger/bills/rows.h"

void bill_rows_request(const struct bills *bills, struct tally_request *request)
{
	request->undivided = (struct undivided){ bills->plan->payer, &bills->undivided };
	request->has_closed_rates = books_find(bills->books, bills->month) != NULL;
}

/* Picking other people's jobs picks only the payers of those. */
static bool asks_for(const struct tally *tally, const struct key *key, const char *payer)
{
	const struct filter *filter = &tally->question->filter;
	const struct intern *wanted = conditions_values(tally->request.conditions, key->name);
	const struct account_place place = { &tally->data->accounts, "",
					     tally->question->period.window.since };

	return !(filter_facets(filter) & PEOPLE_FACETS & ~key->facet) &&
	       (!key->facet || filter_takes_in(filter, key_facet(key), payer, place)) &&
	       (!wanted || intern_has(wanted, payer));
}

/* Add or find the row that has no key but the payer, and give it the cost that was billed. */
static void add_bare_row(const struct bills *bills, struct tally *tally, const char *payer)
{
	const struct bill *bill = MAP_FIND(&bills->by_payer, span_of(payer));
	const int64_t cents = bill ? bill->cents[BILL_USAGE] : 0;
	struct cell cells[MOST_KEY_CELLS] = { 0 }, *cell = cells;
	struct row *row;

	VECTOR_EACH(key, &tally->request.keys) {
		if (*key == bills->plan->payer)
			*cell = cell_text(payer);
		cell += key_width(*key);
	}
	tally_add_row(tally, cells, tally->steps.items);
	row = &tally->rows.items[tally_find_row(tally, cells) - tally->rows.items];
	tally->total.cost += cents - row->cost;
	row->cost = cents;
}

void bill_rows_add(const struct bills *bills, struct tally *tally)
{
	const struct key *key = bills->plan->payer;
	const char *own = tally->request.payer;
	SCOPED(intern) present = { 0 };

	/* A statement is its payer's, and so needs no row to say that. */
	if (own) {
		if (intern_has(&bills->undivided, own) ||
		    (tally->rows.count == 0 && keys_have(&tally->request.keys, key->name)))
			add_bare_row(bills, tally, own);
		return;
	}
	VECTOR_EACH(row, &tally->rows)
		intern_add_string(&present, row->keys->text);
	for (uint32_t id = 1; id <= present.count; id++)
		if (intern_find(&bills->undivided, intern_span(&present, id)))
			add_bare_row(bills, tally, intern_string(&present, id));
	VECTOR_EACH(bill, &bills->by_payer)
		if (!intern_has(&present, bill->payer) && asks_for(tally, key, bill->payer))
			add_bare_row(bills, tally, bill->payer);
}
