#include "ledger/order.h"

/* What the rows are ranked by. */
struct ranking {
	const struct tally *tally;
	const struct key *sorted_key;
	size_t sorted_cell;
};

static int by_size(const struct ranking *ranking, const struct row *a, const struct row *b)
{
	int order = COMPARE(row_held(b), row_held(a));

	if (!row_held(a) && !row_held(b))
		order = COMPARE(b->cost, a->cost);
	return order ? order : key_cells_compare(a->keys, b->keys, ranking->tally->width);
}

int order_by_key(const struct key *key, const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind || a->kind == CELL_UNKNOWN)
		return -key_cells_compare(a, b, 1);
	/* The texts of times are out of order in the hour that the clocks repeat. */
	if (key->is_per_run && a->instant != b->instant)
		return COMPARE(a->instant, b->instant);
	if (key->is_time && key->unit == TIME_WEEKDAY)
		return COMPARE(calendar_weekday_named(span_of(a->text)),
			       calendar_weekday_named(span_of(b->text)));
	if (a->kind == CELL_NUMERAL)
		return COMPARE(strtod(a->text, NULL), strtod(b->text, NULL));
	return a->kind == CELL_TEXT && !key->is_time ? strverscmp(a->text, b->text)
						     : key_cells_compare(a, b, 1);
}

static int by_sorted_column(const void *left, const void *right, void *context)
{
	const struct ranked *a = left, *b = right;
	const struct ranking *ranking = context;
	const size_t cell = ranking->sorted_cell;
	int order = ranking->sorted_key ? order_by_key(ranking->sorted_key, &a->row->keys[cell],
						       &b->row->keys[cell])
					: COMPARE(b->value, a->value);

	return order ? order : by_size(ranking, a->row, b->row);
}

static int by_time_then_size(const void *left, const void *right, void *context)
{
	const struct row *a = ((const struct ranked *)left)->row,
			 *b = ((const struct ranked *)right)->row;
	const struct ranking *ranking = context;
	size_t cell = 0;

	VECTOR_EACH(key, &ranking->tally->request.keys) {
		if ((*key)->is_time && a->keys[cell].text != b->keys[cell].text)
			return order_by_key(*key, &a->keys[cell], &b->keys[cell]);
		cell += key_width(*key);
	}
	return by_size(ranking, a, b);
}

static double value_of(struct cell cell)
{
	switch (cell.kind) {
	case CELL_INTEGER:
		return (double)cell.integer;
	case CELL_REAL:
		return cell.real;
	case CELL_MONEY:
		return (double)cell.integer / 100;
	default:
		return cell_is_boundless(cell) ? INFINITY : -INFINITY;
	}
}

/* A percentage that is exactly the threshold may have been rounded to just below it. */
bool order_is_over(const struct plan *plan, struct cell cell)
{
	double least = plan->threshold * (plan->over.is_in_hours ? (double)HOUR_S : 1);

	return value_of(cell) >= least - fabs(least) * 1e-14;
}

/* Dates come earliest first. */
static double sorted_value(struct cell cell)
{
	return cell.kind == CELL_DATE ? -(double)cell.integer : value_of(cell);
}

const struct key *order_sorted_key(const struct plan *plan)
{
	size_t end = 0;

	VECTOR_EACH(key, &plan->keys) {
		end += key_width(*key);
		if (plan->sort.name.ptr && plan->sort.index < end)
			return *key;
	}
	return NULL;
}

struct order order_rows(const struct plan *plan, const struct measuring *measuring,
			struct tally *tally)
{
	struct ranking ranking = { tally, order_sorted_key(plan), plan->sort.index };
	OWNED struct cell *cells =
		memory_zeroed(measuring->ends[MEASURE_COUNT - 1], sizeof(*cells));
	struct order order = { memory_zeroed(tally->rows.count, sizeof(*order.items)),
			       .ranked_by = measuring_owner(measuring, plan->sort.index) |
					    measuring_owner(measuring, plan->over.index) };

	VECTOR_EACH(row, &tally->rows) {
		measuring_fill(measuring, order.ranked_by, row, cells);
		row->is_folded =
			plan->over.name.ptr && !order_is_over(plan, cells[plan->over.index]);
		order.has_any_over |= !row->is_folded;
		/* A statement is picked whole. */
		row->is_folded &= !plan->statement;
		/* A key's cell is left unknown here, and so ranks all rows alike. */
		if (!row->is_folded)
			order.items[order.count++] =
				(struct ranked){ row, sorted_value(cells[plan->sort.index]) };
	}
	if (plan->sort.name.ptr || (plan->top && (size_t)plan->top < order.count))
		qsort_r(order.items, order.count, sizeof(*order.items), by_sorted_column, &ranking);
	while (plan->top && (size_t)plan->top < order.count)
		order.items[--order.count].row->is_folded = true;
	if (!plan->sort.name.ptr)
		qsort_r(order.items, order.count, sizeof(*order.items), by_time_then_size,
			&ranking);
	return order;
}
