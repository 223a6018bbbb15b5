/* Counting nodes into an inventory, each once and within the limits. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/model/nodes.h"

struct sinfo_tally {
	struct inventory *inventory;
	const char *cluster; /* of nodes that name none */
	int64_t gpus;
};

/* Fill in node->gpus from its GRES. *gpus is how many that is. */
int tally_read_gres(struct sinfo_tally *tally, struct span gres, struct node *node, int64_t *gpus,
		    struct error *err);

int tally_add(struct sinfo_tally *tally, struct node node, int64_t gpus, struct error *err);

static inline uint32_t tally_text(struct sinfo_tally *tally, struct span text)
{
	return intern_add(&tally->inventory->texts, text);
}
