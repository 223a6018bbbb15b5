#include "ledger/causes/stocks.h"

#include "ledger/causes/lots.h"

static void cut_pool(struct pool *pool, size_t state, int64_t *gpus)
{
	const int64_t cut = LESSER(*gpus, pool->gpus[state] - pool->next_cuts[state]);

	pool->next_cuts[state] += cut;
	*gpus -= cut;
}

/*
 * What a host has no room for was held elsewhere: on GPUs that no host shows, or else on those with
 * the latest cause, in its own pool first. Returns the room that is left.
 */
static int64_t place_overflow(const struct stock *stock, struct pool *pools)
{
	struct pool *const end = pools + stock->pool_count;
	int64_t room = stock->room;

	for (struct pool *pool = pools; pool < end; pool++) {
		pool->unplaced = pool->over - LESSER(pool->over, GREATER(room, 0));
		room -= pool->over - pool->unplaced;
	}
	for (size_t state = STATE_COUNT; state-- > 0;) {
		for (struct pool *pool = pools; pool < end; pool++)
			cut_pool(pool, state, &pool->unplaced);
		for (struct pool *pool = pools; pool < end; pool++)
			for (struct pool *other = pools; other < end && pool->unplaced; other++)
				cut_pool(other, state, &pool->unplaced);
	}
	return room;
}

static void fill_rest(struct site *site, struct stock *stock, unsigned known, int64_t now)
{
	struct pool *pools = &site->pools.items[stock->first_pool];
	int64_t room = stock->room, gpus[STATE_COUNT] = { 0 };

	for (uint32_t i = 0; (stock->over || stock->had_over) && i < stock->pool_count; i++) {
		memset(pools[i].next_cuts, 0, sizeof(pools[i].next_cuts));
		site_change_pool(site, stock->first_pool + i);
	}
	if (stock->over)
		room = place_overflow(stock, pools);
	stock->had_over = stock->over;
	stock->has_changed = false;
	if (stock->had_surplus) {
		memset(site->pools.items[stock->rest].next_cuts, 0, sizeof(pools->next_cuts));
		site_change_pool(site, stock->rest);
	}
	stock->had_surplus = room < 0;
	if (room > 0 && stock->down > 0 && (known & BIT(CAUSE_OUTAGE)))
		gpus[CAUSE_OUTAGE] = LESSER(room, stock->down);
	gpus[STATE_FREE] = GREATER(room, 0) - gpus[CAUSE_OUTAGE];
	lot_set(site, &site->lots.items[site->pools.items[stock->rest].first_lot], gpus, now);
}

/* The rest takes back what only the hosts show, the latest cause first. */
static void cut_surplus(struct site *site, const struct stock *stock)
{
	int64_t *cuts = site->pools.items[stock->rest].next_cuts;
	int64_t unused[STATE_COUNT] = { 0 }, wanted = 0, surplus = -stock->room;

	site_change_pool(site, stock->rest);
	for (uint32_t i = 0; i < stock->pool_count; i++) {
		const struct pool *pool = &site->pools.items[stock->first_pool + i];

		for (size_t state = 0; state < STATE_COUNT; state++)
			unused[state] += pool->gpus[state] - pool->next_cuts[state];
		wanted += pool->next_cuts[CUT_WANTED];
	}
	for (size_t state = STATE_COUNT; state-- > 0; surplus -= cuts[state])
		cuts[state] = LESSER(surplus, unused[state]);
	cuts[CUT_WANTED] = LESSER(unused[STATE_FREE] - cuts[STATE_FREE] - wanted, 0);
}

void stocks_settle(struct site *site, struct demands *demands, unsigned known, int64_t now)
{
	VECTOR_EACH(stock, &site->stocks)
		if (stock->has_changed && stock->is_listed)
			fill_rest(site, stock, known, now);
	/* Claims that move add pools to the list, whose free GPUs have not changed. */
	for (size_t i = 0, count = site->changed_pools.count; i < count; i++) {
		const struct pool *pool = &site->pools.items[site->changed_pools.items[i]];

		demands_supply(demands, site->changed_pools.items[i],
			       GREATER(pool->gpus[STATE_FREE] - pool->next_cuts[STATE_FREE], 0));
	}
	VECTOR_EACH(pool, &site->changed_pools)
		site->pools.items[*pool].next_cuts[CUT_WANTED] = demands->pools[*pool].taken;
	VECTOR_EACH(stock, &site->stocks)
		if (stock->had_surplus)
			cut_surplus(site, stock);
	VECTOR_EACH(pool, &site->changed_pools) {
		pool_take_next_cuts(&site->pools.items[*pool], now);
		site->pools.items[*pool].has_changed = false;
	}
	site->changed_pools.count = 0;
}
