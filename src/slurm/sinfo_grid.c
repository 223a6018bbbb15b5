#include "slurm/sinfo_grid.h"

#include "gpuacct/input/cells.h"
#include "gpuacct/slurm/sinfo.h"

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

bool may_be_gres(struct span cell)
{
	return looks_like_gres(cell) || span_is_any_case(cell, "gpu") ||
	       span_starts(cell, "gpu,") || span_starts(cell, "gpu(") ||
	       span_contains(cell, ",gpu:");
}

static bool is_open(struct span cell)
{
	return count_byte(cell, '(') + count_byte(cell, '[') >
	       count_byte(cell, ')') + count_byte(cell, ']');
}

/* `padded` is the cell with the spaces around it, in the text that begins at `line`. */
static void add_cell(struct grid *grid, struct grid_row *row, const char *line, struct span padded)
{
	struct span text = span_trim(padded);
	size_t before = text.len ? (size_t)(text.ptr - padded.ptr) : 0;

	if (row->count++)
		grid->cells.items[grid->cells.count - 1].is_last = false;
	*VECTOR_PUSH(&grid->cells) = (struct grid_cell){
		.text = intern_add(&grid->texts, text),
		.from = (uint32_t)(padded.ptr + before - line),
		.len = (uint32_t)text.len,
		.before = (uint32_t)before,
		.after = (uint32_t)(padded.len - before - text.len),
		.is_last = true,
	};
}

static const char *skip_run(const char *at, const char *end, bool of_spaces)
{
	while (at < end && (*at == ' ') == of_spaces)
		at++;
	return at;
}

static void cut_at_spaces(struct grid *grid, struct grid_row *row, struct span line)
{
	const char *at = line.ptr, *end = line.ptr + line.len;

	while (at < end && row->count <= MOST_COLUMNS) {
		const char *word_end = skip_run(skip_run(at, end, true), end, false);
		struct span padded = span_between(at, skip_run(word_end, end, true));

		if (span_trim(padded).len)
			add_cell(grid, row, line.ptr, padded);
		at = word_end;
	}
}

/* sinfo quotes nothing, so with commas between the cells, its own commas cut some apart. */
static void cut_at(struct grid *grid, struct grid_row *row, struct span line, char separator)
{
	bool repairs = separator == ',' && !memchr(line.ptr, '"', line.len);
	struct cells cells = { 0 };

	cells_take_quoted(&cells, &line, separator);
	cells_drop_blanks(&cells, 0);
	for (size_t i = 0; i < cells_count(&cells) && i <= MOST_COLUMNS; i++) {
		struct span cell = cells_at(&cells, i);

		while (repairs && i + 1 < LESSER(cells_count(&cells), MOST_COLUMNS)) {
			struct span next = cells_at(&cells, i + 1);

			if (!is_open(cell) &&
			    !(looks_like_gres(span_trim(cell)) && looks_like_gres(span_trim(next))))
				break;
			cell = span_between(cell.ptr, next.ptr + next.len);
			i++;
		}
		add_cell(grid, row, cells.text, cell);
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

/* Under either of the others, what looks like GRES is not what the node has. */
static bool is_gres_heading(struct span cell)
{
	return span_is_any_case(cell, "GRES") || span_is_any_case(cell, "GRES_USED") ||
	       span_is_any_case(cell, "AVAIL_FEATURES");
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
	bool (*is_sought)(struct span cell);
};

static size_t sets_gres_apart(void *context, struct span separator)
{
	const struct line_trial *trial = context;
	struct grid_row row = cut(trial->grid, trial->line, separator.ptr[0]);

	return row.count > 1 && has_cell(trial->grid, &row, trial->is_sought) &&
	       (separator.ptr[0] != ' ' || !has_cell(trial->grid, &row, ends_in_comma));
}

/* The first line that has such a cell decides. */
static char find_separator(struct grid *grid, struct span text, bool (*is_sought)(struct span))
{
	static const char *const separators[] = { "|", "\t", ";", " ", ",", NULL };
	struct line_trial trial = { .grid = grid, .is_sought = is_sought };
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

/* A name that fills its column of sinfo -O has no space between it and the GRES. */
static bool runs_into_gres(struct span line)
{
	struct span word;

	for (struct span rest = line; span_split(&rest, ' ', &word);) {
		const char *gres = memmem(word.ptr, word.len, "gpu:", strlen("gpu:"));
		struct span name = span_between(word.ptr, gres ? gres : word.ptr);

		if (name.len >= 5 && (word.ptr == line.ptr || (gres - line.ptr) % 5 == 0) &&
		    !span_contains(name, ",") && !span_contains(name, ":") &&
		    !span_contains(name, "|") && !span_contains(name, "="))
			return true;
	}
	return false;
}

static int check_line(struct span line, bool is_spaced, struct error *err)
{
	if (line.len > LONGEST_RECORD)
		return error_set(err, "a line over 16 MiB, which is the limit");
	if (span_starts(line, "NodeName="))
		return error_set(err, "this is slurm.conf, or scontrol's text and not its --json");
	if (!is_spaced)
		return 0;
	if (runs_into_gres(line))
		return error_set(err, "a name was cut short, and has run together with the GRES");
	if (fills_last_column(line))
		return error_set(err, "the GRES fills its column, and may be cut short");
	return 0;
}

/* The rows so far had no GRES but a bare "gpu", and only those shaped like `model` are rows. */
static void drop_titles(struct grid *grid, const struct grid_row *model)
{
	size_t kept = 0;

	VECTOR_EACH(row, &grid->rows) {
		bool is_alike = false;

		for (size_t i = 0; row->count == model->count && i < row->count; i++)
			is_alike |= may_be_gres(grid_cell(grid, row, i)) &&
				    looks_like_gres(grid_cell(grid, model, i));
		if (is_alike)
			grid->rows.items[kept++] = *row;
	}
	grid->rows.count = kept;
}

static void add_row(struct grid *grid, struct grid_row row)
{
	bool has_gres = has_cell(grid, &row, looks_like_gres);

	if (!has_gres && has_cell(grid, &row, is_gres_heading)) {
		if (!grid->is_past_titles && row.count > 1) {
			grid->header = row;
			grid->rows.count = 0;
		}
		return;
	}
	if (has_gres && !grid->is_past_titles && !grid->header.count)
		drop_titles(grid, &row);
	grid->is_past_titles |= has_gres;
	if (row.count == 0 || (!grid->is_past_titles && !has_cell(grid, &row, may_be_gres)))
		return;
	*VECTOR_PUSH(&grid->rows) = row;
	for (size_t i = 0; i < row.count; i++)
		grid->has_padding |= grid_at(grid, &row, i)->after > 1;
}

int grid_read(struct grid *grid, struct span text, const char *name, struct error *err)
{
	struct span line;
	uint32_t cluster = 0;
	char separator;

	*grid = (struct grid){ .name = name };
	separator = find_separator(grid, text, looks_like_gres);
	if (!separator)
		separator = find_separator(grid, text, is_gres_heading);
	grid->is_spaced = separator == ' ' || !separator;

	for (size_t number = 1; take_line(&text, &line); number++) {
		struct grid_row row;

		if (span_skip(&line, "CLUSTER: ")) {
			cluster = intern_add(&grid->texts, span_trim(line));
			continue;
		}
		if (span_starts(line, "#") || span_starts(line, "---") || line.len == 0)
			continue;
		if (check_line(line, grid->is_spaced, err) < 0) {
			error_prefix(err, "%s:%zu", name, number);
			return error_advise(err, SINFO_ADVICE);
		}
		if (!separator)
			continue;
		row = cut(grid, line, separator);
		if (row.count > MOST_COLUMNS)
			return error_set(err, "%s:%zu: over 1,024 columns, which is the limit",
					 name, number);
		row.line = number;
		row.cluster = cluster;
		add_row(grid, row);
	}
	if (!separator)
		return error_set(err, "%s: no line has a node and its GRES; " SINFO_ADVICE, name);
	return 0;
}

void grid_release(struct grid *grid)
{
	intern_release(&grid->texts);
	free(grid->cells.items);
	free(grid->rows.items);
}
