#include "slurm/sinfo_text.h"

#include "gpuacct/input/cells.h"
#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/sinfo.h"
#include "slurm/sinfo_names.h"
#include "slurm/sinfo_widths.h"

struct sinfo_reader {
	struct grid grid;
	struct sinfo_columns columns;
	struct column_shape gres, nodes, count, partition;
	const struct filter *filter;
	struct sinfo_tally *tally;
	MAP(uint32_t) groups; /* the first partition that had nameless nodes of a kind */
};

static const struct grid_cell *cell_at(const struct sinfo_reader *reader,
				       const struct grid_row *row, size_t column)
{
	return sinfo_cell(&reader->grid, &reader->columns, row, column);
}

static struct span cell_of(const struct sinfo_reader *reader, const struct grid_row *row,
			   size_t column)
{
	return grid_text(&reader->grid, cell_at(reader, row, column));
}

static int check_width(const struct sinfo_reader *reader, const struct column_shape *shape,
		       const struct grid_cell *cell, const char *what, struct error *err)
{
	if (!cell_fills_width(&reader->grid, shape, cell))
		return 0;
	return error_set(err, "the %s \"%.*s\" fills its fixed width, and may be cut short", what,
			 SPAN_SHOWN(grid_text(&reader->grid, cell)));
}

static bool ends_in_count(struct span gres)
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

/* To Slurm an entry with no count is one GPU, but it is also what a cut leaves. */
static int check_gres(const struct sinfo_reader *reader, const struct grid_row *row,
		      bool is_cut_off, struct error *err)
{
	const struct grid_cell *cell = cell_at(reader, row, reader->columns.gres);
	struct span gres = grid_text(&reader->grid, cell);
	bool needs_count = is_cut_off && (!cell || cell->is_last);

	if (gres.len && !span_is_any_case(gres, "n/a") && !may_be_gres(gres))
		return error_set(err, "\"%.*s\" is not GRES", SPAN_SHOWN(gres));
	if (check_width(reader, &reader->gres, cell, "GRES", err) < 0)
		return -1;
	needs_count |= reader->grid.is_spaced && gres.len && !span_is_any_case(gres, "gpu") &&
		       !cell_has_room(&reader->grid, &reader->gres, cell);
	if ((needs_count && !ends_in_count(gres)) || (gres.len && gres.ptr[gres.len - 1] == ','))
		return error_set(err, "the GRES \"%.*s\" is cut short", SPAN_SHOWN(gres));
	return 0;
}

/* A name that was cut does no harm if it is counted as one node, and no other row has it. */
static bool is_one_new_node(const struct sinfo_reader *reader, struct span list, struct node node)
{
	const struct inventory *inventory = reader->tally->inventory;
	char *name = span_copy(list);
	bool is_new =
		!inventory_find(inventory, intern_string(&inventory->texts, node.cluster), name);

	free(name);
	return is_new && reader->columns.count != NO_COLUMN && node.count == 1;
}

static int add_named(struct sinfo_reader *reader, const struct grid_row *row, struct node node,
		     int64_t gpus, struct error *err)
{
	const struct grid_cell *cell = cell_at(reader, row, reader->columns.nodes);
	struct span list = grid_text(&reader->grid, cell);
	struct intern names = { 0 };
	int result = 0;

	if (!is_one_new_node(reader, list, node))
		result = check_width(reader, &reader->nodes, cell, "node name", err);
	if (result == 0)
		result = hostlist_expand(list, &names, err);
	/* A count above the names means that the list was cut, or is one name for a group. */
	if (result == 0 && (names.count < node.count || (names.count == 0 && node.count)))
		result = error_set(err, "the row counts more nodes than it names");
	node.count = 1;
	for (uint32_t id = 1; id <= names.count && result == 0; id++) {
		node.name = tally_text(reader->tally, intern_span(&names, id));
		result = tally_add(reader->tally, node, gpus, err);
	}
	intern_release(&names);
	return result;
}

static uint32_t first_partition(struct sinfo_reader *reader, struct node node, uint32_t model)
{
	uint32_t kind[] = { node.cluster, node.gpus, model };
	bool is_new;
	uint32_t *first = MAP_ADD(&reader->groups, BYTES_OF(kind), &is_new);

	if (is_new)
		*first = node.partitions;
	return *first;
}

static int add_group(struct sinfo_reader *reader, const struct grid_row *row, struct node node,
		     int64_t gpus, struct error *err)
{
	const struct intern *texts = &reader->tally->inventory->texts;
	uint32_t model = gpu_model_named(intern_span(texts, node.partitions)), rival;
	struct buffer name = { 0 };

	if (node.partitions &&
	    !filter_passes(reader->filter, FACET_PARTITION, intern_string(texts, node.partitions)))
		return 0;
	if (check_width(reader, &reader->count, cell_at(reader, row, reader->columns.count),
			"number of nodes", err) < 0)
		return -1;
	/* Partitions that are named after different GPUs have no node in common. */
	rival = first_partition(reader, node, 0);
	if (model && gpu_model_named(intern_span(texts, rival)))
		rival = first_partition(reader, node, model);
	if (gpus && rival != node.partitions)
		return error_set(err,
				 "these nodes have no names, and may be the same as those of "
				 "partition %.80s",
				 intern_string(texts, rival));

	buffer_printf(&name, "line %zu", row->line);
	node.name = tally_text(reader->tally, buffer_span(&name));
	buffer_release(&name);
	return tally_add(reader->tally, node, gpus, err);
}

static int add_row(struct sinfo_reader *reader, const struct grid_row *row, bool is_cut_off,
		   struct error *err)
{
	const struct grid *grid = &reader->grid;
	const struct sinfo_columns *columns = &reader->columns;
	struct span cluster = cell_of(reader, row, columns->cluster);
	struct span partition = cell_of(reader, row, columns->partition);
	struct node node = { .count = 1 };
	int64_t gpus = 0;

	if (row->count < 2 || (row->count <= columns->gres && (grid->is_spaced || is_cut_off)))
		return error_set(err, RUN_TOGETHER);
	if (columns->count != NO_COLUMN &&
	    (!span_to_number(cell_of(reader, row, columns->count), &node.count) ||
	     node.count > MOST_NODES))
		return error_set(err, "\"%.*s\" is not a number of nodes",
				 SPAN_SHOWN(cell_of(reader, row, columns->count)));
	if (check_gres(reader, row, is_cut_off, err) < 0 ||
	    tally_read_gres(reader->tally, cell_of(reader, row, columns->gres), &node, &gpus, err) <
		    0)
		return -1;

	if (cluster.len == 0 || span_is(cluster, "N/A"))
		cluster = row->cluster ? intern_span(&grid->texts, row->cluster)
				       : span_of(reader->tally->cluster);
	node.cluster = tally_text(reader->tally, cluster);
	span_skip_end(&partition, "*"); /* the default one */
	node.partitions = tally_text(reader->tally, partition);
	if (columns->nodes == NO_COLUMN)
		return add_group(reader, row, node, gpus, err);
	return add_named(reader, row, node, gpus, err);
}

static int refuse_row(const struct grid *grid, const struct grid_row *row, struct error *err)
{
	error_prefix(err, "%s:%zu", grid->name, row->line);
	return error_advise(err, SINFO_ADVICE);
}

/* Named nodes can be counted without their partitions, so a cut one need only be forgotten. */
static int check_partitions(struct sinfo_reader *reader, struct error *err)
{
	VECTOR_EACH(row, &reader->grid.rows) {
		const struct grid_cell *cell = cell_at(reader, row, reader->columns.partition);

		if (span_contains(grid_text(&reader->grid, cell), "*") ||
		    check_width(reader, &reader->partition, cell, "partition", err) == 0)
			continue;
		if (reader->columns.nodes == NO_COLUMN ||
		    reader->filter->names[FACET_PARTITION].count)
			return refuse_row(&reader->grid, row, err);
		reader->columns.partition = NO_COLUMN;
	}
	return 0;
}

static size_t last_needed(const struct sinfo_columns *columns)
{
	const size_t needed[] = { columns->nodes, columns->count, columns->partition };
	size_t last = columns->gres;

	for (size_t i = 0; i < ARRAY_LEN(needed); i++)
		if (needed[i] != NO_COLUMN)
			last = GREATER(last, needed[i]);
	return last;
}

static int read_columns(struct sinfo_reader *reader, struct error *err)
{
	const struct grid *grid = &reader->grid;
	struct sinfo_columns *columns = &reader->columns;
	int result = sinfo_find_columns(grid, columns, err);
	/* Columns that ran together are the likeliest reason why none was found. */
	const struct grid_row *row =
		grid_find_run_together(grid, result < 0 ? SIZE_MAX : last_needed(columns));

	if (row) {
		error_set(err, RUN_TOGETHER);
		return refuse_row(grid, row, err);
	}
	if (result < 0)
		return -1;
	reader->gres = column_shape_of(grid, columns, columns->gres);
	reader->nodes = column_shape_of(grid, columns, columns->nodes);
	reader->count = column_shape_of(grid, columns, columns->count);
	reader->partition = column_shape_of(grid, columns, columns->partition);
	return check_partitions(reader, err);
}

int sinfo_text_read(struct span text, const char *name, const struct filter *filter,
		    struct sinfo_tally *tally, struct error *err)
{
	struct sinfo_reader reader = { .filter = filter, .tally = tally };
	int result = grid_read(&reader.grid, text, name, err);

	if (result == 0)
		result = read_columns(&reader, err);
	for (size_t i = 0; i < reader.grid.rows.count && result == 0; i++) {
		const struct grid_row *row = &reader.grid.rows.items[i];
		bool is_cut_off = i + 1 == reader.grid.rows.count && text.ptr[text.len - 1] != '\n';

		if (add_row(&reader, row, is_cut_off, err) < 0)
			result = refuse_row(&reader.grid, row, err);
	}
	grid_release(&reader.grid);
	MAP_RELEASE(&reader.groups);
	return result;
}
