/* From the rows of sinfo's text to nodes. */
#include "gpuacct/slurm/sinfo.h"

#include "gpuacct/input/cells.h"
#include "gpuacct/slurm/resources.h"
#include "slurm/hostlist.h"
#include "slurm/sinfo_columns.h"

struct sinfo_reader {
	struct grid grid;
	struct sinfo_columns columns;
	const char *cluster;
	const struct filter *filter;
	struct inventory *inventory;
	struct buffer scratch;
	MAP(uint32_t) groups; /* by the cluster and GPUs of nameless nodes: their partition */
	int64_t gpus;
};

static struct span cell_of(const struct sinfo_reader *reader, const struct grid_row *row,
			   size_t column)
{
	if (column != NO_COLUMN && column > reader->columns.free_text &&
	    row->count > reader->grid.header.count)
		column += row->count - reader->grid.header.count;
	return grid_cell(&reader->grid, row, column);
}

/* Padded text is cut without a mark, so there an entry must be seen to end in its count. */
static bool ends_in_count(struct span gres)
{
	size_t at = gres.len;

	if (at && gres.ptr[at - 1] == ')')
		return true;
	if (at && strchr("kmgtp", gres.ptr[at - 1]))
		at--;
	while (at && is_digit(gres.ptr[at - 1]))
		at--;
	return at && at < gres.len && gres.ptr[at - 1] == ':';
}

static int read_gpus(struct sinfo_reader *reader, const struct grid_row *row, bool may_be_cut,
		     struct node *node, int64_t *gpus, struct error *err)
{
	char *lower = span_copy_lower(cell_of(reader, row, reader->columns.gres));
	struct span gres = span_of(lower);
	struct holding holding;
	int result;

	if (span_contains(gres, "idx"))
		result = error_set(err, "\"%.*s\" is the GRES in use, not what the node has",
				   SPAN_SHOWN(gres));
	else if (gres.len && !span_is(gres, "n/a") && !span_is(gres, "gpu") &&
		 !looks_like_gres(gres))
		result = error_set(err, "\"%.*s\" is not GRES", SPAN_SHOWN(gres));
	else if ((may_be_cut && !ends_in_count(gres)) || (gres.len && lower[gres.len - 1] == ','))
		result = error_set(err, "the GRES \"%.*s\" is cut short", SPAN_SHOWN(gres));
	else
		result = gres_parse(gres, &holding, err);
	if (result == 0) {
		buffer_reset(&reader->scratch);
		tres_format(&holding, &reader->scratch);
		node->gpus = intern_add(&reader->inventory->texts, buffer_span(&reader->scratch));
		*gpus = holding_total(&holding, RESOURCE_GPU);
	}
	free(lower);
	return result;
}

static int add_node(struct sinfo_reader *reader, struct node node, int64_t gpus, struct error *err)
{
	struct inventory *inventory = reader->inventory;
	size_t known = inventory->nodes.count;

	if (inventory_add(inventory, node)->gpus != node.gpus)
		return error_set(err, "%.80s had other GPUs on an earlier line",
				 intern_string(&inventory->texts, node.name));
	if (inventory->nodes.count > known)
		reader->gpus += LESSER(gpus, MOST_GPUS_IN_ALL + 1) * node.count;
	if (reader->gpus > MOST_GPUS_IN_ALL || inventory->nodes.count > MOST_NODES)
		return error_set(err,
				 "over a million nodes or 100 million GPUs, which are the limits");
	return 0;
}

static int add_named(struct sinfo_reader *reader, const struct grid_row *row, struct node node,
		     int64_t gpus, struct error *err)
{
	struct intern names = { 0 };
	int result = hostlist_expand(cell_of(reader, row, reader->columns.nodes), &names, err);

	/* A count above the names means that the list was cut, or is one name for a group. */
	if (result == 0 && (names.count < node.count || (names.count == 0 && node.count)))
		result = error_set(err, "the row counts more nodes than it names");
	node.count = 1;
	for (uint32_t id = 1; id <= names.count && result == 0; id++) {
		node.name = intern_add(&reader->inventory->texts, intern_span(&names, id));
		result = add_node(reader, node, gpus, err);
	}
	intern_release(&names);
	return result;
}

static int add_group(struct sinfo_reader *reader, const struct grid_row *row, struct node node,
		     int64_t gpus, struct error *err)
{
	struct intern *texts = &reader->inventory->texts;
	uint32_t kind[] = { node.cluster, node.gpus }, *first;
	bool is_new;

	if (node.partitions &&
	    !filter_passes(reader->filter, FACET_PARTITION, intern_string(texts, node.partitions)))
		return 0;
	first = MAP_ADD(&reader->groups, BYTES_OF(kind), &is_new);
	if (is_new)
		*first = node.partitions;
	if (gpus && *first != node.partitions)
		return error_set(err,
				 "these nodes have no names, and may be the same as those of "
				 "partition %.80s",
				 intern_string(texts, *first));

	buffer_reset(&reader->scratch);
	buffer_printf(&reader->scratch, "line %zu", row->line);
	node.name = intern_add(texts, buffer_span(&reader->scratch));
	return add_node(reader, node, gpus, err);
}

static int add_row(struct sinfo_reader *reader, const struct grid_row *row, bool is_cut_off,
		   struct error *err)
{
	const struct grid *grid = &reader->grid;
	const struct sinfo_columns *columns = &reader->columns;
	struct intern *texts = &reader->inventory->texts;
	struct span cluster = cell_of(reader, row, columns->cluster);
	struct span partition = cell_of(reader, row, columns->partition);
	struct node node = { .count = 1 };
	int64_t gpus = 0;

	if (row->count < 2 || (grid->is_padded && row->count < grid->header.count) ||
	    (row->count <= columns->gres && (grid->is_padded || is_cut_off)))
		return error_set(err, "some columns are missing or have run together");
	if (columns->count != NO_COLUMN &&
	    (!span_to_number(cell_of(reader, row, columns->count), &node.count) ||
	     node.count > MOST_NODES))
		return error_set(err, "\"%.*s\" is not a number of nodes",
				 SPAN_SHOWN(cell_of(reader, row, columns->count)));
	if (read_gpus(reader, row, grid->is_padded || is_cut_off, &node, &gpus, err) < 0)
		return -1;

	if (cluster.len == 0 || span_is(cluster, "N/A"))
		cluster = row->cluster ? intern_span(&grid->texts, row->cluster)
				       : span_of(reader->cluster);
	node.cluster = intern_add(texts, cluster);
	if (partition.len && partition.ptr[partition.len - 1] == '*')
		partition.len--; /* the default one */
	node.partitions = intern_add(texts, partition);
	if (columns->nodes == NO_COLUMN)
		return add_group(reader, row, node, gpus, err);
	return add_named(reader, row, node, gpus, err);
}

int sinfo_read(struct span text, const char *name, const char *cluster, const struct filter *filter,
	       struct inventory *inventory, struct error *err)
{
	struct sinfo_reader reader = { .cluster = cluster,
				       .filter = filter,
				       .inventory = inventory };
	int result = grid_read(&reader.grid, text, name, err);

	if (result == 0)
		result = sinfo_find_columns(&reader.grid, &reader.columns, err);
	for (size_t i = 0; i < reader.grid.rows.count && result == 0; i++) {
		const struct grid_row *row = &reader.grid.rows.items[i];
		bool is_cut_off = i + 1 == reader.grid.rows.count && text.ptr[text.len - 1] != '\n';

		if (add_row(&reader, row, is_cut_off, err) < 0) {
			error_prefix(err, "%s:%zu", name, row->line);
			result = error_advise(err, SINFO_ADVICE);
		}
	}

	grid_release(&reader.grid);
	buffer_release(&reader.scratch);
	MAP_RELEASE(&reader.groups);
	return result;
}
