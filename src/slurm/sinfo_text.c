#include "slurm/sinfo_text.h"

#include <stdio.h>

#include "gpuacct/slurm/hostlist.h"
#include "slurm/sinfo_columns.h"
#include "slurm/sinfo_widths.h"

struct sinfo_reader {
	struct grid grid;
	struct sinfo_columns columns;
	struct sinfo_columns cut; /* for each, grid_cut_length() */
	size_t longest_gres;
	const struct filter *filter;
	struct sinfo_tally *tally;
	MAP(const struct grid_row *) groups; /* the first row of each kind of nameless nodes */
};

static int check_width(struct span cell, size_t cut_length, const char *what, struct error *err)
{
	if (cell.len < cut_length)
		return 0;
	return error_set(err, "the %s \"%.*s\" fills its fixed width, and may be cut short", what,
			 SPAN_SHOWN(cell));
}

/* To Slurm an entry with no count is one GPU, but it is also what a cut leaves. */
static int check_gres(const struct sinfo_reader *reader, const struct grid_row *row,
		      bool is_cut_off, struct error *err)
{
	const struct grid *grid = &reader->grid;
	const size_t column = reader->columns.gres;
	const struct grid_cell *cell = grid_at(grid, row, column);
	struct span gres = cell->text;
	const bool is_last = column + 1 == grid->width;
	/* Between other separators, the padding of a heading shows the width. */
	const bool may_be_cut =
		gres.len >= 10 && gres.len == reader->longest_gres &&
		(grid->separator == ' ' || !grid->header.count || is_last) &&
		(gres.len % 5 == 0 || (grid_at(grid, row, 0)->after > 1 && cell->after <= 2));

	if (gres.len == 0)
		return error_set(err, "the row has no GRES, not even (null)");
	if (!(span_contains(gres, ":") && is_letter(gres.ptr[0])) && !span_starts(gres, "gpu,") &&
	    !span_is_any_case(gres, "gpu") && !span_is_any_case(gres, "(null)") &&
	    !span_is_any_case(gres, "n/a"))
		return error_set(err, "\"%.*s\" is not GRES", SPAN_SHOWN(gres));
	if (check_width(gres, reader->cut.gres, "GRES", err) < 0)
		return -1;
	if ((may_be_cut || (is_cut_off && is_last)) && !gres_ends_in_count(gres))
		return error_set(err, "the GRES \"%.*s\" is cut short", SPAN_SHOWN(gres));
	return 0;
}

static int check_state(struct span state, size_t cut_length, struct error *err)
{
	if (span_contains(state, "~"))
		return error_set(err,
				 "\"%.*s\" does not tell a cloud node that is off, which is no "
				 "capacity, from one that saves power",
				 SPAN_SHOWN(state));
	return span_contains(state, "+cl") ? check_width(state, cut_length, "state", err) : 0;
}

/* NODES, or NODES(A/I/O/T), whose total shows that it is whole by being the sum. */
static int read_count(const struct sinfo_reader *reader, struct span cell, int64_t *count,
		      struct error *err)
{
	const bool has_parts = count_byte(cell, '/') == 3;
	struct span rest = cell, part;
	int64_t sum = 0;

	for (int i = 0; has_parts && i < 3 && span_split(&rest, '/', &part); i++)
		sum += span_to_number(part, count) ? *count : MOST_NODES + 1;
	if (!span_to_number(rest, count) || *count > MOST_NODES || (has_parts && *count != sum))
		return error_set(err, "\"%.*s\" is not a number of nodes", SPAN_SHOWN(cell));
	if (has_parts || reader->columns.nodes != NO_COLUMN)
		return 0;
	return check_width(cell, reader->cut.count, "number of nodes", err);
}

static int add_named(struct sinfo_reader *reader, struct span list, struct node node, int64_t gpus,
		     struct error *err)
{
	SCOPED(intern) names = { 0 };
	int result = check_width(list, reader->cut.nodes, "node name", err);

	if (result == 0)
		result = hostlist_expand(list, &names, err);
	/* A count above the names means that the list was cut, or is one name for a group. */
	if (result == 0 && gpus && names.count < node.count)
		result = error_set(err, "the row counts more nodes than it names");
	node.count = 1;
	for (uint32_t id = 1; id <= names.count && result == 0; id++) {
		node.name = tally_text(reader->tally, intern_span(&names, id));
		result = tally_add(reader->tally, node, gpus, err);
	}
	return result;
}

/* The first row that is like this one in all that belongs to a node, and not to its partition. */
static const struct grid_row *first_alike(struct sinfo_reader *reader, const struct grid_row *row,
					  uint32_t cluster)
{
	const struct grid *grid = &reader->grid;
	uint32_t kind[] = {
		cluster, tally_text(reader->tally, grid_text(grid, row, reader->columns.gres)),
		tally_text(reader->tally, grid_text(grid, row, reader->columns.state)),
		tally_text(reader->tally, grid_text(grid, row, reader->columns.features))
	};
	const struct grid_row **first = MAP_ADD(&reader->groups, BYTES_OF(kind), NULL);

	return *first = *first ? *first : row;
}

/* sinfo lists a node once for each of its partitions, but only once in each. */
static int add_group(struct sinfo_reader *reader, const struct grid_row *row, struct node node,
		     int64_t gpus, struct error *err)
{
	const struct intern *texts = &reader->tally->inventory->texts;
	const size_t column = reader->columns.partition;
	const struct grid_row *first;
	char name[32];

	if (node.count == 0 ||
	    (node.partitions && !filter_passes(reader->filter, FACET_PARTITION,
					       intern_string(texts, node.partitions))))
		return 0;
	first = first_alike(reader, row, node.cluster);
	if (gpus && (first->listing != row->listing || (first != row && !node.partitions) ||
		     !span_equal(grid_text(&reader->grid, first, column),
				 grid_text(&reader->grid, row, column))))
		return error_set(
			err, "these nodes have no names, and may be the same as those of line %zu",
			first->line);
	snprintf(name, sizeof(name), "line %zu", row->line);
	node.name = tally_text(reader->tally, span_of(name));
	return tally_add(reader->tally, node, gpus, err);
}

static int add_row(struct sinfo_reader *reader, const struct grid_row *row, bool is_cut_off,
		   struct error *err)
{
	const struct grid *grid = &reader->grid;
	const struct sinfo_columns *columns = &reader->columns;
	struct span cluster = grid_text(grid, row, columns->cluster);
	struct span partition = grid_text(grid, row, columns->partition);
	struct span state = grid_text(grid, row, columns->state);
	struct span gres = grid_text(grid, row, columns->gres);
	struct node node = { .count = 1 };
	int64_t gpus = 0;

	if ((columns->count != NO_COLUMN &&
	     read_count(reader, grid_text(grid, row, columns->count), &node.count, err) < 0) ||
	    check_gres(reader, row, is_cut_off, err) < 0 ||
	    tally_read_gres(reader->tally, state_is_absent(state) ? span_of("") : gres, &node,
			    &gpus, err) < 0 ||
	    (gpus && check_state(state, reader->cut.state, err) < 0))
		return -1;

	if (cluster.len == 0 || span_is(cluster, "N/A"))
		cluster = row->cluster;
	node.cluster = tally_text(reader->tally, cluster);
	span_skip_end(&partition, "*"); /* the default one */
	node.partitions = tally_text(reader->tally, partition);
	if (columns->nodes == NO_COLUMN)
		return add_group(reader, row, node, gpus, err);
	return add_named(reader, grid_text(grid, row, columns->nodes), node, gpus, err);
}

/* Named nodes can be counted without their partitions, so a doubtful one need only be forgotten. */
static int check_partitions(struct sinfo_reader *reader, struct error *err)
{
	VECTOR_EACH(row, &reader->grid.rows) {
		struct span name = grid_text(&reader->grid, row, reader->columns.partition);

		if (reader->columns.partition == NO_COLUMN || span_contains(name, "*") ||
		    (name.len ? check_width(name, reader->cut.partition, "partition", err)
			      : error_set(err, "the partition is blank")) == 0)
			continue;
		if (reader->columns.nodes == NO_COLUMN ||
		    reader->filter->names[FACET_PARTITION].count)
			return REFUSE_ROW(&reader->grid, row, err);
		reader->columns.partition = NO_COLUMN;
	}
	return 0;
}

static int read_rows(struct sinfo_reader *reader, bool is_cut_off, struct error *err)
{
	const struct grid *grid = &reader->grid;
	const struct sinfo_columns *columns = &reader->columns;

	reader->cut = (struct sinfo_columns){
		.gres = grid_cut_length(grid, columns->gres),
		.nodes = grid_cut_length(grid, columns->nodes),
		.count = grid_cut_length(grid, columns->count),
		.partition = grid_cut_length(grid, columns->partition),
		.state = grid_cut_length(grid, columns->state),
	};
	VECTOR_EACH(row, &grid->rows)
		reader->longest_gres =
			GREATER(reader->longest_gres, grid_text(grid, row, columns->gres).len);
	if (check_partitions(reader, err) < 0)
		return -1;
	VECTOR_EACH(row, &grid->rows)
		if (add_row(reader, row,
			    is_cut_off && row + 1 == grid->rows.items + grid->rows.count, err) < 0)
			return REFUSE_ROW(grid, row, err);
	return 0;
}

int sinfo_text_read(struct span text, const char *name, const struct filter *filter,
		    struct sinfo_tally *tally, struct error *err)
{
	struct sinfo_reader reader = { .filter = filter, .tally = tally };
	int result = grid_read(&reader.grid, text, name, err);

	if (result == 0)
		result = sinfo_find_columns(&reader.grid, &reader.columns, err);
	if (result == 0)
		result = read_rows(&reader, text.ptr[text.len - 1] != '\n', err);
	grid_release(&reader.grid);
	MAP_RELEASE(&reader.groups);
	return result;
}
