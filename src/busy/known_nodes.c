#include "busy/known_nodes.h"

#include "gpuacct/slurm/hostlist.h"

static struct span first_word(struct known_nodes *nodes, struct span name)
{
	buffer_reset(&nodes->word);
	for (size_t i = 0; i < name.len && name.ptr[i] != '.'; i++)
		buffer_add_byte(&nodes->word, to_lower(name.ptr[i]));
	return buffer_span(&nodes->word);
}

static void add_node(void *nodes, struct span name)
{
	intern_add(&((struct known_nodes *)nodes)->names, first_word(nodes, name));
}

void known_nodes_make(struct known_nodes *nodes, const struct run_set *set)
{
	OWNED bool *is_listed = memory_zeroed((size_t)set->names.count + 1, sizeof(*is_listed));
	struct error unused;

	VECTOR_EACH(run, &set->runs) {
		bool *is_done = &is_listed[run_details(set, run).nodes];

		if (!*is_done)
			hostlist_each(run_node_list(set, run), add_node, nodes, &unused);
		*is_done = true;
	}
}

uint32_t known_nodes_find(struct known_nodes *nodes, struct span name)
{
	return intern_find(&nodes->names, first_word(nodes, name));
}

void known_nodes_release(struct known_nodes *nodes)
{
	intern_release(&nodes->names);
	buffer_release(&nodes->word);
}
