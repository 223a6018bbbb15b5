#include "ledger/level.h"

void level_add(struct level *level, struct window stretch, int64_t gpus)
{
	stretch = window_overlap(stretch, level->window);
	if (window_length(stretch) == 0)
		return;
	*VECTOR_PUSH(&level->changes) = (struct level_change){ stretch.since, gpus };
	*VECTOR_PUSH(&level->changes) = (struct level_change){ stretch.until, -gpus };
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct level_change *)a)->time,
		       ((const struct level_change *)b)->time);
}

struct level_range level_finish(struct level *level)
{
	struct level_range range = { INT64_MAX, 0 };
	int64_t gpus = 0, since = level->window.since;

	*VECTOR_PUSH(&level->changes) = (struct level_change){ level->window.until, 0 };
	VECTOR_SORT(&level->changes, by_time);
	VECTOR_EACH(change, &level->changes) {
		/* Only a count that lasts: at one instant, some changes end a stretch and some
		 * begin one. */
		if (change->time > since)
			range = (struct level_range){ LESSER(range.lowest, gpus),
						      GREATER(range.highest, gpus) };
		since = change->time;
		gpus += change->gpus;
	}
	free(level->changes.items);
	return range;
}
