/* Which rows are shown, and in what order: --sort, --over and --top. */
#include <math.h>

#include "ledger/ledger.h"

/* What the rows are ranked by. */
struct ranking {
	const struct ledger *ledger;
	const struct key *sorted_key; /* NULL unless --sort names a key's column */
	size_t sorted_cell;
};

/* qsort() passes no context, so each entry brings its own. */
struct ranked {
	const struct row *row;
	const struct ranking *ranking;
	double value; /* in a measure that --sort names, else 0; unknown is the least */
};

static int by_size(const struct ranked *a, const struct ranked *b)
{
	int order = COMPARE(b->row->gpu_seconds, a->row->gpu_seconds);

	return order ? order
		     : row_cells_compare(a->row->keys, b->row->keys, a->ranking->ledger->key_width);
}

/* As people count: Mon before Fri, gpu9 before gpu10, and unknown last. */
static int by_key(const struct key *key, const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind)
		return -row_cells_compare(a, b, 1);
	if (key->is_time && key->unit == TIME_WEEKDAY)
		return COMPARE(calendar_weekday_named(span_of(a->text)),
			       calendar_weekday_named(span_of(b->text)));
	if (a->kind == CELL_NUMERAL)
		return COMPARE(strtod(a->text, NULL), strtod(b->text, NULL));
	return a->kind == CELL_TEXT && !key->is_time ? strverscmp(a->text, b->text)
						     : row_cells_compare(a, b, 1);
}

/* The texts of times are out of order in the hour that the clocks repeat. */
static int by_run_times(const char *column, const struct run *a, const struct run *b)
{
	if (!a || !b)
		return 0;
	if (strcmp(column, "start") == 0)
		return COMPARE(a->begin, b->begin);
	return strcmp(column, "end") == 0 ? COMPARE(a->end, b->end) : 0;
}

static int by_sorted_column(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	const struct ranking *ranking = a->ranking;
	const size_t cell = ranking->sorted_cell;
	int order = COMPARE(b->value, a->value);

	if (ranking->sorted_key && ranking->sorted_key->is_per_run)
		order = by_run_times(ranking->ledger->report->columns.items[cell].name,
				     a->row->last_run, b->row->last_run);
	if (ranking->sorted_key && order == 0)
		order = by_key(ranking->sorted_key, &a->row->keys[cell], &b->row->keys[cell]);
	return order ? order : by_size(a, b);
}

static int by_time_then_size(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	const struct plan *plan = a->ranking->ledger->plan;
	int order = 0;

	for (size_t i = 0, cell = 0; i < plan->key_count && order == 0; i++) {
		if (plan->keys[i]->is_time && a->row->keys[cell].text != b->row->keys[cell].text)
			order = by_key(plan->keys[i], &a->row->keys[cell], &b->row->keys[cell]);
		cell += key_width(plan->keys[i]);
	}
	return order ? order : by_size(a, b);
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
		return -INFINITY;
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

/* The rows that --over lets pass come first. Sets *passed to their number. */
static int rank_rows(struct ledger *ledger, const struct ranking *ranking, struct ranked *ranked,
		     size_t *passed, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const bool sorts_measure = plan->sort.name.ptr && !ranking->sorted_key;
	const size_t width = ledger->report->columns.count;
	struct cell *cells = memory_zeroed(width, sizeof(*cells));
	size_t last = ledger->rows.count;
	int result = 0;

	*passed = 0;
	for (size_t i = 0; i < ledger->rows.count && result == 0; i++) {
		struct ranked entry = { &ledger->rows.items[i], .ranking = ranking };

		if (sorts_measure)
			result = row_cells_fill_column(ledger, &ledger->rows.items[i],
						       plan->sort.index, cells, err);
		if (plan->over.name.ptr && result == 0)
			result = row_cells_fill_column(ledger, &ledger->rows.items[i],
						       plan->over.index, cells, err);
		if (sorts_measure)
			entry.value = sorted_value(cells[plan->sort.index]);
		if (plan->over.name.ptr && !order_is_over(plan, cells[plan->over.index]))
			ranked[--last] = entry;
		else
			ranked[(*passed)++] = entry;
	}
	free(cells);
	return result;
}

static struct ranking ranking_for(const struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	struct ranking ranking = { ledger, .sorted_cell = plan->sort.index };

	for (size_t i = 0, end = 0; plan->sort.name.ptr && i < plan->key_count; i++) {
		end += key_width(plan->keys[i]);
		if (plan->sort.index < end && !ranking.sorted_key)
			ranking.sorted_key = plan->keys[i];
	}
	return ranking;
}

/* The first `kept` in their order, and the rest as one. */
static void fold_rows(struct ledger *ledger, const struct ranked *ranked, size_t kept)
{
	const size_t count = ledger->rows.count;
	struct row *arranged = memory_zeroed(kept + 1, sizeof(*arranged));
	uint32_t *places = memory_zeroed(count, sizeof(*places));

	arranged[kept] = (struct row){ .window = ledger->total.window, .is_others = true };
	for (size_t i = 0; i < count; i++) {
		places[ranked[i].row - ledger->rows.items] = (uint32_t)LESSER(i, kept);
		if (i < kept) {
			arranged[i] = *ranked[i].row;
			continue;
		}
		arranged[kept].previous_s += ranked[i].row->previous_s;
		arranged[kept].queued_s += ranked[i].row->queued_s;
		arranged[kept].abandoned += ranked[i].row->abandoned;
		/* With no pieces to count, each run is in one row. */
		if (ledger->pieces.count == 0) {
			arranged[kept].gpu_seconds += ranked[i].row->gpu_seconds;
			arranged[kept].runs += ranked[i].row->runs;
		}
	}
	MAP_RELEASE(&ledger->rows);
	ledger->rows.items = arranged;
	ledger->rows.count = ledger->rows.room = LESSER(kept + 1, count);
	rows_move_pieces(ledger, places);
	free(places);
}

static bool is_further_measure(const struct ledger *ledger, struct named_column column)
{
	return column.name.ptr && column.index >= ledger->key_width + STANDARD_COLUMN_COUNT;
}

/* A further measure needs each row's pieces and cost before it is known which rows are folded. */
static int rank_with_pieces(struct ledger *ledger, const struct ranking *ranking,
			    struct ranked *ranked, size_t *passed, struct error *err)
{
	const struct warnings before = ledger->report->warnings;
	struct piece *pieces = rows_copy_pieces(ledger);
	int result;

	rows_group_pieces(ledger, pieces);
	result = price_rows(ledger, err);
	if (result == 0)
		result = rank_rows(ledger, ranking, ranked, passed, err);
	ledger->total.cost = 0;
	free(pieces);
	/* The rows that stay will warn again. Of those that go, it is enough that one did. */
	ledger->ranking_warnings = ledger->report->warnings;
	ledger->report->warnings = before;
	return result;
}

int order_rows(struct ledger *ledger, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const struct ranking ranking = ranking_for(ledger);
	struct ranked *ranked = memory_zeroed(ledger->rows.count, sizeof(*ranked));
	size_t kept = 0;
	int result;

	for (size_t i = 0; i < ledger->rows.count; i++)
		ledger->rows.items[i].keys = &ledger->key_cells.items[i * ledger->key_width];
	if (is_further_measure(ledger, plan->sort) || is_further_measure(ledger, plan->over))
		result = rank_with_pieces(ledger, &ranking, ranked, &kept, err);
	else
		result = rank_rows(ledger, &ranking, ranked, &kept, err);
	if (result == 0) {
		ledger->report->has_none_over = plan->over.name.ptr && kept == 0;
		if (plan->sort.name.ptr || (plan->top && (size_t)plan->top < kept))
			memory_sort(ranked, kept, sizeof(*ranked), by_sorted_column);
		kept = plan->top ? LESSER((size_t)plan->top, kept) : kept;
		if (!plan->sort.name.ptr)
			memory_sort(ranked, kept, sizeof(*ranked), by_time_then_size);
		fold_rows(ledger, ranked, kept);
	}
	free(ranked);
	return result;
}
