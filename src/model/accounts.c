#include "gpuacct/model/accounts.h"

static struct span bytes_of(const struct account_link *link)
{
	return (struct span){ (const char *)link, sizeof(*link) };
}

void account_tree_add(struct account_tree *tree, struct span cluster, struct span account,
		      struct span parent, int64_t seen)
{
	struct account_link link = { intern_add(&tree->names, cluster), 0 };
	struct account_parent given = { intern_add(&tree->names, parent), seen }, *known;
	uint32_t id;

	link.account = intern_add(&tree->names, account);
	if (tree->links.count == 0)
		tree->only_cluster = link.cluster;
	else if (tree->only_cluster != link.cluster)
		tree->only_cluster = 0;

	id = intern_add(&tree->links, bytes_of(&link));
	if (id > tree->parents.count)
		*VECTOR_PUSH(&tree->parents) = given;
	known = &tree->parents.items[id - 1];
	if (seen > known->seen ||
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
	uint32_t id = intern_find(&tree->links, bytes_of(&link));

	return id ? intern_string(&tree->names, tree->parents.items[id - 1].name) : NULL;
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
	intern_release(&tree->links);
	free(tree->parents.items);
	*tree = (struct account_tree){ 0 };
}
