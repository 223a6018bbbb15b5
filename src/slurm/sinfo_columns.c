#include "slurm/sinfo_columns.h"

#include "gpuacct/input/sheet.h"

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
		.free_text = grid->is_padded ? HEADED("REASON") : NO_COLUMN,
	};
}

static bool is_number(struct span cell)
{
	int64_t unused;

	return span_to_number(cell, &unused);
}

/* Node and partition states, time limits, and the like, less any flag at their end. */
static bool is_sinfo_word(struct span cell)
{
	static const char *const words[] = {
		"idle",	       "mix",		"mixed",      "alloc",
		"allocated",   "down",		"drain",      "drained",
		"drng",	       "draining",	"comp",	      "completing",
		"maint",       "resv",		"reserved",   "fail",
		"failg",       "failing",	"futr",	      "future",
		"plnd",	       "planned",	"unk",	      "unknown",
		"inval",       "boot",		"reboot",     "up",
		"inact",       "none",		"infinite",   "n/a",
		"pow_up",      "pow_dn",	"power_down", "powered_down",
		"powering_up", "powering_down", "blocked",
	};

	while (cell.len && strchr("*~#!%$@^-+", cell.ptr[cell.len - 1]))
		cell.len--;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (span_is_any_case(cell, words[i]))
			return true;
	return false;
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
	size_t gres, gpus, in_use, numbers, words, names, with_digit, with_star, with_range;
	size_t like_node, like_partition, above_one, distinct;
};

static bool is_gpu_type(struct span name, struct span gres)
{
	struct span type;

	if (!span_skip(&name, "gpu-"))
		span_skip(&name, "gpu_");
	return span_skip(&gres, "gpu:") && span_split(&gres, ':', &type) && gres.ptr &&
	       span_equal(name, type);
}

/* A usual name, or that of its own GPUs: a100 or gpu-a100. */
static bool is_like_partition(struct span cell, struct span gres)
{
	static const char *const usual[] = { "gpu",	"cpu",	 "batch", "debug", "normal",
					     "compute", "short", "long",  "main" };

	for (size_t i = 0; i < ARRAY_LEN(usual); i++)
		if (span_is_any_case(cell, usual[i]))
			return true;
	return is_gpu_type(cell, gres);
}

/* gpu01, n7 or node-a; but gpu1 is as likely to be a partition. */
static bool is_like_node(struct span cell, struct span gres)
{
	return span_contains(cell, "node") ||
	       (cell.len > 1 && cell.ptr[0] == 'n' && is_digit(cell.ptr[1])) ||
	       (cell.len > 2 && is_digit(cell.ptr[cell.len - 1]) &&
		is_digit(cell.ptr[cell.len - 2]) && !is_gpu_type(cell, gres));
}

static struct traits traits_of(const struct grid *grid, size_t column, size_t gres_column)
{
	struct traits traits = { 0 };
	struct intern seen = { 0 };

	VECTOR_EACH(row, &grid->rows) {
		struct span cell = grid_cell(grid, row, column);

		intern_add(&seen, cell);
		traits.gres += looks_like_gres(cell);
		traits.gpus += looks_like_gres(cell) && !span_is_any_case(cell, "(null)");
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

/* Features can be (null) throughout, and GRES in use comes after GRES or has indices. */
static size_t guess_gres(const struct grid *grid, size_t width)
{
	size_t best = NO_COLUMN;

	for (size_t i = 0; i < width; i++) {
		struct traits traits = traits_of(grid, i, NO_COLUMN);

		if (traits.in_use || traits.gres * 2 < grid->rows.count)
			continue;
		if (traits.gpus)
			return i;
		best = LESSER(best, i);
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
	bool may_count = false;
	struct traits *traits = memory_zeroed(width, sizeof(*traits));

	*columns = (struct sinfo_columns){
		guess_gres(grid, width), NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN
	};
	for (size_t i = 0; i < width; i++) {
		traits[i] = traits_of(grid, i, columns->gres);
		if (traits[i].numbers == rows)
			columns->count = number_columns++ ? NO_COLUMN : i;
		may_count |= traits[i].numbers == rows && traits[i].above_one;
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
		columns->partition = other_names++ ? NO_COLUMN : i;
		starred = traits[i].with_star ? i : starred;
	}
	if (starred != NO_COLUMN)
		columns->partition = starred;

	/* "gpu1 3" is a node with three CPUs, or a partition with three nodes. */
	if (columns->nodes != NO_COLUMN) {
		const struct traits *nodes = &traits[columns->nodes];

		if (may_count && !other_names && !nodes->with_range && !nodes->like_node)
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
		return error_set(err, "%s: no column holds GRES; " SINFO_ADVICE, grid->name);
	if (columns->nodes == NO_COLUMN && columns->count == NO_COLUMN)
		return error_set(
			err, "%s: no column can be told to name or count the nodes; " SINFO_ADVICE,
			grid->name);
	return 0;
}
