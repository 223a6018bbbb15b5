#include "ledger/causes/demand.h"

#include <strings.h>

/* A pool that a demand may take from. */
struct pool_offer {
	uint32_t pool, demand;
	int64_t taken;
};

uint32_t demands_add(struct demands *demands, struct span partitions, uint32_t stock)
{
	SCOPED(buffer) key = { 0 };
	const struct demand *demand;

	buffer_add(&key, BYTES_OF(stock));
	buffer_add(&key, partitions);
	demand = MAP_ADD(&demands->all, buffer_span(&key), NULL);
	return (uint32_t)(demand - demands->all.items);
}

static bool lists_meet(struct span asked, const char *partitions)
{
	struct span name, own;

	if (asked.len == 0 || !*partitions)
		return true;
	while (span_split(&asked, ',', &name))
		for (struct span rest = span_of(partitions); span_split(&rest, ',', &own);)
			if (own.len == name.len && strncasecmp(own.ptr, name.ptr, own.len) == 0)
				return true;
	return false;
}

static bool may_take(const struct site *site, struct span key, const struct pool *pool)
{
	uint32_t stock;

	memcpy(&stock, key.ptr, sizeof(stock));
	return (stock == pool->stock || !*pool->type || !*site->stocks.items[stock].type) &&
	       lists_meet((struct span){ key.ptr + sizeof(stock), key.len - sizeof(stock) },
			  pool->partitions);
}

void demands_link(struct demands *demands, const struct site *site)
{
	demands->first_offers = memory_zeroed(site->pools.count + 1, sizeof(uint32_t));
	for (uint32_t pool = 0; pool < site->pools.count; pool++) {
		for (uint32_t i = 0; i < demands->all.count; i++) {
			struct demand *demand = &demands->all.items[i];

			if (!may_take(site, MAP_KEY(&demands->all, demand),
				      &site->pools.items[pool]))
				continue;
			*VECTOR_PUSH(&demand->offers) = (uint32_t)demands->offers.count;
			*VECTOR_PUSH(&demands->offers) = (struct pool_offer){ pool, .demand = i };
		}
		demands->first_offers[pool + 1] = (uint32_t)demands->offers.count;
	}
}

static int64_t take_unmet(struct demands *demands, uint32_t pool, int64_t gpus)
{
	int64_t left = gpus;

	for (uint32_t i = demands->first_offers[pool]; i < demands->first_offers[pool + 1]; i++) {
		struct pool_offer *offer = &demands->offers.items[i];
		struct demand *demand = &demands->all.items[offer->demand];
		const int64_t taken = LESSER(left, demand->unmet);

		offer->taken += taken;
		demand->unmet -= taken;
		left -= taken;
	}
	return gpus - left;
}

/* Find takers for some of a pool's GPUs, if need be by moving them from a pool that has others. */
static int64_t find_takers(struct demands *demands, uint32_t pool, int64_t gpus)
{
	int64_t found = take_unmet(demands, pool, gpus);

	for (uint32_t i = demands->first_offers[pool];
	     !found && i < demands->first_offers[pool + 1]; i++) {
		struct pool_offer *offer = &demands->offers.items[i];
		struct demand *demand = &demands->all.items[offer->demand];

		if (!demand->waiting || demand->tried_in == demands->search)
			continue;
		demand->tried_in = demands->search;
		for (size_t j = 0; !found && j < demand->offers.count; j++) {
			struct pool_offer *other = &demands->offers.items[demand->offers.items[j]];

			if (other->taken && other != offer)
				found = find_takers(demands, other->pool,
						    LESSER(gpus, other->taken));
			other->taken -= found;
			offer->taken += found;
		}
	}
	return found;
}

void demands_match(struct demands *demands, struct site *site)
{
	int64_t unmet = demands->waiting;

	if (unmet == 0)
		return;
	VECTOR_EACH(demand, &demands->all)
		demand->unmet = demand->waiting;
	VECTOR_EACH(offer, &demands->offers)
		offer->taken = 0;
	demands->search++;
	for (uint32_t i = 0; i < site->pools.count; i++) {
		struct pool *pool = &site->pools.items[i];
		int64_t left = pool->gpus[STATE_FREE] - pool->next_cuts[STATE_FREE], found;

		/* What a search has tried in vain need not be tried again until one succeeds. */
		while (left && unmet && (found = find_takers(demands, i, left))) {
			pool->next_cuts[CUT_WANTED] += found;
			left -= found;
			unmet -= found;
			demands->search++;
		}
	}
}

void demands_release(struct demands *demands)
{
	VECTOR_EACH(demand, &demands->all)
		free(demand->offers.items);
	MAP_RELEASE(&demands->all);
	free(demands->offers.items);
	free(demands->first_offers);
}
