#include "slurm/sinfo_columns.h"

#include "gpuacct/input/sheet.h"
#include "gpuacct/slurm/resources.h"
#include "gpuacct/slurm/sinfo.h"
#include "slurm/sinfo_names.h"

static size_t column_headed(const struct grid *grid, const char *const *names)
{
	for (; *names; names++)
		for (size_t i = 0; i < grid->header.count; i++)
			if (sheet_heading_is(grid_cell(grid, &grid->header, i), *names))
				return i;
	return NO_COLUMN;
}

#define HEADED(...) column_headed(grid, (const char *const[]){ __VA_ARGS__, NULL })

static void read_header(const struct grid *grid, struct sinfo_columns *columns)
{
	*columns = (struct sinfo_columns){
		.gres = HEADED("GRES"),
		.nodes = HEADED("NODELIST", "HOSTNAMES", "NODE_ADDR", "NODENAME", "NODE"),
		.count = HEADED("NODES"),
		.partition = HEADED("PARTITION"),
		.cluster = HEADED("CLUSTER"),
		.free_text = grid->is_spaced ? HEADED("REASON") : NO_COLUMN,
	};
}

static bool is_number(struct span cell)
{
	int64_t unused;

	return span_to_number(cell, &unused);
}

static bool has_any_of(struct span cell, const char *bytes)
{
	for (size_t i = 0; i < cell.len; i++)
		if (strchr(bytes, cell.ptr[i]))
			return true;
	return false;
}

/* What the rows of one column have in common. */
struct traits {
	int64_t gpus;
	size_t gres, in_use, numbers, words, names, with_digit, with_star, with_range;
	size_t like_node, like_partition, above_one, too_few_cpus, distinct;
	bool is_gres;
};

static int64_t gpus_in(struct span cell)
{
	struct holding holding;
	struct error unused;

	if (!may_be_gres(cell) || gres_parse(cell, &holding, &unused) < 0)
		return span_starts(cell, "gpu:"); /* whoever reads the row will say what is wrong */
	return LESSER(holding_total(&holding, RESOURCE_GPU), MOST_GPUS_IN_ALL);
}

/* No node has fewer CPUs than GPUs, and hardly any an odd number. */
static bool cannot_be_cpus(struct span cell, struct span gres)
{
	int64_t number;

	return span_to_number(cell, &number) &&
	       (number < gpus_in(gres) || (number < 16 && number % 2));
}

static struct traits traits_of(const struct grid *grid, size_t column, size_t gres_column)
{
	struct traits traits = { 0 };
	struct intern seen = { 0 };

	VECTOR_EACH(row, &grid->rows) {
		struct span cell = grid_cell(grid, row, column);

		intern_add(&seen, cell);
		traits.gres += may_be_gres(cell);
		traits.gpus += gpus_in(cell);
		traits.is_gres |= looks_like_gres(cell);
		traits.too_few_cpus += cannot_be_cpus(cell, grid_cell(grid, row, gres_column));
		traits.in_use += span_contains(cell, "IDX");
		traits.numbers += is_number(cell);
		traits.words += is_sinfo_word(cell);
		traits.names += cell.len && !is_digit(cell.ptr[0]) && !has_any_of(cell, ":/() ");
		traits.with_digit += has_any_of(cell, "0123456789");
		traits.with_star += has_any_of(cell, "*");
		traits.with_range += has_any_of(cell, "[");
		traits.like_node += is_like_node(cell, grid_cell(grid, row, gres_column));
		traits.like_partition += is_like_partition(cell, grid_cell(grid, row, gres_column));
		traits.above_one += is_number(cell) && !span_is(cell, "1");
	}
	traits.distinct = seen.count;
	intern_release(&seen);
	return traits;
}

/*
 * Features can be (null) or NAME:VALUE too, so only GPUs prove a column to be GRES.
 * The GRES in use has indices, or else fewer GPUs.
 */
static size_t guess_gres(const struct grid *grid, size_t width)
{
	size_t best = NO_COLUMN;
	int64_t most = 0;

	for (size_t i = 0; i < width; i++) {
		struct traits traits = traits_of(grid, i, NO_COLUMN);

		if (traits.is_gres && !traits.in_use && traits.gres * 2 >= grid->rows.count &&
		    traits.gpus > most) {
			most = traits.gpus;
			best = i;
		}
	}
	return best;
}

/* The higher, the more a column of names looks like nodes. 0: it holds partitions. */
static size_t likeness_to_nodes(const struct traits *traits, size_t rows)
{
	if (traits->with_star ||
	    (traits->like_partition > traits->like_node && !traits->with_range))
		return 0;
	return (traits->with_range ? 8 * rows : 0) + (traits->with_digit == rows ? 4 * rows : 0) +
	       2 * traits->like_node + traits->distinct;
}

static void guess_columns(const struct grid *grid, struct sinfo_columns *columns)
{
	size_t rows = grid->rows.count, width = grid->rows.items[0].count;
	size_t number_columns = 0, other_names = 0, starred = NO_COLUMN, best = 0;
	bool may_count = false, must_count = false;
	struct traits *traits = memory_zeroed(width, sizeof(*traits));

	*columns = (struct sinfo_columns){
		guess_gres(grid, width), NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN
	};
	for (size_t i = 0; i < width; i++) {
		traits[i] = traits_of(grid, i, columns->gres);
		if (traits[i].numbers == rows)
			columns->count = number_columns++ ? NO_COLUMN : i;
		may_count |= traits[i].numbers == rows && traits[i].above_one;
		must_count |=
			traits[i].numbers == rows && traits[i].above_one && traits[i].too_few_cpus;
		if (traits[i].words == rows || i == columns->gres)
			traits[i].names = 0;
	}
	for (size_t i = 0; i < width; i++) {
		size_t likeness = likeness_to_nodes(&traits[i], rows);

		if (traits[i].names == rows && likeness > best) {
			best = likeness;
			columns->nodes = i;
		}
	}
	for (size_t i = 0; i < width; i++) {
		if (traits[i].names != rows || i == columns->nodes)
			continue;
		/* Without its partitions, a nameless node that is in two would count twice. */
		if (other_names++ == 0)
			columns->partition = i;
		else if (columns->nodes != NO_COLUMN)
			columns->partition = NO_COLUMN;
		starred = traits[i].with_star ? i : starred;
	}
	if (starred != NO_COLUMN)
		columns->partition = starred;

	/* "gpu1 3" is a node with three CPUs, or a partition with three nodes. */
	if (columns->nodes != NO_COLUMN) {
		const struct traits *nodes = &traits[columns->nodes];

		if (may_count && !other_names && !nodes->with_range &&
		    (!nodes->like_node || (must_count && number_columns == 1)))
			columns->nodes = NO_COLUMN;
		columns->count = NO_COLUMN;
	}
	free(traits);
}

int sinfo_find_columns(const struct grid *grid, struct sinfo_columns *columns, struct error *err)
{
	if (grid->header.count)
		read_header(grid, columns);
	else if (grid->rows.count)
		guess_columns(grid, columns);
	if (grid->rows.count == 0 || columns->gres == NO_COLUMN)
		return error_set(err, "%s: no column holds the nodes' GRES; " SINFO_ADVICE,
				 grid->name);
	if (columns->nodes == NO_COLUMN && columns->count == NO_COLUMN)
		return error_set(
			err, "%s: no column can be told to name or count the nodes; " SINFO_ADVICE,
			grid->name);
	return 0;
}

const struct grid_cell *sinfo_cell(const struct grid *grid, const struct sinfo_columns *columns,
				   const struct grid_row *row, size_t column)
{
	if (column != NO_COLUMN && column > columns->free_text && row->count > grid->header.count)
		column += row->count - grid->header.count;
	return grid_at(grid, row, column);
}
