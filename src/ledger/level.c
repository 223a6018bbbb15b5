#include "ledger/level.h"

void level_add(struct level *level, struct window stretch, int64_t gpus)
{
	stretch = window_overlap(stretch, level->window);
	if (window_length(stretch) == 0)
		return;
	*VECTOR_PUSH(&level->changes) = (struct level_change){ stretch.since, gpus, 0 };
	*VECTOR_PUSH(&level->changes) = (struct level_change){ stretch.until, -gpus, 0 };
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

	*VECTOR_PUSH(&level->changes) = (struct level_change){ level->window.until, 0, 0 };
	VECTOR_SORT(&level->changes, by_time);
	VECTOR_EACH(change, &level->changes) {
		/* Only a count that lasts: one instant may end some stretches and begin others. */
		if (change->time > since)
			range = (struct level_range){ LESSER(range.lowest, gpus),
						      GREATER(range.highest, gpus) };
		since = change->time;
		gpus += change->gpus;
	}
	free(level->changes.items);
	return range;
}

void level_sum_up(struct level *level)
{
	VECTOR_SORT(&level->changes, by_time);
	for (size_t i = 1; i < level->changes.count; i++) {
		struct level_change *change = &level->changes.items[i];

		change->gpus += change[-1].gpus;
		change->seconds_before = change[-1].seconds_before +
					 change[-1].gpus * (change->time - change[-1].time);
	}
}

static int64_t seconds_before(const struct level *level, int64_t instant)
{
	const struct level_change *last = level->changes.items;

	if (level->changes.count == 0 || instant <= last->time)
		return 0;
	for (size_t count = level->changes.count; count > 1; count -= count / 2)
		last += last[count / 2].time <= instant ? count / 2 : 0;
	return last->seconds_before + last->gpus * (instant - last->time);
}

int64_t level_seconds(const struct level *level, struct window window)
{
	return window_length(window)
		       ? seconds_before(level, window.until) - seconds_before(level, window.since)
		       : 0;
}

void level_release(struct level *level)
{
	free(level->changes.items);
}
