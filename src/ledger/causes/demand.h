/*
 * Which free GPUs the waiting jobs claim. Each GPU that is waited for claims at most one, as many
 * are claimed as can be, and where there is a choice they are those of the earlier pool. That has
 * one answer, which is mended after each change and not found anew.
 */
#pragma once

#include "ledger/causes/site.h"

/* A pool, or a demand: the jobs that wait for one type in one list of partitions. */
struct vertex {
	uint32_t first_offer,
		offer_count; /* a demand's are in order of pool, and a pool's in `of_pools` */
	uint32_t reach;	     /* of a demand: its later offers have nothing taken */
	uint32_t from;	     /* the offer by which a search came to it */
	uint64_t seen_in;
	int64_t supply, taken; /* of a pool */
};

/* All zero is none. */
struct demands {
	struct site *site;
	MAP(struct vertex) all; /* by stock and partitions */
	struct vertex *pools;	/* and after the site's a boundless one, for what claims nothing */
	VECTOR(struct pool_offer) offers;
	uint32_t *of_pools, *queue;
	uint64_t search;
};

/* Its number. No partitions and no type each mean any. */
uint32_t demands_add(struct demands *demands, struct span partitions, uint32_t stock);

/* Once all are added. */
void demands_link(struct demands *demands, struct site *site);

/* Both mark each pool whose claims they change. */
void demands_change(struct demands *demands, uint32_t demand, int64_t gpus);
void demands_supply(struct demands *demands, uint32_t pool, int64_t gpus);

void demands_release(struct demands *demands);
