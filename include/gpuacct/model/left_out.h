/*
 * What a dump that was filtered by account lacks. It was filtered by its own tree, and another
 * dump's may stand for its time.
 */
#pragma once

#include "gpuacct/model/dataset.h"

/* Note in a source which accounts its filter left out, by the tree of its own dump. */
void left_out_find(struct source *source, const struct account_tree *own);

/*
 * Add, as CLUSTER/ACCOUNT, those that the source lacks though `filter` takes them in by `tree`, at
 * some time in a window.
 */
void left_out_list(const struct source *source, const struct account_tree *tree,
		   const struct filter *filter, struct window window, struct intern *accounts);
