#include "gpuacct/model/accounts.h"

void account_tree_add(struct account_tree *tree, struct span cluster, struct span account,
		      struct span parent, int64_t seen)
{
	struct account_link link = { intern_add(&tree->names, cluster), 0 };
	struct account_parent given = { intern_add(&tree->names, parent), seen }, *known;
	bool is_new;

	link.account = intern_add(&tree->names, account);
	if (tree->links.count == 0)
		tree->only_cluster = link.cluster;
	else if (tree->only_cluster != link.cluster)
		tree->only_cluster = 0;

	known = MAP_ADD(&tree->links, BYTES_OF(link), &is_new);
	if (is_new || seen > known->seen ||
	    (seen == known->seen && strcmp(intern_string(&tree->names, given.name),
					   intern_string(&tree->names, known->name)) < 0))
		*known = given;
}

const char *account_tree_parent(const struct account_tree *tree, const char *cluster,
				const char *account)
{
	struct account_link link = {
		*cluster ? intern_find(&tree->names, span_of(cluster)) : tree->only_cluster,
		intern_find(&tree->names, span_of(account)),
	};
	const struct account_parent *parent = MAP_FIND(&tree->links, BYTES_OF(link));

	return parent ? intern_string(&tree->names, parent->name) : NULL;
}

const char *account_tree_top(const struct account_tree *tree, const char *cluster,
			     const char *account)
{
	for (int depth = 0; depth < DEEPEST_ACCOUNT; depth++) {
		const char *parent = account_tree_parent(tree, cluster, account);

		if (!parent || strcmp(parent, "root") == 0)
			break;
		account = parent;
	}
	return account;
}

void account_tree_release(struct account_tree *tree)
{
	intern_release(&tree->names);
	MAP_RELEASE(&tree->links);
	*tree = (struct account_tree){ 0 };
}
