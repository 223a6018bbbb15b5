#include "slurm/sinfo_columns.h"

#include "slurm/sinfo_tally.h"
#include "slurm/sinfo_widths.h"

#define NEEDS_HEADER(grid, row, err, why, cell)                                                    \
	REFUSE(grid, row, err, "\"%.*s\" " why ", so this text needs its header", SPAN_SHOWN(cell))

/* How many of its bytes are among `bytes`. */
static size_t count_of(struct span cell, const char *bytes)
{
	size_t count = 0;

	for (; *bytes; bytes++)
		count += count_byte(cell, *bytes);
	return count;
}

static bool has_digit(struct span cell)
{
	return count_of(cell, "0123456789") > 0;
}

bool gres_ends_in_count(struct span gres)
{
	size_t at = gres.len;

	if (at && gres.ptr[at - 1] == ')')
		return true;
	if (at && strchr("kmgtp", to_lower(gres.ptr[at - 1])))
		at--;
	while (at && is_digit(gres.ptr[at - 1]))
		at--;
	return at && at < gres.len && gres.ptr[at - 1] == ':';
}

/* Features can be gpu:TYPE too, but have no count. */
static bool counts_gpus(struct span cell)
{
	struct span entry, plain;

	while (span_split(&cell, ',', &entry))
		if (span_split(&entry, '(', &plain) && mentions_gpus(plain) &&
		    gres_ends_in_count(plain))
			return true;
	return false;
}

/* A row with no GPUs adds none, whatever it names. */
static int check_name(const struct grid *grid, const struct grid_row *row, struct span gres,
		      struct error *err)
{
	const struct grid_cell *cell = grid_at(grid, row, 0);
	struct span name = cell->text, word;
	bool is_type = false;

	if (mentions_gpus(name) && !span_starts(name, "gpu:"))
		return REFUSE(grid, row, err, RUN_TOGETHER);
	for (struct span rest = gres; span_split(&rest, ':', &word);)
		is_type |= span_equal(word, name);
	if (count_of(name, "*:=( ") || is_type || (mentions_gpus(gres) && !has_digit(name)) ||
	    (name.len > DEFAULT_WIDTH && cell[1].from == 2 * DEFAULT_WIDTH))
		return NEEDS_HEADER(grid, row, err, "may not be a node's name", name);
	return 0;
}

/* No column may count nodes, nor any but the first name them. Only one may count GPUs. */
static int check_column(const struct grid *grid, size_t column, size_t *nodes, size_t *gres,
			struct error *err)
{
	const struct grid_row *with_gpus = NULL;
	SCOPED(intern) names = { 0 };
	bool is_in_use = false;

	for (size_t i = 0; i < grid->rows.count; i++) {
		const struct grid_row *row = &grid->rows.items[i];
		struct span cell = grid_text(grid, row, column);

		with_gpus = column && counts_gpus(cell) ? row : with_gpus;
		is_in_use |= span_contains(cell, "IDX");
		if (has_digit(cell) && count_of(cell, "0123456789+-/:.") == cell.len)
			return NEEDS_HEADER(grid, row, err, "may be a number of nodes", cell);
		if (!column)
			*nodes = GREATER(*nodes, intern_add(&names, cell));
		else if (span_contains(cell, "[") ||
			 (has_digit(cell) && !count_of(cell, ":*") &&
			  (count_of(cell, ",") || intern_add(&names, cell) > *nodes)))
			return NEEDS_HEADER(grid, row, err, "may be a node, but is not first",
					    cell);
	}
	if (!with_gpus || is_in_use)
		return 0;
	if (*gres != NO_COLUMN)
		return NEEDS_HEADER(grid, with_gpus, err, "is in a second column of GPUs",
				    grid_text(grid, with_gpus, column));
	*gres = column;
	return 0;
}

/* A node's name first, its GRES after it, and nothing that speaks against that. */
static int read_bare(const struct grid *grid, size_t *gres, struct error *err)
{
	size_t nodes = 0;

	for (size_t i = 0; i < grid->width; i++)
		if (check_column(grid, i, &nodes, gres, err) < 0)
			return -1;
	VECTOR_EACH(row, &grid->rows)
		if (check_name(grid, row, grid_text(grid, row, *gres), err) < 0)
			return -1;
	return 0;
}

/* Under a heading that was cut, or none, a state that matters has words that nothing else has. */
static size_t find_state(const struct grid *grid)
{
	size_t found = NO_COLUMN;

	for (size_t i = 0; i < grid->width; i++) {
		if (grid->header.count ? !span_starts(grid_text(grid, &grid->header, i), "STA")
				       : !i)
			continue;
		VECTOR_EACH(row, &grid->rows) {
			struct span cell = grid_text(grid, row, i);

			if (span_contains(cell, "+cloud") || span_contains(cell, "+powered"))
				return i;
			if (state_is_absent(cell) || span_skip_end(&cell, "~"))
				found = i;
		}
	}
	return found;
}

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err)
{
	*columns = (struct sinfo_columns){
		.gres = GRID_COLUMN(grid, "GRES"),
		.nodes =
			GRID_COLUMN(grid, "NODELIST", "HOSTNAMES", "NODE_ADDR", "NODENAME", "NODE"),
		.count = GRID_COLUMN(grid, "NODES", "NODES(A/I/O/T)"),
		.partition = GRID_COLUMN(grid, "PARTITION"),
		.cluster = GRID_COLUMN(grid, "CLUSTER"),
		.state = GRID_COLUMN(grid, "STATECOMPLETE", "STATE"),
		.features = GRID_COLUMN(grid, "AVAIL_FEATURES"),
	};
	if (columns->state == NO_COLUMN)
		columns->state = find_state(grid);
	if (!grid->header.count) {
		columns->nodes = 0;
		if (read_bare(grid, &columns->gres, err) < 0)
			return -1;
	}
	if (columns->gres == NO_COLUMN)
		return error_set(err, "%s: no column holds the nodes' GRES; " SINFO_ADVICE,
				 grid->name);
	if (columns->nodes == NO_COLUMN && columns->count == NO_COLUMN)
		return error_set(err, "%s: no column names or counts the nodes; " SINFO_ADVICE,
				 grid->name);
	return 0;
}
