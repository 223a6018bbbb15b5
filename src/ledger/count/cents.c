#include "ledger/count/stages.h"

#define CENTS_IN_A_CHARGE ((uint64_t)HOUR_S / 100)

/* What an account was charged in a month: in all, for a value of the first key, or in a row. */
struct portion {
	struct decimal amount;
	int64_t cents, left; /* the second is what its own portions have not yet been given */
	uint64_t remainder;
	uint32_t account, month;
	uint32_t row;	/* its own, or any that has its value */
	uint32_t whole; /* the place of the portion that it is part of */
};

typedef MAP(struct portion) portions;

static int too_large(const struct tally *tally, struct error *err)
{
	return error_set(err, "%s: " COST_TOO_LARGE, tally->request.tables->rates.path);
}

int cents_add(struct tally *tally, const struct piece *piece, const struct charge *charge,
	      struct error *err)
{
	struct cents *cents = &tally->cents;
	const uint32_t key[] = {
		run_set_labels(&tally->data->runs, piece->run->labels)->of[FIELD_ACCOUNT],
		piece->step->month, piece->row
	};
	struct portion *portion =
		MAP_FIND_HINTED(&cents->of_rows, BYTES_OF(key), &cents->hints, piece->row);
	bool fits;

	if (!portion)
		*(portion = MAP_ADD(&cents->of_rows, BYTES_OF(key), NULL)) =
			(struct portion){ .account = key[0], .month = key[1], .row = key[2] };
	fits = decimal_add_times(&portion->amount, &charge->line->amount, charge->times);
	if (tally->quantity_cell) {
		VECTOR_LENGTHEN(&cents->quantities, (size_t)piece->row + 1);
		fits &= decimal_add_times(&cents->quantities.items[piece->row],
					  &charge->line->quantity, charge->times);
	}
	return fits ? 0 : too_large(tally, err);
}

static const struct cell *keys_of(const struct tally *tally, const struct portion *portion)
{
	return tally->rows.items[portion->row].keys;
}

/* Add portions up for each account and month, and if so asked for each value of the first key. */
static bool add_up(const struct tally *tally, struct portion *parts, size_t count,
		   bool by_first_key, portions *wholes)
{
	bool fits = true;

	for (size_t i = 0; i < count; i++) {
		struct portion *part = &parts[i];
		const uint64_t key[] = { part->account, part->month,
					 by_first_key ? rows_first_word(tally, part->row) : 0 };
		bool is_new;
		struct portion *whole = MAP_ADD(wholes, BYTES_OF(key), &is_new);

		if (is_new)
			*whole = *part;
		else
			fits &= decimal_add(&whole->amount, &part->amount);
		part->whole = (uint32_t)(whole - wholes->items);
	}
	return fits;
}

static bool round_down(struct portion *portion)
{
	struct decimal cents = portion->amount;

	decimal_divide(&cents, CENTS_IN_A_CHARGE, ROUND_DOWN);
	return decimal_split(&cents, &portion->cents, &portion->remainder);
}

/* With the amount in the key, cents are never taken for another question's. */
static struct span allotment_key(const struct tally *tally, const struct portion *portion,
				 const char *name, struct buffer *key)
{
	const uint64_t words[] = { (uint64_t)tally->total.window.since, portion->account,
				   portion->month, (uint64_t)portion->cents, portion->remainder };

	buffer_reset(key);
	buffer_add(key, BYTES_OF(words));
	buffer_add_string(key, name);
	return buffer_span(key);
}

static void round_whole(const struct tally *tally, struct portion *whole)
{
	const struct tally_request *request = &tally->request;
	SCOPED(buffer) key = { 0 };
	const int64_t *allotted =
		request->payer ? MAP_FIND(&request->allotments->cents,
					  allotment_key(tally, whole, request->payer, &key))
			       : NULL;

	whole->cents = allotted ? *allotted : whole->cents + (whole->remainder >= DECIMAL_HALF);
}

struct ranking_of_portions {
	const struct tally *tally;
	size_t width; /* of the cells that name a portion */
};

static int by_claim(const void *left, const void *right, void *context)
{
	const struct portion *a = *(struct portion *const *)left,
			     *b = *(struct portion *const *)right;
	const struct ranking_of_portions *ranking = context;
	int order = COMPARE(b->remainder, a->remainder);

	if (order == 0)
		order = key_cells_compare(keys_of(ranking->tally, a), keys_of(ranking->tally, b),
					  ranking->width);
	return order ? order : COMPARE(a->row, b->row);
}

static void share_out(const struct tally *tally, portions *wholes, struct portion *parts,
		      size_t count, size_t width, struct allotments *record)
{
	OWNED struct portion **order = memory_resize(NULL, count, sizeof(struct portion *));
	SCOPED(buffer) key = { 0 };

	for (size_t i = 0; i < wholes->count; i++)
		wholes->items[i].left = wholes->items[i].cents;
	for (size_t i = 0; i < count; i++) {
		order[i] = &parts[i];
		round_down(&parts[i]);
		wholes->items[parts[i].whole].left -= parts[i].cents;
	}
	qsort_r(order, count, sizeof(struct portion *), by_claim,
		&(struct ranking_of_portions){ tally, width });
	for (size_t i = 0; i < count; i++) {
		const bool gains = wholes->items[order[i]->whole].left-- > 0;

		if (record)
			*MAP_ADD(&record->cents,
				 allotment_key(tally, order[i], keys_of(tally, order[i])->text,
					       &key),
				 NULL) = order[i]->cents + gains;
		order[i]->cents += gains;
	}
}

/* In a statement, the first key is that of --each, and has one value. */
static bool give_rows_cents(struct tally *tally, portions *values, portions *months)
{
	const struct tally_request *request = &tally->request;
	struct allotments *record = request->payer ? NULL : request->allotments;
	struct portion *rows = tally->cents.of_rows.items;
	const size_t count = tally->cents.of_rows.count;
	const bool has_values = request->keys.count > 1 && !request->payer;
	bool fits = has_values ? add_up(tally, rows, count, true, values) &&
					 add_up(tally, values->items, values->count, false, months)
			       : add_up(tally, rows, count, false, months);

	VECTOR_EACH(month, months) {
		fits = fits && round_down(month);
		round_whole(tally, month);
		fits = fits &&
		       !__builtin_add_overflow(tally->total.cost, month->cents, &tally->total.cost);
	}
	if (!fits)
		return false;
	if (has_values)
		share_out(tally, months, values->items, values->count,
			  key_width(request->keys.items[0]), record);
	share_out(tally, has_values ? values : months, rows, count, tally->width,
		  has_values ? NULL : record);
	VECTOR_EACH(portion, &tally->cents.of_rows)
		tally->rows.items[portion->row].cost += portion->cents;
	return true;
}

static void fill_quantities(struct tally *tally)
{
	SCOPED(buffer) text = { 0 };
	struct decimal half;

	decimal_parse(span_of("0.0000005"), &half);
	VECTOR_EACH(quantity, &tally->cents.quantities) {
		struct cell *cell = &tally->rows.items[quantity - tally->cents.quantities.items]
					     .keys[tally->quantity_cell];

		decimal_divide(quantity, HOUR_S, ROUND_DOWN);
		decimal_add(quantity, &half);
		buffer_reset(&text);
		decimal_format_places(quantity, QUANTITY_PLACES, QUANTITY_PLACES, &text);
		if (cell->kind == CELL_NUMERAL)
			cell->text = intern_keep(tally->request.texts, buffer_span(&text));
	}
}

int cents_share(struct tally *tally, struct error *err)
{
	portions values = { 0 }, months = { 0 };
	const bool fits = !tally->cents.of_rows.count || give_rows_cents(tally, &values, &months);

	fill_quantities(tally);
	MAP_RELEASE(&values);
	MAP_RELEASE(&months);
	cents_release(&tally->cents);
	return fits ? 0 : too_large(tally, err);
}

void cents_release(struct cents *cents)
{
	MAP_RELEASE(&cents->of_rows);
	free(cents->quantities.items);
	*cents = (struct cents){ 0 };
}
