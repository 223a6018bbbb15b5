/* The cells of a row: filling them, and comparing those of keys. */
#include "ledger/ledger.h"

void row_cells_fill_keys(struct ledger *ledger, const struct piece *piece, struct cell *cells)
{
	const struct plan *plan = ledger->plan;

	for (size_t i = 0; i < plan->key_count; i++) {
		plan->keys[i]->fill(ledger, plan->keys[i], piece, cells);
		cells += key_width(plan->keys[i]);
	}
}

static void fill_standard(const struct ledger *ledger, const struct row *row, struct cell *cells)
{
	int64_t total = ledger->total.gpu_seconds;

	cells[COLUMN_GPU_SECONDS] = cell_integer(row->gpu_seconds);
	cells[COLUMN_GPU_HOURS] = cell_hours(row->gpu_seconds);
	cells[COLUMN_SHARE_PERCENT] = total ? cell_percent(row->gpu_seconds, total) : cell_real(0);
	cells[COLUMN_RUNS] = cell_integer(row->runs);
}

int row_cells_fill_column(struct ledger *ledger, const struct row *row, size_t column,
			  struct cell *cells, struct error *err)
{
	size_t first = ledger->key_width + STANDARD_COLUMN_COUNT;

	fill_standard(ledger, row, cells + ledger->key_width);
	for (size_t i = 0; i < MEASURE_COUNT && column >= first; i++) {
		if (column < first + ledger->measure_widths[i]) {
			memset(cells + first, 0, ledger->measure_widths[i] * sizeof(*cells));
			return measures[i].fill(ledger, row, cells + first, err);
		}
		first += ledger->measure_widths[i];
	}
	return 0;
}

int row_cells_fill_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		       struct error *err)
{
	const struct plan *plan = ledger->plan;

	if (row->keys)
		memcpy(cells, row->keys, ledger->key_width * sizeof(*cells));
	for (size_t i = 0; i < plan->key_count; i++) {
		if (row->is_others)
			*cells = cell_text("(others)");
		cells += key_width(plan->keys[i]);
	}
	fill_standard(ledger, row, cells);
	cells += STANDARD_COLUMN_COUNT;
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (ledger->measure_widths[i] && measures[i].fill(ledger, row, cells, err) < 0)
			return -1;
		cells += ledger->measure_widths[i];
	}
	return 0;
}

static int by_cell(const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind || a->kind == CELL_UNKNOWN)
		return COMPARE(a->kind, b->kind);
	return a->kind == CELL_INTEGER ? COMPARE(a->integer, b->integer) : strcmp(a->text, b->text);
}

int row_cells_compare(const struct cell *a, const struct cell *b, size_t count)
{
	int order = 0;

	for (size_t i = 0; i < count && order == 0; i++)
		order = by_cell(&a[i], &b[i]);
	return order;
}

const char *row_cells_key_text(struct ledger *ledger, const struct cell *cell)
{
	if (cell->kind != CELL_INTEGER)
		return cell->text;
	buffer_reset(&ledger->scratch);
	buffer_add_number(&ledger->scratch, (uint64_t)cell->integer, 1);
	return buffer_string(&ledger->scratch);
}
