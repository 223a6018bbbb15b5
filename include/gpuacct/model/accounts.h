/* Slurm's tree of accounts. Each cluster has its own. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/map.h"
#include "gpuacct/base/memory.h"

struct account_link {
	uint32_t cluster, account; /* in account_tree.names, as is the parent */
};

struct account_parent {
	uint32_t name;
	int64_t seen;
};

/* All zero is a tree that is not known. */
struct account_tree {
	struct intern names;
	MAP(struct account_parent) links; /* by struct account_link */
	uint32_t only_cluster;		  /* 0 if there are several */
};

/* Where captures disagree about a parent, the latest stands. */
void account_tree_add(struct account_tree *tree, struct span cluster, struct span account,
		      struct span parent, int64_t seen);

/* NULL for root, and for an account that is not in the tree. "" is the only cluster. */
const char *account_tree_parent(const struct account_tree *tree, const char *cluster,
				const char *account);

/* The ancestor just below root. An account that is not in the tree is its own. */
const char *account_tree_top(const struct account_tree *tree, const char *cluster,
			     const char *account);

void account_tree_release(struct account_tree *tree);

/* A walk up the tree stops here, in case dumps of different days make a loop. */
#define DEEPEST_ACCOUNT 100
