#include "ledger/level.h"

#include "gpuacct/base/search.h"

void level_add(struct level *level, struct window stretch, int64_t gpus)
{
	level->sweep.window = level->window;
	sweep_add(&level->sweep, stretch, (uint32_t)gpus);
}

void level_sweep(struct level *level)
{
	struct level_step step = { .since = level->window.since };

	level->sweep.window = level->window;
	sweep_begin(&level->sweep);
	level->lowest = INT64_MAX;
	for (int64_t next; step.since < level->window.until; step.since = next) {
		for (struct turn turn; sweep_take(&level->sweep, step.since, &turn);)
			step.gpus += turn.sign * (int64_t)turn.number;
		next = sweep_next(&level->sweep);
		level->lowest = LESSER(level->lowest, step.gpus);
		level->highest = GREATER(level->highest, step.gpus);
		if (level->keeps_steps)
			*VECTOR_PUSH(&level->steps) = step;
		step.seconds_before += step.gpus * (next - step.since);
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
	sweep_release(&level->sweep);
	free(level->steps.items);
}
