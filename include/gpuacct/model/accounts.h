/* Slurm's tree of accounts, through time. Each cluster has its own. */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/model/instants.h"

struct account_link {
	uint32_t cluster, account; /* in account_tree.names, as is a parent */
};

/* What one capture says of one account. */
struct account_parent {
	uint32_t name;
	struct window window;
	int64_t taken;
};

struct account_parents {
	VECTOR(struct account_parent) list;
	bool has_several;
};

/* All zero is a tree that is not known. */
struct account_tree {
	struct intern names;
	MAP(struct account_parents) links; /* by struct account_link */
	uint32_t only_cluster;		   /* 0 if there are several */
	struct intern clusters;
	VECTOR(size_t) movers;	      /* the places of the links that have several parents */
	struct instants billed_moves; /* only in the view of a closed month: the moves known then */
};

/* Where and when an account is looked up. "" is the only cluster. */
struct account_place {
	const struct account_tree *tree;
	const char *cluster;
	int64_t instant;
};

/* From an account up to root. */
struct account_walk {
	const char *account; /* NULL once it is past the top */
	struct account_place place;
	int depth;
};

void account_tree_add(struct account_tree *tree, struct span cluster, struct span account,
		      struct span parent, struct window window, int64_t taken);

/* Add what `from` says of a cluster, or for NULL of all, as far as it reaches into a window. */
void account_tree_add_all(struct account_tree *tree, const struct account_tree *from,
			  const char *cluster, struct window window);

/* Whether an earlier capture says all that this one does, so that it can never stand. */
bool account_parent_is_spare(const struct account_parents *parents,
			     const struct account_parent *parent);

/*
 * Go to the parent by the first capture that covers the instant; else by the next to begin, else by
 * the last. Root has none, nor has an account that is not in the tree.
 */
void account_walk_up(struct account_walk *walk);

/* The window's start, and in order each instant in it at which an account moves. */
struct instants account_tree_eras(const struct account_tree *tree, struct window window);

void account_tree_release(struct account_tree *tree);
