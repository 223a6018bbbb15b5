#include "gpuacct/model/nodes.h"

#include "gpuacct/base/buffer.h"

static void add_partition(struct inventory *inventory, struct node *node, uint32_t partition)
{
	struct span added = intern_span(&inventory->texts, partition), known;
	struct span rest = intern_span(&inventory->texts, node->partitions);
	SCOPED(buffer) list = { 0 };

	buffer_add(&list, rest);
	while (added.len && span_split(&rest, ',', &known))
		if (span_equal(known, added))
			added.len = 0;
	if (added.len)
		buffer_join(&list, ",", added.ptr);
	node->partitions = intern_add(&inventory->texts, buffer_span(&list));
}

const struct node *inventory_add(struct inventory *inventory, struct node node)
{
	uint32_t key[] = { node.cluster, node.name };
	bool is_new;
	struct node *known = MAP_ADD(&inventory->nodes, BYTES_OF(key), &is_new);

	if (is_new)
		*known = node;
	else
		add_partition(inventory, known, node.partitions);
	return known;
}

struct node *inventory_find(const struct inventory *inventory, const char *cluster,
			    struct span name)
{
	const uint32_t key[] = { intern_find(&inventory->texts, span_of(cluster)),
				 intern_find(&inventory->texts, name) };

	return key[1] ? MAP_FIND(&inventory->nodes, BYTES_OF(key)) : NULL;
}

void inventory_copy(struct inventory *inventory, const struct inventory *from,
		    const struct node *original)
{
	struct node node = *original;
	uint32_t *texts[] = { &node.cluster, &node.name, &node.gpus, &node.partitions };

	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = intern_add(&inventory->texts, intern_span(&from->texts, *texts[i]));
	inventory_add(inventory, node);
}

void inventory_add_all(struct inventory *inventory, const struct inventory *from)
{
	VECTOR_EACH(node, &from->nodes)
		inventory_copy(inventory, from, node);
}

void inventory_release(struct inventory *inventory)
{
	intern_release(&inventory->texts);
	MAP_RELEASE(&inventory->nodes);
	*inventory = (struct inventory){ 0 };
}

int64_t history_end(const struct history *history, const char *cluster)
{
	const uint32_t name = intern_find(&history->texts, span_of(cluster));
	int64_t end = 0;

	VECTOR_EACH(size, &history->sizes)
		if (size->cluster == name)
			end = GREATER(end, size->window.until);
	return end;
}

void history_retire(struct history *history, const char *cluster, int64_t instant)
{
	const uint32_t name = intern_find(&history->texts, span_of(cluster));

	VECTOR_EACH(size, &history->sizes)
		if (size->cluster == name && size->window.until == INT64_MAX)
			size->window.until = GREATER(size->window.since, instant);
}

void history_release(struct history *history)
{
	free(history->silences.items);
	intern_release(&history->texts);
	intern_release(&history->deleted_clusters);
	free(history->sizes.items);
	free(history->outages.items);
	*history = (struct history){ 0 };
}
