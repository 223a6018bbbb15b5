#include "slurm/sinfo_grid.h"

#include "gpuacct/input/sheet.h"

bool mentions_gpus(struct span text)
{
	for (size_t at = 3; at + 1 < text.len; at++)
		if (text.ptr[at] == ':' && text.ptr[at + 1] != ' ' &&
		    span_is_any_case((struct span){ text.ptr + at - 3, 3 }, "gpu"))
			return true;
	return false;
}

static bool shows_gres(struct span line)
{
	return mentions_gpus(line) || span_contains(line, "(null)");
}

/* `padded` is the cell with the spaces around it, in the text that begins at `line`. */
static void add_cell(struct grid *grid, struct grid_row *row, const char *line, struct span padded)
{
	struct span text = span_trim(padded);
	size_t before = text.len ? (size_t)(text.ptr - padded.ptr) : 0;

	row->count++;
	*VECTOR_PUSH(&grid->cells) = (struct grid_cell){
		.text = intern_span(&grid->texts, intern_add(&grid->texts, text)),
		.from = (uint32_t)(padded.ptr + before - line),
		.before = (uint32_t)before,
		.after = (uint32_t)(padded.len - before - text.len),
	};
}

static const char *skip_run(const char *at, const char *end, bool of_spaces)
{
	while (at < end && (*at == ' ') == of_spaces)
		at++;
	return at;
}

/* sinfo quotes nothing, so with commas between the cells, its own commas cut some apart. */
static bool goes_on(struct span cell, struct span next)
{
	cell = span_trim(cell);
	next = span_trim(next);
	return count_byte(cell, '(') + count_byte(cell, '[') >
		       count_byte(cell, ')') + count_byte(cell, ']') ||
	       (span_contains(cell, ":") && is_letter(*cell.ptr) && span_contains(next, ":") &&
		is_letter(*next.ptr));
}

static struct grid_row cut(struct grid *grid, struct span line, char separator)
{
	const bool repairs = separator == ',' && !span_contains(line, "\"");
	struct grid_row row = { .first = grid->cells.count };
	const char *at = line.ptr, *end = line.ptr + line.len;
	SCOPED(cells) cells = { 0 };

	if (separator == ' ') {
		while (skip_run(at, end, true) < end && row.count <= MOST_COLUMNS) {
			const char *word_end = skip_run(skip_run(at, end, true), end, false);

			add_cell(grid, &row, line.ptr,
				 span_between(at, skip_run(word_end, end, true)));
			at = word_end;
		}
		return row;
	}
	cells_take_quoted(&cells, &line, separator);
	cells_drop_blanks(&cells, 0);
	for (size_t i = 0, count = LESSER(cells_count(&cells), MOST_COLUMNS + 1); i < count; i++) {
		struct span cell = cells_at(&cells, i);

		for (; repairs && i + 1 < count && goes_on(cell, cells_at(&cells, i + 1)); i++)
			cell.len += 1 + cells_at(&cells, i + 1).len;
		add_cell(grid, &row, cells.text, cell);
	}
	return row;
}

size_t grid_column(const struct grid *grid, const char *const *headings)
{
	for (; *headings; headings++)
		for (size_t i = 0; i < grid->header.count; i++)
			if (sheet_heading_is(grid_text(grid, &grid->header, i), *headings))
				return i;
	return NO_COLUMN;
}

/* Neither a comment, a rule nor an empty row. */
static bool has_cells(struct span line)
{
	size_t at = 0;

	while (at < line.len && strchr(" \t-=+:`|,;\"", line.ptr[at]))
		at++;
	return at < line.len && line.ptr[0] != '#';
}

/* Under the other headings, what looks like GRES is not what the node has. */
static bool is_gres_heading(struct span cell)
{
	return span_is_any_case(cell, "GRES") || sheet_heading_is(cell, "GRES_USED") ||
	       span_starts(cell, "AVAIL_FE") || span_starts(cell, "ACTIVE_FE");
}

/* The first separator that sets such a cell apart makes the line *model. */
static bool try_line(struct grid *grid, struct span line, bool (*is_sought)(struct span cell),
		     struct grid_row *model)
{
	if (!has_cells(line) || line.len > LONGEST_RECORD || span_contains(line, "sinfo -"))
		return false;
	for (const char *separator = "|\t;, "; *separator; separator++) {
		struct grid_row row = cut(grid, line, *separator);
		/* A heading may have a space in it, but neither a node's name nor its GRES. */
		const bool fits = row.count > 1 && !(shows_gres(line) &&
						     span_contains(grid_text(grid, &row, 0), " "));

		for (size_t i = 0; fits && i < row.count; i++) {
			if (is_sought(grid_text(grid, &row, i)) &&
			    !span_contains(grid_text(grid, &row, i), " ")) {
				grid->separator = *separator;
				grid->width = row.count;
				*model = row;
				return true;
			}
		}
		grid->cells.count = row.first;
	}
	return false;
}

/* Find the header, wherever sort has put it, or else the first row with GPUs. Returns its line. */
static size_t find_model(struct grid *grid, struct span text)
{
	struct span rest = text, line;
	struct grid_row row;
	size_t found = 0;

	/* Of several above the rows, all but the last are titles. */
	for (size_t number = 1; take_line(&rest, &line); number++) {
		if (!shows_gres(line))
			found = try_line(grid, line, is_gres_heading, &grid->header) ? number
										     : found;
		else if (found)
			break;
	}
	for (size_t number = 1; !found && take_line(&text, &line); number++)
		if (try_line(grid, line, mentions_gpus, &row))
			found = number;
	return found;
}

static bool repeats_header(const struct grid *grid, const struct grid_row *row)
{
	bool does = row->count == grid->header.count;

	for (size_t i = 0; does && i < row->count; i++)
		does = span_equal(grid_text(grid, row, i), grid_text(grid, &grid->header, i));
	return does;
}

/* Above the model, a line with no GRES is a title, as is the command that was typed. */
static bool is_title(const struct grid *grid, const struct grid_row *row, struct span line)
{
	bool has_gres = shows_gres(line);

	for (size_t i = 1; row->count == grid->width && i < row->count; i++)
		has_gres |= span_is(grid_text(grid, row, i), "gpu") ||
			    span_starts(grid_text(grid, row, i), "gpu,");
	return !has_gres || span_contains(line, "sinfo -");
}

/* Free text may hold the separator. With commas, only the GRES shows that no list of nodes did. */
static void join_free_text(struct grid *grid, struct grid_row *row, size_t column)
{
	struct grid_cell *cells = &grid->cells.items[row->first];
	size_t gres;

	if (column == NO_COLUMN || row->count <= grid->width)
		return;
	gres = GRID_COLUMN(grid, "GRES");
	if (grid->separator == ',' && (gres > column || GRID_COLUMN(grid, "NODELIST") > gres))
		return;
	/* A spreadsheet splits the GRES at its commas. */
	for (size_t i = column; grid->separator != ' ' && i <= column + row->count - grid->width;
	     i++)
		if (span_starts(cells[i].text, "gpu:"))
			return;
	memmove(cells + column + 1, cells + column + 1 + row->count - grid->width,
		(grid->width - column - 1) * sizeof(*cells));
	row->count = grid->width;
}

static int add_row(struct grid *grid, struct grid_row *row, struct span line, size_t free_text,
		   struct error *err)
{
	if (row->count > MOST_COLUMNS)
		return REFUSE(grid, row, err, "over 1,024 columns, which is the limit");
	join_free_text(grid, row, free_text);
	if (row->count > grid->width || (row->count < grid->width && grid->separator == ' ')) {
		/* Between spaces an empty cell is lost, such as the nodes of an empty partition. */
		if (row->count < grid->width && shows_gres(line) && !mentions_gpus(line))
			return 0;
		return REFUSE(
			grid, row, err,
			"%zu cells, where %s has %zu: " RUN_TOGETHER ", or one holds the separator",
			row->count, grid->header.count ? "the header" : "another row", grid->width);
	}
	for (; row->count < grid->width; row->count++)
		*VECTOR_PUSH(&grid->cells) = (struct grid_cell){ .text = span_of("") };
	*VECTOR_PUSH(&grid->rows) = *row;
	return 0;
}

int grid_read(struct grid *grid, struct span text, const char *name, struct error *err)
{
	struct span line, cluster = span_of("");
	size_t model, free_text;
	uint32_t listing = 0;

	*grid = (struct grid){ .name = name };
	model = find_model(grid, text);
	free_text = GRID_COLUMN(grid, "REASON", "COMMENT", "EXTRA", "AVAIL_FEATURES");
	for (size_t number = 1; take_line(&text, &line); number++) {
		struct grid_row row = { .line = number };

		if (line.len > LONGEST_RECORD)
			return REFUSE(grid, &row, err, "a line over 16 MiB, which is the limit");
		if (span_starts(line, "NodeName="))
			return REFUSE(grid, &row, err,
				      "this is slurm.conf, or scontrol's text and not its --json");
		if (!model || !has_cells(line))
			continue;
		row = cut(grid, line, grid->separator);
		row.line = number;
		row.cluster = span_trim(cluster);
		row.listing = listing;
		if (span_skip(&line, "CLUSTER: "))
			span_split(&line, grid->separator, &cluster);
		else if (repeats_header(grid, &row))
			listing++;
		else if ((number >= model || !is_title(grid, &row, line)) &&
			 add_row(grid, &row, line, free_text, err) < 0)
			return -1;
	}
	if (grid->rows.count == 0)
		return error_set(err,
				 "%s: no column holds the nodes' GRES, or " RUN_TOGETHER
				 "; " SINFO_ADVICE,
				 name);
	return 0;
}

void grid_release(struct grid *grid)
{
	intern_release(&grid->texts);
	free(grid->cells.items);
	free(grid->rows.items);
}
