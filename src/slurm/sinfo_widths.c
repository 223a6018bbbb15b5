#include "slurm/sinfo_widths.h"

/* Where the spaces leave a width open, only the widths that people choose are suspected. */
static bool is_round(size_t width)
{
	return width >= 10 && width % 5 == 0;
}

static size_t pitch_of(const struct grid_cell *cell)
{
	return cell->text.len + cell->after;
}

static size_t end_of(const struct grid_cell *cell)
{
	return cell->from + cell->text.len;
}

static size_t least_after(const struct grid *grid, size_t column)
{
	size_t least = grid->header.count ? grid_at(grid, &grid->header, column)->after : SIZE_MAX;

	VECTOR_EACH(row, &grid->rows)
		least = LESSER(least, grid_at(grid, row, column)->after);
	return least;
}

/* column -t cuts nothing, and has the same gap after the longest cell of every column. */
static bool is_realigned(const struct grid *grid)
{
	const bool is_spaced = grid->separator == ' ';

	for (size_t i = 0; i + 1 < grid->width; i++)
		if (least_after(grid, i) != 1u + is_spaced)
			return false;
	return !is_spaced || (grid->width > 2 && least_after(grid, grid->width - 1) == 0);
}

/* Pasting loses the spaces that show the width of -O's last column, or the much-copied %10G's. */
static bool ends_fixed_widths(const struct grid *grid, const struct grid_cell *cell)
{
	const size_t pitch = pitch_of(cell - 1);

	if (cell->text.len == DEFAULT_WIDTH)
		return cell->from % DEFAULT_WIDTH == 0 && cell->before > 1;
	return cell->text.len == 10 && mentions_gpus(cell->text) &&
	       (is_round(pitch - 1) || is_round(pitch - 2)) &&
	       least_after(grid, grid->width - 2) != 2 && (cell->before > 1 || pitch == 26);
}

struct trial {
	const struct grid_cell *longest;
	bool has_next; /* column, with only spaces before it */
	size_t gap;    /* the most spaces after a cell that may be the format's own */
};

/* Whether the padding of a shorter cell shows a width that the longest fills. */
static bool shows_cut(struct trial trial, const struct grid_cell *other)
{
	const struct grid_cell *cell = trial.longest;
	const size_t len = cell->text.len;

	if (other->text.len == 0 || other->text.len >= len)
		return false;
	if (other->before > cell->before && (end_of(other) == end_of(cell) ||
					     other->before + other->text.len == cell->before + len))
		return cell->before <= (cell->from > cell->before) || is_round(len);
	/* If the next column is set to the right, the spaces may all be its own. */
	if (trial.has_next && other->after > LESSER(cell->after, 2) &&
	    other[1].text.len != cell[1].text.len &&
	    pitch_of(other) + other[1].text.len == pitch_of(cell) + cell[1].text.len)
		return cell->after == 1 || (is_round(len) && cell->after <= DEFAULT_WIDTH);
	return pitch_of(other) == pitch_of(cell) && cell->after <= trial.gap;
}

size_t grid_cut_length(const struct grid *grid, size_t column)
{
	const bool is_spaced = grid->separator == ' ', is_last = column + 1 == grid->width;
	struct trial trial = { .has_next = is_spaced && !is_last };
	const struct grid_cell *cell;
	size_t len;

	if (column == NO_COLUMN)
		return SIZE_MAX;
	cell = grid_at(grid, grid->rows.items, column);
	VECTOR_EACH(row, &grid->rows)
		if (grid_at(grid, row, column)->text.len > cell->text.len)
			cell = grid_at(grid, row, column);
	trial.longest = cell;
	len = cell->text.len;

	if (is_spaced && is_last && column && cell->after == 0 && ends_fixed_widths(grid, cell))
		return len;

	/* -O has no space of its own, -o mostly one, and some formats one more. */
	trial.gap =
		trial.has_next && (cell->from % DEFAULT_WIDTH || pitch_of(cell) % DEFAULT_WIDTH);
	trial.gap += is_round(len) && !is_realigned(grid);
	if (grid->header.count && shows_cut(trial, grid_at(grid, &grid->header, column)))
		return len;
	VECTOR_EACH(row, &grid->rows)
		if (shows_cut(trial, grid_at(grid, row, column)))
			return len;
	return SIZE_MAX;
}
