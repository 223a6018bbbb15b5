#include "ledger/bills/rows.h"

void bill_rows_request(const struct bills *bills, struct tally_request *request)
{
	request->undivided = (struct undivided){ bills->plan->payer, &bills->undivided };
	request->prices_what_it_can = books_find(bills->books, bills->month) != NULL;
}

/* Picking other people's jobs picks only the payers of those. */
static bool asks_for(const struct tally *tally, const struct key *key, const char *payer)
{
	const struct filter *filter = &tally->question->filter;
	const struct intern *wanted = conditions_values(tally->request.conditions, key->name);
	const struct account_place place = { &tally->data->accounts, "",
					     tally->question->period.window.since };

	if (tally->request.payer)
		return strcmp(payer, tally->request.payer) == 0;
	return !(filter_facets(filter) & PEOPLE_FACETS & ~key->facet) &&
	       (!key->facet || filter_takes_in(filter, key_facet(key), payer, place)) &&
	       (!wanted || intern_has(wanted, payer));
}

/* A row that has no key but the payer. */
static void fill_bare_keys(const struct tally *tally, const struct key *key, const char *payer,
			   struct cell *cells)
{
	memset(cells, 0, tally->width * sizeof(*cells));
	VECTOR_EACH(other, &tally->request.keys) {
		if (*other == key)
			*cells = cell_text(payer);
		cells += key_width(*other);
	}
}

static void set_cost(struct tally *tally, const struct cell *keys, int64_t cents)
{
	const struct row *found = tally_find_row(tally, keys);

	if (!found)
		return;
	tally->total.cost += cents - found->cost;
	tally->rows.items[found - tally->rows.items].cost = cents;
}

void bill_rows_add(const struct bills *bills, struct tally *tally)
{
	const struct key *key = bills->plan->payer;
	const char *own = tally->request.payer;
	struct cell cells[MOST_KEY_CELLS];
	SCOPED(intern) present = { 0 };

	VECTOR_EACH(row, &tally->rows)
		intern_add_string(&present, own ? own : row->keys->text);
	VECTOR_EACH(bill, &bills->by_payer) {
		/* A statement is its payer's, and needs a row only for a cost. */
		if (intern_has(&present, bill->payer) || !asks_for(tally, key, bill->payer) ||
		    (own && !bill->cents[BILL_USAGE] &&
		     !keys_have(&tally->request.keys, key->name)))
			continue;
		fill_bare_keys(tally, key, bill->payer, cells);
		tally_add_row(tally, cells, tally->steps.items);
	}
	for (uint32_t id = 1; id <= bills->undivided.count; id++) {
		const char *payer = intern_string(&bills->undivided, id);
		const struct bill *bill = MAP_FIND(&bills->by_payer, span_of(payer));

		if (own && strcmp(payer, own) != 0)
			continue;
		fill_bare_keys(tally, key, payer, cells);
		set_cost(tally, cells, bill ? bill->cents[BILL_USAGE] : 0);
	}
}
