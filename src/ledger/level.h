/* How many GPUs there are at each moment, from stretches that may overlap. */
#pragma once

#include "gpuacct/base/period.h"

struct level_change {
	int64_t time, gpus;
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
