#include "slurm/cluster_nodes.h"

#include "gpuacct/slurm/hostlist.h"

static void note_hidden(void *context, struct span name)
{
	struct cluster_nodes *nodes = context;
	const struct member *member = MAP_FIND(&nodes->members, name);

	if (!member || !member->is_in_sinfo)
		intern_add(&nodes->hidden, name);
}

/* Only nodes with GPUs matter, and sinfo hides none of those if it shows as many as there are. */
void cluster_nodes_find_hidden(struct cluster_nodes *nodes, const struct history *history,
			       const struct event *newest)
{
	const struct intern *texts = &history->texts;
	struct holding holding;
	struct error unused;
	int64_t shown = 0;

	VECTOR_EACH(member, &nodes->members) {
		holding_of(member->gpus, &holding);
		shown += member->is_in_sinfo ? holding_total(&holding, RESOURCE_GPU) : 0;
	}
	holding_of(intern_span(texts, newest->gpus), &holding);
	if (history->hides_absence && nodes->has_sinfo &&
	    holding_total(&holding, RESOURCE_GPU) > shown)
		hostlist_each(intern_span(texts, newest->nodes), note_hidden, nodes, &unused);
}

static struct member *add_member(struct cluster_nodes *nodes, struct intern *names,
				 struct span name, struct span gpus)
{
	bool is_new;
	struct member *member = MAP_ADD(&nodes->members, name, &is_new);

	if (is_new)
		*member = (struct member){ gpus, intern_add(names, name), .count = 1,
					   .listed_since = NOT_LISTED };
	return member;
}

/* A node that sinfo does not show is known by its outages, if it had any. */
void cluster_nodes_find(struct cluster_nodes *nodes, const char *cluster,
			const struct inventory *inventory, const struct history *history,
			struct intern *names)
{
	const struct intern *texts = &inventory->texts;
	bool has_names = true;

	VECTOR_EACH(node, &inventory->nodes) {
		struct member *member;

		if (!span_is(intern_span(texts, node->cluster), cluster))
			continue;
		member = add_member(nodes, names, intern_span(texts, node->name),
				    intern_span(texts, node->gpus));
		member->partitions = intern_add(names, intern_span(texts, node->partitions));
		member->count = node->count;
		member->cpus = node->cpus;
		member->memory_mb = node->memory_mb;
		member->is_in_sinfo = nodes->has_sinfo = true;
		nodes->has_partitions |= node->partitions != 0;
		/* No host's name has a space, so that is how a nameless group is told. */
		if (span_contains(intern_span(texts, node->name), " ")) {
			member->name = 0;
			has_names = false;
		}
	}
	for (size_t i = 0; history && i < history->outages.count; i++) {
		const struct event *outage = &history->outages.items[i];
		struct member *member;

		if (!span_is(intern_span(&history->texts, outage->cluster), cluster))
			continue;
		member = add_member(nodes, names, intern_span(&history->texts, outage->nodes),
				    intern_span(&history->texts, outage->gpus));
		if (member->outage_count++ == 0)
			member->outages = outage;
	}
	nodes->facets = BIT(FACET_GPU_TYPE) | (nodes->has_partitions ? BIT(FACET_PARTITION) : 0) |
			(nodes->has_sinfo && has_names ? BY_NODE : 0);
}

void cluster_nodes_release(struct cluster_nodes *nodes)
{
	MAP_RELEASE(&nodes->members);
	intern_release(&nodes->hidden);
}
