#include "ledger/causes/demand.h"

#include <strings.h>

#define NO_OFFER UINT32_MAX

/* A pool that a demand may take from. */
struct pool_offer {
	uint32_t pool, demand;
	int64_t taken;
};

uint32_t demands_add(struct demands *demands, struct span partitions, uint32_t stock)
{
	SCOPED(buffer) key = { 0 };
	const struct vertex *demand;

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

void demands_link(struct demands *demands, struct site *site)
{
	const size_t count = site->pools.count;
	uint32_t end = 0;

	demands->site = site;
	demands->pools = memory_zeroed(count + 1, sizeof(*demands->pools));
	demands->pools[count].supply = INT64_MAX;
	for (uint32_t i = 0; i < demands->all.count; i++) {
		struct vertex *demand = &demands->all.items[i];

		demand->first_offer = (uint32_t)demands->offers.count;
		for (uint32_t pool = 0; pool <= count; pool++) {
			if (pool < count && !may_take(site, MAP_KEY(&demands->all, demand),
						      &site->pools.items[pool]))
				continue;
			*VECTOR_PUSH(&demands->offers) = (struct pool_offer){ pool, .demand = i };
			demand->offer_count++;
			demands->pools[pool].offer_count++;
		}
	}
	for (size_t pool = 0; pool <= count; pool++)
		demands->pools[pool].first_offer = end += demands->pools[pool].offer_count;
	demands->of_pools = memory_resize(NULL, end, sizeof(*demands->of_pools));
	for (uint32_t i = 0; i < end; i++)
		demands->of_pools[--demands->pools[demands->offers.items[i].pool].first_offer] = i;
	demands->queue = memory_resize(NULL, count + 1 + demands->all.count, sizeof(uint32_t));
}

static void take(struct demands *demands, uint32_t number, int64_t gpus)
{
	struct pool_offer *offer = &demands->offers.items[number];
	struct vertex *demand = &demands->all.items[offer->demand];

	offer->taken += gpus;
	demands->pools[offer->pool].taken += gpus;
	demand->reach = GREATER(demand->reach, number - demand->first_offer + 1);
	while (demand->reach &&
	       !demands->offers.items[demand->first_offer + demand->reach - 1].taken)
		demand->reach--;
	if (offer->pool < demands->site->pools.count)
		site_change_pool(demands->site, offer->pool);
}

static int64_t spare_of(const struct vertex *pool)
{
	return pool->supply - pool->taken;
}

/* Whether a search meets it for the first time. */
static bool visit(const struct demands *demands, struct vertex *vertex, uint32_t from)
{
	if (vertex->seen_in == demands->search)
		return false;
	vertex->seen_in = demands->search;
	vertex->from = from;
	return true;
}

/* The offer before one on the path of a search, which comes to pools and to demands in turn. */
static uint32_t step_back(const struct demands *demands, uint32_t number, bool came_to_pool)
{
	const struct pool_offer *offer = &demands->offers.items[number];

	return came_to_pool ? demands->all.items[offer->demand].from
			    : demands->pools[offer->pool].from;
}

/*
 * Move claims along the path that a search took to a pool: into it with the sign 1, and out of it
 * with -1. Returns how many, which is at most `gpus`.
 */
static int64_t shift(struct demands *demands, uint32_t pool, int sign, int64_t gpus)
{
	int own = sign;

	for (uint32_t at = demands->pools[pool].from; at != NO_OFFER; own = -own) {
		if (own < 0)
			gpus = LESSER(gpus, demands->offers.items[at].taken);
		at = step_back(demands, at, own == sign);
	}
	own = sign;
	for (uint32_t at = demands->pools[pool].from; at != NO_OFFER; own = -own) {
		take(demands, at, own * gpus);
		at = step_back(demands, at, own == sign);
	}
	return gpus;
}

/*
 * The earliest pool with room that a demand can have, if need be by moving others. Claims never
 * have a way to an earlier pool than their own, so no pool after one with room is tried.
 */
static uint32_t find_room(struct demands *demands, uint32_t first)
{
	uint32_t best = UINT32_MAX;
	size_t queued = 0;

	demands->search++;
	visit(demands, &demands->all.items[first], NO_OFFER);
	demands->queue[queued++] = first;
	for (size_t next = 0; next < queued; next++) {
		const struct vertex *demand = &demands->all.items[demands->queue[next]];

		for (uint32_t at = demand->first_offer;
		     at < demand->first_offer + demand->offer_count &&
		     demands->offers.items[at].pool < best;
		     at++) {
			struct vertex *pool = &demands->pools[demands->offers.items[at].pool];

			if (!visit(demands, pool, at))
				continue;
			if (spare_of(pool) > 0) {
				best = demands->offers.items[at].pool;
				break;
			}
			for (uint32_t i = 0; i < pool->offer_count; i++) {
				const uint32_t other = demands->of_pools[pool->first_offer + i];
				const struct pool_offer *offer = &demands->offers.items[other];

				if (offer->taken &&
				    visit(demands, &demands->all.items[offer->demand], other))
					demands->queue[queued++] = offer->demand;
			}
		}
	}
	return best;
}

/* The latest pool whose claims can move to `first`, by way of full ones too; or else `first`. */
static uint32_t find_claims(struct demands *demands, uint32_t first)
{
	uint32_t best = first;
	size_t queued = 0;

	demands->search++;
	visit(demands, &demands->pools[first], NO_OFFER);
	demands->queue[queued++] = first;
	for (size_t next = 0; next < queued && best < demands->site->pools.count; next++) {
		const struct vertex *pool = &demands->pools[demands->queue[next]];

		for (uint32_t i = 0; i < pool->offer_count; i++) {
			const uint32_t own = demands->of_pools[pool->first_offer + i];
			struct vertex *demand =
				&demands->all.items[demands->offers.items[own].demand];

			if (!demand->reach || !visit(demands, demand, own))
				continue;
			for (uint32_t at = demand->first_offer;
			     at < demand->first_offer + demand->reach; at++) {
				const struct pool_offer *offer = &demands->offers.items[at];

				if (!offer->taken ||
				    !visit(demands, &demands->pools[offer->pool], at))
					continue;
				best = GREATER(best, offer->pool);
				if (spare_of(&demands->pools[offer->pool]) == 0)
					demands->queue[queued++] = offer->pool;
			}
		}
	}
	return best;
}

static void add_claims(struct demands *demands, uint32_t demand, int64_t gpus)
{
	while (gpus) {
		const uint32_t pool = find_room(demands, demand);

		gpus -= shift(demands, pool, 1, LESSER(gpus, spare_of(&demands->pools[pool])));
	}
}

/* A pool that was full has room now. */
static void fill_room(struct demands *demands, uint32_t pool)
{
	const struct vertex *own = &demands->pools[pool];

	for (uint32_t later; spare_of(own) > 0 && (later = find_claims(demands, pool)) != pool;)
		shift(demands, later, -1, spare_of(own));
}

void demands_change(struct demands *demands, uint32_t demand, int64_t gpus)
{
	const struct vertex *own = &demands->all.items[demand];

	add_claims(demands, demand, GREATER(gpus, 0));
	while (gpus < 0) {
		const uint32_t last = own->first_offer + own->reach - 1;
		const struct pool_offer offer = demands->offers.items[last];
		const bool was_full = spare_of(&demands->pools[offer.pool]) == 0;

		take(demands, last, GREATER(gpus, -offer.taken));
		gpus += offer.taken;
		if (was_full)
			fill_room(demands, offer.pool);
	}
}

void demands_supply(struct demands *demands, uint32_t pool, int64_t gpus)
{
	struct vertex *own = &demands->pools[pool];

	/* It stays full while its claims leave, and others may come in their place. */
	for (uint32_t i = 0; own->taken > gpus; i = (i + 1) % own->offer_count) {
		const uint32_t number = demands->of_pools[own->first_offer + i];
		const struct pool_offer offer = demands->offers.items[number];
		const int64_t excess = LESSER(own->taken - gpus, offer.taken);

		if (excess == 0)
			continue;
		take(demands, number, -excess);
		own->supply = own->taken;
		add_claims(demands, offer.demand, excess);
	}
	if (gpus > own->supply && spare_of(own) == 0) {
		own->supply = gpus;
		fill_room(demands, pool);
	}
	own->supply = gpus;
}

void demands_release(struct demands *demands)
{
	MAP_RELEASE(&demands->all);
	free(demands->pools);
	free(demands->offers.items);
	free(demands->of_pools);
	free(demands->queue);
}
