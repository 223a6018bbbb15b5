/* Several stretches of time, in order and apart. All zero is none; free(items) releases them. */
#pragma once

#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

struct windows {
	struct window *items;
	size_t count, room;
};

/* Add one that begins no sooner than the last ends. If they touch, they are joined. */
void windows_append(struct windows *windows, struct window window);

/* Take a window out. Returns whether it met any of them. */
bool windows_remove(struct windows *windows, struct window window);

/* How much of a window lies in some of `windows`. */
int64_t windows_seconds(const struct windows *windows, struct window window);

/* The least window that holds both. An empty one adds nothing. */
struct window window_around(struct window a, struct window b);
