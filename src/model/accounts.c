#include "gpuacct/model/accounts.h"

/* A walk up the tree stops here, in case captures of different days make a loop. */
#define DEEPEST_ACCOUNT 100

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
	if (!parents->has_several &&
	    parents->list.items[0].name != parents->list.items[parents->list.count - 1].name) {
		parents->has_several = true;
		*VECTOR_PUSH(&tree->movers) = (size_t)(parents - tree->links.items);
	}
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

void account_walk_up(struct account_walk *walk)
{
	const struct account_tree *tree = walk->place.tree;
	const char *cluster = walk->place.cluster;
	struct account_link link = {
		*cluster ? intern_find(&tree->names, span_of(cluster)) : tree->only_cluster,
		intern_find(&tree->names, span_of(walk->account)),
	};
	const struct account_parents *parents = MAP_FIND(&tree->links, BYTES_OF(link));

	walk->account = NULL;
	if (parents && walk->depth++ < DEEPEST_ACCOUNT)
		walk->account =
			intern_string(&tree->names, parent_at(tree, parents, walk->place.instant));
}

struct instants account_tree_eras(const struct account_tree *tree, struct window window)
{
	struct instants eras = { 0 };

	*VECTOR_PUSH(&eras) = window.since;
	VECTOR_EACH(mover, &tree->movers) {
		const struct account_parents *parents = &tree->links.items[*mover];

		for (size_t i = 0; i < 2 * parents->list.count; i++) {
			struct window own = parents->list.items[i / 2].window;
			int64_t edge = i % 2 ? own.until : own.since;

			if (window_has(window, edge) &&
			    parent_at(tree, parents, edge - 1) != parent_at(tree, parents, edge))
				*VECTOR_PUSH(&eras) = edge;
		}
	}
	VECTOR_EACH(move, &tree->billed_moves)
		if (window_has(window, *move))
			*VECTOR_PUSH(&eras) = *move;
	instants_sort(&eras);
	return eras;
}

void account_tree_release(struct account_tree *tree)
{
	VECTOR_EACH(parents, &tree->links)
		free(parents->list.items);
	MAP_RELEASE(&tree->links);
	free(tree->movers.items);
	intern_release(&tree->names);
	intern_release(&tree->clusters);
	*tree = (struct account_tree){ 0 };
}
