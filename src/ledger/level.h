/* How many GPUs there are at each moment, from stretches that may overlap. */
#pragma once

#include "gpuacct/base/period.h"

struct level_change {
	int64_t time, gpus; /* once summed up, the count from then on */
	int64_t seconds_before;
};

/* Set `window`, and leave the rest zero. */
struct level {
	struct window window;
	VECTOR(struct level_change) changes;
};

struct level_range {
	int64_t lowest, highest;
};

void level_add(struct level *level, struct window stretch, int64_t gpus);

/* Over the whole window. This also releases the level. */
struct level_range level_finish(struct level *level);

/* Put the changes in order, and add them up. The level is then ready for level_seconds(). */
void level_sum_up(struct level *level);

/* The GPU-seconds within a window. */
int64_t level_seconds(const struct level *level, struct window window);
void level_release(struct level *level);
