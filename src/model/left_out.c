#include "gpuacct/model/left_out.h"

/* Add the accounts of a source's clusters that a filter takes in at some time, or at none. */
static void list_accounts(const struct source *source, const struct account_tree *tree,
			  const struct filter *filter, struct window window, bool wants_taken,
			  struct intern *accounts)
{
	struct instants eras = account_tree_eras(tree, window);
	SCOPED(buffer) key = { 0 };

	VECTOR_EACH(parents, &tree->links) {
		const struct account_link *link = (const void *)MAP_KEY(&tree->links, parents).ptr;
		const char *cluster = intern_string(&tree->names, link->cluster);
		const char *account = intern_string(&tree->names, link->account);
		bool is_taken = false;

		if (!filter_passes(&source->filter, FACET_CLUSTER, cluster) ||
		    !filter_passes(filter, FACET_CLUSTER, cluster) ||
		    filter_passes(&source->filter, FACET_ACCOUNT, account))
			continue;
		VECTOR_EACH(era, &eras)
			is_taken |= filter_takes_in(filter, FACET_ACCOUNT, account,
						    (struct account_place){ tree, cluster, *era });
		buffer_reset(&key);
		buffer_printf(&key, "%s/%s", cluster, account);
		if (is_taken == wants_taken)
			intern_add(accounts, buffer_span(&key));
	}
	free(eras.items);
}

static bool takes_all(const struct source *source)
{
	return filter_passes(&source->filter, FACET_ACCOUNT, "root");
}

void left_out_find(struct source *source, const struct account_tree *own)
{
	if (takes_all(source))
		return;
	source->had_no_tree = own->links.count == 0;
	list_accounts(source, own, &source->filter, ALL_TIME, false, &source->left_out);
}

void left_out_list(const struct source *source, const struct account_tree *tree,
		   const struct filter *filter, struct window window, struct intern *accounts)
{
	SCOPED(intern) taken = { 0 };

	if (source->had_no_tree || source->left_out.count)
		list_accounts(source, tree, filter, window, true, &taken);
	for (uint32_t id = 1; id <= taken.count; id++)
		if (source->had_no_tree || intern_find(&source->left_out, intern_span(&taken, id)))
			intern_add(accounts, intern_span(&taken, id));
}
