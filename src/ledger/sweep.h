/* Stretches of time that may overlap, met in the order in which they begin and end. */
#pragma once

#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

/* Set the window, and leave the rest zero. Like any period, it is under 2^32 seconds. */
struct sweep {
	struct window window;
	VECTOR(uint64_t) starts, ends; /* the seconds into the window, and under that the number */
	size_t started, ended;
};

/* A stretch that began, with the sign 1, or ended, with -1. */
struct turn {
	uint32_t number;
	int sign;
};

/* The number means what the caller likes. The stretch is cut to the window. */
void sweep_add(struct sweep *sweep, struct window stretch, uint32_t number);

/* Once all is added. */
void sweep_begin(struct sweep *sweep);
void sweep_release(struct sweep *sweep);

/* When the next turn comes, or else the end of the window. */
static inline int64_t sweep_next(const struct sweep *sweep)
{
	uint64_t next = (uint64_t)window_length(sweep->window);

	if (sweep->ended < sweep->ends.count)
		next = sweep->ends.items[sweep->ended] >> 32;
	if (sweep->started < sweep->starts.count)
		next = LESSER(next, sweep->starts.items[sweep->started] >> 32);
	return sweep->window.since + (int64_t)next;
}

/* Take a turn of an instant that is not past sweep_next(), if one is left. Ends come first. */
static inline bool sweep_take(struct sweep *sweep, int64_t instant, struct turn *turn)
{
	const uint64_t now = (uint64_t)(instant - sweep->window.since);

	if (sweep->ended < sweep->ends.count && sweep->ends.items[sweep->ended] >> 32 == now)
		*turn = (struct turn){ (uint32_t)sweep->ends.items[sweep->ended++], -1 };
	else if (sweep->started < sweep->starts.count &&
		 sweep->starts.items[sweep->started] >> 32 == now)
		*turn = (struct turn){ (uint32_t)sweep->starts.items[sweep->started++], 1 };
	else
		return false;
	return true;
}
