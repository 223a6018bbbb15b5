#include "slurm/sinfo_widths.h"

#include "gpuacct/base/macros.h"

/* Where the spaces leave a width open, people's habit of choosing round ones decides. */
static bool is_round(size_t width)
{
	return width >= 10 && width % 5 == 0;
}

static size_t pitch_of(const struct grid_cell *cell)
{
	return (size_t)cell->len + cell->after;
}

static size_t end_of(const struct grid_cell *cell)
{
	return (size_t)cell->from + cell->len;
}

static const struct grid_row *first_row(const struct grid *grid)
{
	return grid->header.count ? &grid->header : grid->rows.items;
}

static void measure(struct column_shape *shape, const struct grid_cell *cell)
{
	if (!cell || cell->len == 0)
		return;
	if (!shape->shortest || cell->len < shape->shortest->len)
		shape->shortest = cell;
	shape->longest = GREATER(shape->longest, cell->len);
	shape->pitch = LESSER(shape->pitch, pitch_of(cell));
	shape->least_after = LESSER(shape->least_after, cell->after);
	shape->most_after = GREATER(shape->most_after, cell->after);
	shape->least_end = LESSER(shape->least_end, end_of(cell));
	shape->most_end = GREATER(shape->most_end, end_of(cell));
}

static struct column_shape measure_column(const struct grid *grid,
					  const struct sinfo_columns *columns, size_t column)
{
	struct column_shape shape = { .pitch = SIZE_MAX,
				      .least_after = SIZE_MAX,
				      .least_end = SIZE_MAX };

	measure(&shape, grid_at(grid, &grid->header, column));
	VECTOR_EACH(row, &grid->rows)
		measure(&shape, sinfo_cell(grid, columns, row, column));
	return shape;
}

/* With -O, round widths add up to round places. */
static bool has_no_gaps(const struct grid *grid)
{
	const struct grid_row *row = first_row(grid);

	for (size_t i = 0; i < row->count; i++)
		if (pitch_of(grid_at(grid, row, i)) % 5)
			return false;
	return true;
}

/*
 * column -t fits each column to its longest cell, and so cuts none. One such column proves nothing.
 */
static bool is_realigned(const struct grid *grid, const struct sinfo_columns *columns)
{
	size_t last = first_row(grid)->count - 1, gap = grid->is_spaced ? 2 : 1;

	for (size_t i = 0; i < last; i++)
		if (measure_column(grid, columns, i).least_after != gap)
			return false;
	return !grid->is_spaced ||
	       (last > 1 && measure_column(grid, columns, last).most_after == 0);
}

/* A much-copied format ends in %25f %10G, and pasting loses the spaces that show it. */
static bool is_trimmed_at_ten(const struct column_shape *shape, struct column_shape before)
{
	return shape->most_after == 0 && shape->longest == 10 &&
	       (before.pitch == 26 || before.pitch == 27);
}

/* In %10G %.6D, the spaces after the GRES may all be the next column's. */
static bool meets_right_aligned(const struct column_shape *shape, struct column_shape next)
{
	return is_round(shape->longest) && shape->shortest->len < shape->longest && next.shortest &&
	       next.shortest->len < next.longest && next.least_end == next.most_end &&
	       next.most_end <= shape->most_end + 12;
}

struct column_shape column_shape_of(const struct grid *grid, const struct sinfo_columns *columns,
				    size_t column)
{
	struct column_shape shape = measure_column(grid, columns, column);
	bool is_last = column + 1 >= first_row(grid)->count;

	if (!shape.shortest)
		return shape;
	shape.is_realigned = is_realigned(grid, columns);
	if (grid->is_spaced && !is_last) {
		shape.gap = shape.pitch <= 10 || !has_no_gaps(grid);
		shape.may_end_unseen =
			meets_right_aligned(&shape, measure_column(grid, columns, column + 1));
	} else if (grid->is_spaced && column) {
		shape.may_end_unseen =
			is_trimmed_at_ten(&shape, measure_column(grid, columns, column - 1));
	}
	return shape;
}

/* The next column begins in one place, or, being set to the right, ends in one. */
static bool are_padded_alike(const struct grid_cell *a, const struct grid_cell *b)
{
	return pitch_of(a) == pitch_of(b) || (!a->is_last && !b->is_last && a->after > b->after &&
					      pitch_of(a) + a[1].len == pitch_of(b) + b[1].len);
}

bool cell_fills_width(const struct grid *grid, const struct column_shape *shape,
		      const struct grid_cell *cell)
{
	const struct grid_cell *shortest = shape->shortest;
	size_t spare;

	if (!cell || !shortest || cell->len < shape->longest)
		return false;
	if (shape->may_end_unseen)
		return true;
	if (cell->len == shortest->len)
		return false;
	if (shortest->before > cell->before &&
	    (end_of(shortest) == end_of(cell) ||
	     shortest->before + shortest->len == cell->before + cell->len))
		return cell->before <= (grid->is_spaced && cell->from > cell->before) ||
		       is_round(cell->len);
	if (!are_padded_alike(shortest, cell) || shape->pitch < cell->len)
		return false;
	/* Some formats have two spaces between their fields, or one at their end. */
	spare = shape->pitch - cell->len;
	return spare <= shape->gap ||
	       (spare == shape->gap + 1 && is_round(cell->len) && !shape->is_realigned);
}

bool cell_has_room(const struct grid *grid, const struct column_shape *shape,
		   const struct grid_cell *cell)
{
	return cell->len < shape->longest || cell->after > 2 ||
	       (!grid->has_padding && cell->len > shape->shortest->len);
}

static bool runs_together(const struct grid *grid, const struct grid_row *row,
			  const struct grid_row *widest, size_t last)
{
	for (size_t i = 0; row->count < widest->count && i < row->count && i <= last; i++) {
		const struct grid_cell *cell = grid_at(grid, row, i);
		const struct grid_cell *model = grid_at(grid, widest, i);

		if (cell->from == model->from && cell->len > pitch_of(model) &&
		    (model->after > 1 || pitch_of(model) % 5 == 0) && grid->has_padding)
			return true;
	}
	return false;
}

const struct grid_row *grid_find_run_together(const struct grid *grid, size_t last)
{
	const struct grid_row *widest = grid->rows.items;

	if (!grid->is_spaced)
		return NULL;
	VECTOR_EACH(row, &grid->rows)
		if (row->count > widest->count)
			widest = row;
	VECTOR_EACH(row, &grid->rows)
		if (grid->header.count ? row->count < grid->header.count
				       : runs_together(grid, row, widest, last))
			return row;
	return NULL;
}
