/* How many GPUs there are at each moment, from stretches that may overlap. */
#pragma once

#include "ledger/sweep.h"

struct level_step {
	int64_t since, gpus;
	int64_t seconds_before;
};

/* Set the first two members, and leave the rest zero. */
struct level {
	struct window window;
	bool keeps_steps; /* for level_seconds() */
	struct sweep sweep;
	int64_t lowest, highest; /* of the counts that last, once it is swept */
	VECTOR(struct level_step) steps;
};

void level_add(struct level *level, struct window stretch, int64_t gpus);

/* Once all is added. What ends at an instant is not counted with what begins at it. */
void level_sweep(struct level *level);

/* The GPU-seconds within a window. */
int64_t level_seconds(const struct level *level, struct window window);

void level_release(struct level *level);
