#include "ledger/level.h"

#include "gpuacct/base/search.h"

void level_add(struct level *level, struct window stretch, int64_t gpus)
{
	const int64_t origin = level->window.since;

	stretch = window_overlap(stretch, level->window);
	if (window_length(stretch) == 0)
		return;
	*VECTOR_PUSH(&level->starts) = (uint64_t)(stretch.since - origin) << 32 | (uint64_t)gpus;
	*VECTOR_PUSH(&level->ends) = (uint64_t)(stretch.until - origin) << 32 | (uint64_t)gpus;
}

void level_sweep(struct level *level)
{
	const uint64_t length = (uint64_t)window_length(level->window);
	const uint64_t *starts = level->starts.items, *ends = level->ends.items;
	const size_t count = level->starts.count;
	struct level_step step = { .since = level->window.since };

	memory_sort_numbers(level->starts.items, count);
	memory_sort_numbers(level->ends.items, count);
	level->lowest = INT64_MAX;
	for (uint64_t now = 0, next = 0, start = 0, end = 0; now < length; now = next) {
		for (; start < count && starts[start] >> 32 == now; start++)
			step.gpus += (uint32_t)starts[start];
		for (; end < count && ends[end] >> 32 == now; end++)
			step.gpus -= (uint32_t)ends[end];
		next = LESSER(start < count ? starts[start] >> 32 : length,
			      end < count ? ends[end] >> 32 : length);
		level->lowest = LESSER(level->lowest, step.gpus);
		level->highest = GREATER(level->highest, step.gpus);
		if (level->keeps_steps)
			*VECTOR_PUSH(&level->steps) = step;
		step.since += (int64_t)(next - now);
		step.seconds_before += step.gpus * (int64_t)(next - now);
	}
}

static int64_t seconds_before(const struct level *level, int64_t instant)
{
	const struct level_step *step = level->steps.items;

	step += LAST_BEGUN(step, level->steps.count, since, instant);
	return step->seconds_before + step->gpus * (instant - step->since);
}

int64_t level_seconds(const struct level *level, struct window window)
{
	window = window_overlap(window, level->window);
	return window_length(window)
		       ? seconds_before(level, window.until) - seconds_before(level, window.since)
		       : 0;
}

void level_release(struct level *level)
{
	free(level->starts.items);
	free(level->ends.items);
	free(level->steps.items);
}
