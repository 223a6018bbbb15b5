/* Counting nodes into an inventory, each once and within the limits. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/model/nodes.h"

struct sinfo_tally {
	struct inventory *inventory;
	int64_t gpus;
};

/*
 * FUTURE nodes, and cloud nodes that are powered down, are no capacity, as in events.c.
 * `state` is any of sinfo's forms, such as futr or idle+cloud+powered_down.
 */
bool state_is_absent(struct span state);

/* Fill in node->gpus from its GRES. *gpus is how many that is. */
int tally_read_gres(struct sinfo_tally *tally, struct span gres, struct node *node, int64_t *gpus,
		    struct error *err);

int tally_add(struct sinfo_tally *tally, struct node node, int64_t gpus, struct error *err);

static inline uint32_t tally_text(struct sinfo_tally *tally, struct span text)
{
	return intern_add(&tally->inventory->texts, text);
}
