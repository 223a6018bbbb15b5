#include "ledger/causes/lots.h"

static size_t state_of(size_t cut)
{
	return cut == CUT_WANTED ? STATE_FREE : cut;
}

static void advance_pool(struct pool *pool, int64_t now)
{
	const int64_t seconds = now - pool->since;

	pool->since = now;
	for (size_t cut = 0; cut < CUT_COUNT && seconds; cut++) {
		if (!pool->cuts[cut])
			continue;
		pool->cut_s[cut] += pool->cuts[cut] * seconds;
		if (!pool->is_rest)
			pool->rates[cut] += (double)(pool->cuts[cut] * seconds) /
					    (double)pool->gpus[state_of(cut)];
	}
}

static void advance_lot(struct lot *lot, const struct pool *pool, int64_t now)
{
	for (size_t state = 0; state < STATE_COUNT; state++)
		lot->state_s[state] += lot->gpus[state] * (now - lot->since);
	for (size_t cut = 0; cut < CUT_COUNT; cut++) {
		lot->cut_s[cut] +=
			(double)lot->gpus[state_of(cut)] * (pool->rates[cut] - lot->marks[cut]);
		lot->marks[cut] = pool->rates[cut];
	}
	lot->since = now;
}

void lot_set(struct site *site, struct lot *lot, const int64_t gpus[STATE_COUNT], int64_t now)
{
	struct pool *pool = &site->pools.items[lot->pool];

	if (memcmp(lot->gpus, gpus, sizeof(lot->gpus)) == 0)
		return;
	site_change_pool(site, lot->pool);
	advance_pool(pool, now);
	advance_lot(lot, pool, now);
	for (size_t state = 0; state < STATE_COUNT; state++) {
		pool->gpus[state] += gpus[state] - lot->gpus[state];
		lot->gpus[state] = gpus[state];
	}
}

void pool_take_next_cuts(struct pool *pool, int64_t now)
{
	if (memcmp(pool->cuts, pool->next_cuts, sizeof(pool->cuts)) == 0)
		return;
	advance_pool(pool, now);
	memcpy(pool->cuts, pool->next_cuts, sizeof(pool->cuts));
}

static void cut_lot(struct lot *lot, size_t cut, int64_t seconds)
{
	lot->state_s[state_of(cut)] -= seconds;
	if (cut == CUT_WANTED)
		lot->seconds[CAUSE_WANTED] += seconds;
}

/* In whole seconds that add up. Rounding may leave a few, which go where there is room. */
static void share_cut(const struct pool *pool, struct lot *lots, size_t cut)
{
	const int64_t whole = pool->cut_s[cut];
	int64_t given = 0;
	double due = 0;

	for (int round = 0; round < 2; round++) {
		for (struct lot *lot = lots; lot < lots + pool->lot_count && given < whole; lot++) {
			int64_t part;

			due = round == 0 ? due + lot->cut_s[cut] : (double)whole;
			part = GREATER(LESSER(llround(due), whole) - given, 0);
			part = LESSER(part, lot->state_s[state_of(cut)]);
			cut_lot(lot, cut, part);
			given += part;
		}
	}
}

static void close_pool(struct pool *pool, struct lot *lots, int64_t now)
{
	advance_pool(pool, now);
	for (struct lot *lot = lots; lot < lots + pool->lot_count; lot++) {
		advance_lot(lot, pool, now);
		lot->seconds[CAUSE_WANTED] = 0;
	}
	for (size_t cut = 0; cut < CUT_COUNT; cut++) {
		if (pool->is_rest)
			cut_lot(lots, cut, pool->cut_s[cut]);
		else
			share_cut(pool, lots, cut);
		pool->cut_s[cut] = 0;
		pool->rates[cut] = 0;
	}
	for (struct lot *lot = lots; lot < lots + pool->lot_count; lot++) {
		for (size_t state = 0; state < STATE_COUNT; state++)
			lot->seconds[state == STATE_FREE ? CAUSE_SPARE : state] =
				lot->state_s[state];
		memset(lot->state_s, 0, sizeof(lot->state_s));
		memset(lot->marks, 0, sizeof(lot->marks));
		memset(lot->cut_s, 0, sizeof(lot->cut_s));
	}
}

void lots_close(struct site *site, int64_t now)
{
	VECTOR_EACH(pool, &site->pools)
		close_pool(pool, &site->lots.items[pool->first_lot], now);
}
