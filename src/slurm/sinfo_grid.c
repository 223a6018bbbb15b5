#include "gpuacct/slurm/sinfo_grid.h"

#include "gpuacct/input/cells.h"

#define DEFAULT_WIDTH 20 /* of a column of sinfo -O, which cuts it there without a mark */

bool looks_like_gres(struct span cell)
{
	struct span name;

	if (span_is_any_case(cell, "(null)"))
		return true;
	if (cell.len == 0 || is_digit(cell.ptr[0]) || memchr(cell.ptr, ' ', cell.len) ||
	    span_is_any_case(cell, "S:C:T"))
		return false;
	span_split(&cell, ':', &name);
	for (size_t i = 0; i < name.len; i++)
		if (strchr(",;|\t\"[(", name.ptr[i]))
			return false;
	return cell.len > 0;
}

static bool is_open(struct span cell)
{
	return count_byte(cell, '(') + count_byte(cell, '[') >
	       count_byte(cell, ')') + count_byte(cell, ']');
}

static void add_cell(struct grid *grid, struct grid_row *row, struct span cell)
{
	*VECTOR_PUSH(&grid->cells) = intern_add(&grid->texts, span_trim(cell));
	row->count++;
}

static void cut_at_spaces(struct grid *grid, struct grid_row *row, struct span line)
{
	struct span word;

	while (row->count <= MOST_COLUMNS && span_split(&line, ' ', &word))
		if (span_trim(word).len)
			add_cell(grid, row, word);
}

/* sinfo quotes nothing, so with commas between the cells, its own commas cut some apart. */
static void cut_at(struct grid *grid, struct grid_row *row, struct span line, char separator)
{
	bool repairs = separator == ',' && !memchr(line.ptr, '"', line.len);
	struct cells cells = { 0 };

	cells_take_quoted(&cells, &line, separator);
	cells_drop_blanks(&cells, 0);
	for (size_t i = 0; i < cells_count(&cells) && i <= MOST_COLUMNS; i++) {
		struct span cell = span_trim(cells_at(&cells, i));

		while (repairs && i + 1 < LESSER(cells_count(&cells), MOST_COLUMNS)) {
			struct span next = span_trim(cells_at(&cells, i + 1));

			if (!is_open(cell) && !(looks_like_gres(cell) && looks_like_gres(next)))
				break;
			cell = span_between(cell.ptr, next.ptr + next.len);
			i++;
		}
		add_cell(grid, row, cell);
	}
	cells_release(&cells);
}

static struct grid_row cut(struct grid *grid, struct span line, char separator)
{
	struct grid_row row = { .first = grid->cells.count };

	if (separator == ' ')
		cut_at_spaces(grid, &row, line);
	else
		cut_at(grid, &row, line, separator);
	return row;
}

static bool is_gres_heading(struct span cell)
{
	return span_is_any_case(cell, "GRES");
}

static bool has_cell(const struct grid *grid, const struct grid_row *row, bool (*is)(struct span))
{
	for (size_t i = 0; i < row->count; i++)
		if (is(grid_cell(grid, row, i)))
			return true;
	return false;
}

static bool ends_in_comma(struct span cell)
{
	return cell.len && cell.ptr[cell.len - 1] == ',' && !looks_like_gres(cell);
}

struct line_trial {
	struct grid *grid;
	struct span line;
};

static size_t sets_gres_apart(void *context, struct span separator)
{
	const struct line_trial *trial = context;
	struct grid_row row = cut(trial->grid, trial->line, separator.ptr[0]);

	return row.count > 1 && has_cell(trial->grid, &row, looks_like_gres) &&
	       (separator.ptr[0] != ' ' || !has_cell(trial->grid, &row, ends_in_comma));
}

/* The first line that has a GRES decides. */
static char find_separator(struct grid *grid, struct span text)
{
	static const char *const separators[] = { "|", "\t", ";", " ", ",", NULL };
	struct line_trial trial = { .grid = grid };
	const char *best = "";

	for (int lines = 0; !*best && lines < MOST_TITLE_LINES && take_line(&text, &trial.line);
	     lines++)
		if (trial.line.len < LONGEST_RECORD)
			separator_choose(separators, sets_gres_apart, &trial, &best);
	return *best;
}

/* In padded text, a GRES that fills a default column to the line's end may have lost the rest. */
static bool fills_last_column(struct span line)
{
	struct span last;

	if (line.len < 2 * (size_t)DEFAULT_WIDTH || line.len % DEFAULT_WIDTH != 0)
		return false;
	last = (struct span){ line.ptr + line.len - DEFAULT_WIDTH, DEFAULT_WIDTH };
	return last.ptr[-1] == ' ' && last.ptr[-2] == ' ' && looks_like_gres(last) &&
	       !span_contains(last, "IDX");
}

int grid_read(struct grid *grid, struct span text, const char *name, struct error *err)
{
	struct span line;
	uint32_t cluster = 0;
	char separator;

	*grid = (struct grid){ .name = name };
	separator = find_separator(grid, text);
	if (!separator)
		return error_set(err, "%s: no line has a node and its GRES; " SINFO_ADVICE, name);
	grid->is_padded = separator == ' ';

	for (size_t number = 1; take_line(&text, &line); number++) {
		struct grid_row row;

		if (span_skip(&line, "CLUSTER: ")) {
			cluster = intern_add(&grid->texts, span_trim(line));
			continue;
		}
		if (span_starts(line, "#") || span_starts(line, "---") || line.len == 0)
			continue;
		row = line.len > LONGEST_RECORD ? (struct grid_row){ 0 }
						: cut(grid, line, separator);
		if (line.len > LONGEST_RECORD || row.count > MOST_COLUMNS)
			return error_set(
				err, "%s:%zu: over 16 MiB or 1,024 columns, which are the limits",
				name, number);
		if (grid->is_padded && fills_last_column(line))
			return error_set(err,
					 "%s:%zu: the GRES fills its column, and may be cut "
					 "short; " SINFO_ADVICE,
					 name, number);
		row.line = number;
		row.cluster = cluster;
		if (has_cell(grid, &row, looks_like_gres) ||
		    (grid->rows.count && row.count && !has_cell(grid, &row, is_gres_heading)))
			*VECTOR_PUSH(&grid->rows) = row;
		else if (grid->rows.count == 0 && row.count > 1 &&
			 has_cell(grid, &row, is_gres_heading))
			grid->header = row;
	}
	return 0;
}

void grid_release(struct grid *grid)
{
	intern_release(&grid->texts);
	free(grid->cells.items);
	free(grid->rows.items);
}
