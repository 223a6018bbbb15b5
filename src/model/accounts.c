#include "gpuacct/model/accounts.h"

void account_tree_add(struct account_tree *tree, struct span cluster, struct span account,
		      struct span parent, struct window window, int64_t taken)
{
	struct account_link link = { intern_add(&tree->names, cluster), 0 };
	struct account_parents *parents;

	link.account = intern_add(&tree->names, account);
	intern_add(&tree->clusters, cluster);
	tree->only_cluster = tree->clusters.count == 1 ? link.cluster : 0;
	parents = MAP_ADD(&tree->links, BYTES_OF(link), NULL);
	*VECTOR_PUSH(&parents->list) =
		(struct account_parent){ intern_add(&tree->names, parent), window, taken };
}

void account_tree_add_all(struct account_tree *tree, const struct account_tree *from,
			  const char *cluster, struct window window)
{
	VECTOR_EACH(parents, &from->links) {
		const struct account_link *link = (const void *)MAP_KEY(&from->links, parents).ptr;

		VECTOR_EACH(parent, &parents->list)
			if (windows_meet(parent->window, window) &&
			    (!cluster ||
			     span_is(intern_span(&from->names, link->cluster), cluster)))
				account_tree_add(tree, intern_span(&from->names, link->cluster),
						 intern_span(&from->names, link->account),
						 intern_span(&from->names, parent->name),
						 window_overlap(parent->window, window),
						 parent->taken);
	}
}

bool account_parent_is_spare(const struct account_parents *parents,
			     const struct account_parent *parent)
{
	VECTOR_EACH(other, &parents->list) {
		bool is_copy = other < parent && other->taken == parent->taken &&
			       other->name == parent->name;

		if ((other->taken < parent->taken || is_copy) &&
		    window_holds(other->window, parent->window))
			return true;
	}
	return false;
}

/* The lower, the better it tells of an instant. */
static int64_t remoteness(const struct account_parent *parent, int64_t instant)
{
	const int64_t beyond_any = INT64_C(1) << 40;

	if (instant >= parent->window.until)
		return beyond_any + (instant - parent->window.until);
	return GREATER(parent->window.since - instant, 0);
}

static uint32_t parent_at(const struct account_tree *tree, const struct account_parents *parents,
			  int64_t instant)
{
	const struct account_parent *best = parents->list.items;

	VECTOR_EACH(parent, &parents->list) {
		int order = COMPARE(remoteness(parent, instant), remoteness(best, instant));

		if (order == 0)
			order = COMPARE(parent->taken, best->taken);
		if (order == 0)
			order = COMPARE(parent->window.until, best->window.until);
		/* Text decides a tie, so that the order of the files does not. */
		if (order == 0)
			order = strcmp(intern_string(&tree->names, parent->name),
				       intern_string(&tree->names, best->name));
		if (order < 0)
			best = parent;
	}
	return best ? best->name : 0;
}

const char *account_tree_parent(const struct account_tree *tree, const char *cluster,
				const char *account, int64_t instant)
{
	struct account_link link = {
		*cluster ? intern_find(&tree->names, span_of(cluster)) : tree->only_cluster,
		intern_find(&tree->names, span_of(account)),
	};
	const struct account_parents *parents = MAP_FIND(&tree->links, BYTES_OF(link));

	return parents ? intern_string(&tree->names, parent_at(tree, parents, instant)) : NULL;
}

const char *account_tree_top(const struct account_tree *tree, const char *cluster,
			     const char *account, int64_t instant)
{
	for (int depth = 0; depth < DEEPEST_ACCOUNT; depth++) {
		const char *parent = account_tree_parent(tree, cluster, account, instant);

		if (!parent || strcmp(parent, "root") == 0)
			break;
		account = parent;
	}
	return account;
}

static void add_moves(const struct account_tree *tree, const struct account_parents *parents,
		      struct window window, struct instants *moves)
{
	bool has_several = false;

	VECTOR_EACH(parent, &parents->list)
		has_several |= parent->name != parents->list.items[0].name;
	for (size_t i = 0; has_several && i < 2 * parents->list.count; i++) {
		struct window own = parents->list.items[i / 2].window;
		int64_t edge = i % 2 ? own.until : own.since;

		if (window_has(window, edge) &&
		    parent_at(tree, parents, edge - 1) != parent_at(tree, parents, edge))
			*VECTOR_PUSH(moves) = edge;
	}
}

struct instants account_tree_eras(const struct account_tree *tree, struct window window)
{
	struct instants eras = { 0 };
	size_t kept = 0;

	*VECTOR_PUSH(&eras) = window.since;
	VECTOR_EACH(parents, &tree->links)
		add_moves(tree, parents, window, &eras);
	VECTOR_SORT(&eras, memory_compare_int64);
	for (size_t i = 0; i < eras.count; i++)
		if (i == 0 || eras.items[i] != eras.items[kept - 1])
			eras.items[kept++] = eras.items[i];
	eras.count = kept;
	return eras;
}

void account_tree_release(struct account_tree *tree)
{
	VECTOR_EACH(parents, &tree->links)
		free(parents->list.items);
	MAP_RELEASE(&tree->links);
	intern_release(&tree->names);
	intern_release(&tree->clusters);
	*tree = (struct account_tree){ 0 };
}
