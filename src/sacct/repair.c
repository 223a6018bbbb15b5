/*
 * A column's shift is how many spare cells the free text before it took. The
 * columns up to and including a free one form a group, with one shift. The
 * first group's is 0 and the last takes all that are spare; for those between,
 * we find the least and the greatest shift that fit, as one matches a glob.
 */
#include "sacct/repair.h"

#define TASK_RANGE_BYTES "0123456789-:%." /* sacct ends a long one with dots */

enum {
	MOST_PADDING_TRIED = 16,
	EFFORT_FOR_A_RECORD = 100000,
	EFFORT_FOR_A_CELL = 4,
};

struct search {
	const struct sacct_header *header;
	const struct cells *row;
	size_t spare, effort;
};

static bool is_exhausted(const struct search *search)
{
	return search->effort > EFFORT_FOR_A_RECORD + EFFORT_FOR_A_CELL * cells_count(search->row);
}

static bool is_free(const struct sacct_header *header, size_t column)
{
	return header->columns.items[column].type == CELL_FREE;
}

static size_t group_end(const struct sacct_header *header, size_t first)
{
	while (first < header->columns.count && !is_free(header, first))
		first++;
	return first;
}

static size_t group_start(const struct sacct_header *header, size_t end)
{
	while (end > 0 && !is_free(header, end - 1))
		end--;
	return end;
}

static bool columns_fit(struct search *search, size_t first, size_t end, size_t shift)
{
	for (size_t i = first; i < end; i++) {
		search->effort++;
		if (!cell_fits(cells_at(search->row, i + shift),
			       search->header->columns.items[i].type))
			return false;
	}
	return true;
}

static bool any_is_read(const struct sacct_header *header, size_t first, size_t end)
{
	while (first < end && header->columns.items[first].field == FIELD_NONE)
		first++;
	return first < end;
}

/* Fill in the least shift of each column from `first` to before `last_group`. */
static bool find_least(struct search *search, size_t first, size_t last_group, uint32_t *shifts)
{
	for (size_t shift = 0; first < last_group;) {
		size_t end = group_end(search->header, first);

		while (!columns_fit(search, first, end, shift))
			if (++shift > search->spare || is_exhausted(search))
				return false;
		while (first <= end)
			shifts[first++] = (uint32_t)shift;
	}
	return true;
}

static bool greatest_differs(struct search *search, size_t second_group, size_t last_group,
			     const uint32_t *least)
{
	size_t shift = search->spare;

	for (size_t next = last_group; next > second_group;) {
		size_t end = next - 1, first = group_start(search->header, end);

		while (shift > least[first] && !columns_fit(search, first, end, shift)) {
			if (is_exhausted(search))
				return true;
			shift--;
		}
		if (shift > least[first] && any_is_read(search->header, first, end))
			return true;
		next = first;
	}
	return false;
}

/* Two rows that lost the line break between them would pass for one with a long name. */
static bool is_two_rows(struct search *search)
{
	size_t count = search->header->columns.count, seam = search->header->padding ? 0 : 1;

	return search->spare == count - seam && columns_fit(search, 0, count - seam, 0) &&
	       columns_fit(search, seam, count, search->spare);
}

/* A row that was cut after its name, and the next row, would pass for one with a long name. */
static bool swallows_row(struct search *search)
{
	const struct sacct_header *header = search->header;
	size_t next = header->first_free + 1;
	enum cell_type type =
		next < header->columns.count ? header->columns.items[next].type : CELL_FREE;

	return header->at[FIELD_JOB] > 0 && header->at[FIELD_JOB] < header->first_free &&
	       search->spare > header->first_free && (type == CELL_STATE || type == CELL_TIME) &&
	       cells_at(search->row, next).len > 1 && columns_fit(search, next, next + 1, 0) &&
	       columns_fit(search, 1, header->first_free, search->spare);
}

/* A row with no spare cell is judged only by the cells that make its run. */
static bool plain_row_fits(const struct sacct_header *header, const struct cells *row)
{
	for (size_t i = 0; i < header->columns.count; i++) {
		const struct header_column *column = &header->columns.items[i];
		struct span cell = cells_at(row, i);
		bool is_judged = column->type == CELL_FREE ||
				 (column->field >= FIELD_JOB && column->field != FIELD_NONE);

		if (cell.len && !cell_fits(cell, is_judged ? column->type : CELL_LINE))
			return false;
	}
	return true;
}

/* Try the first `used` cells as the row. */
static enum fit fit_cells(const struct sacct_header *header, struct cells *row, size_t used,
			  size_t *effort)
{
	size_t count = header->columns.count, last_group = group_start(header, count);
	struct search search = { header, row, used - count, 0 };
	uint32_t shifts[MOST_COLUMNS + 1], *edges = row->edges.items;

	if (used == count && plain_row_fits(header, row)) {
		row->edges.count = count + 1;
		return FITS_ONE_WAY;
	}
	if (used <= count || header->first_free == NO_COLUMN ||
	    !columns_fit(&search, last_group, count, search.spare) ||
	    !columns_fit(&search, 0, header->first_free, 0))
		return FITS_NO_WAY;

	memset(shifts, 0, (count + 1) * sizeof(*shifts));
	search.effort = *effort;
	if (!find_least(&search, header->first_free + 1, last_group, shifts)) {
		*effort = search.effort;
		return is_exhausted(&search) ? FITS_MANY_WAYS : FITS_NO_WAY;
	}
	if (greatest_differs(&search, header->first_free + 1, last_group, shifts) ||
	    is_two_rows(&search) || swallows_row(&search))
		return FITS_MANY_WAYS;
	for (size_t i = 0; i <= count; i++)
		edges[i] = edges[i + (i < last_group ? shifts[i] : search.spare)];
	row->edges.count = count + 1;
	return FITS_ONE_WAY;
}

enum fit repair_row(const struct sacct_header *header, struct cells *row, size_t *effort)
{
	size_t most_tried = header->dialect == DIALECT_QUOTED ? MOST_PADDING_TRIED : 1;
	size_t count = cells_count(row), blanks = 0, padding;
	enum fit fit;

	if (count < header->columns.count)
		return FITS_NO_WAY;
	while (blanks < count && blanks < GREATER(header->padding, most_tried) &&
	       span_trim(cells_at(row, count - 1 - blanks)).len == 0)
		blanks++;
	padding = LESSER(blanks, header->padding);
	/* Under sacct -p, free text that comes last goes on until its delimiter. */
	if (header->dialect == DIALECT_SACCT && padding < header->padding &&
	    is_free(header, header->columns.count - 1))
		return FITS_NO_WAY;

	/* As much padding as the header has is likeliest. */
	fit = fit_cells(header, row, count - padding, effort);
	for (size_t other = LESSER(blanks, most_tried) + 1; fit == FITS_NO_WAY && other-- > 0;)
		if (other != padding)
			fit = fit_cells(header, row, count - other, effort);
	return fit;
}

bool repair_may_go_on(const struct sacct_header *header, const struct cells *row)
{
	struct search search = { .header = header, .row = row };

	return header->first_free < cells_count(row) &&
	       columns_fit(&search, 0, header->first_free, 0);
}

/* Two lists side by side begin with the same key. */
static void join_tres_lists(struct cells *row)
{
	size_t count = cells_count(row), kept = 0;
	struct span first_key = { 0 }, key;

	for (size_t i = 0; i < count; i++) {
		struct span cell = span_trim(cells_at(row, i));
		/* A cell with a comma in it was quoted, and so is a whole list already. */
		bool is_entry = cell_is_tres_entry(cell, &key) && !span_contains(cell, ",");

		if (is_entry && first_key.ptr && !span_equal(key, first_key))
			continue;
		first_key = is_entry ? key : (struct span){ 0 };
		row->edges.items[kept++] = row->edges.items[i];
	}
	row->edges.items[kept] = row->edges.items[count];
	row->edges.count = kept + 1;
}

static void join_cells(struct cells *row, size_t first, size_t added)
{
	uint32_t *edge = &row->edges.items[first + 1];

	row->edges.count -= added;
	memmove(edge, edge + added, (row->edges.count - first - 1) * sizeof(*edge));
}

/* The id of an array's waiting tasks: 700_[3-40,44,50-90:2%4]. */
static void join_task_ranges(struct cells *row)
{
	for (size_t first = 0; first < cells_count(row); first++) {
		struct span cell = span_trim(cells_at(row, first));
		size_t last = first;
		int64_t job;

		if (!span_take_digits(&cell, 1, 10, &job) || !span_skip(&cell, "_["))
			continue;
		while (cell_is_made_of(cell, TASK_RANGE_BYTES) && last + 1 < cells_count(row))
			cell = span_trim(cells_at(row, ++last));
		if (span_skip_end(&cell, "]") && cell_is_made_of(cell, TASK_RANGE_BYTES)) {
			join_cells(row, first, last - first);
			return;
		}
	}
}

/* A job that never started keeps all the partitions that it asked for. */
static void join_partitions(const struct sacct_header *header, struct cells *row)
{
	size_t expected = header->columns.count + header->padding, spare;
	size_t partition = header->at[FIELD_PARTITION], start = header->at[FIELD_START];
	struct span began;

	if (cells_count(row) <= expected || partition == NO_COLUMN || start == NO_COLUMN ||
	    header->first_free != NO_COLUMN)
		return;
	spare = cells_count(row) - expected;
	began = cells_at(row, start + (start > partition ? spare : 0));
	for (size_t i = 0; i <= spare; i++)
		if (cells_at(row, partition + i).len == 0 ||
		    span_contains(cells_at(row, partition + i), ":") ||
		    span_contains(cells_at(row, partition + i), "="))
			return;
	if (span_is(began, "Unknown") || span_is(began, "None"))
		join_cells(row, partition, spare);
}

void repair_lists(const struct sacct_header *header, struct cells *row)
{
	join_tres_lists(row);
	join_task_ranges(row);
	join_partitions(header, row);
}
