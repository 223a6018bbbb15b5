/* Which free GPUs the waiting jobs claim. Each GPU that is waited for claims at most one. */
#pragma once

#include "ledger/causes/site.h"

/* The jobs that wait for one type in one list of partitions. */
struct demand {
	int64_t waiting, unmet;
	VECTOR(uint32_t) offers;
	uint64_t tried_in;
};

/* All zero is none. */
struct demands {
	MAP(struct demand) all; /* by stock and partitions */
	int64_t waiting;
	VECTOR(struct pool_offer) offers; /* by pool */
	uint32_t *first_offers;		  /* of each pool, and one past the last */
	uint64_t search;
};

/* Its number. No partitions and no type each mean any. */
uint32_t demands_add(struct demands *demands, struct span partitions, uint32_t stock);

/* Once all are added. */
void demands_link(struct demands *demands, const struct site *site);

static inline void demands_change(struct demands *demands, uint32_t demand, int64_t gpus)
{
	demands->all.items[demand].waiting += gpus;
	demands->waiting += gpus;
}

/*
 * Set each pool's next CUT_WANTED, so that as many GPUs as can be are claimed. Where jobs have a
 * choice, they take the earlier pool.
 */
void demands_match(struct demands *demands, struct site *site);

void demands_release(struct demands *demands);
