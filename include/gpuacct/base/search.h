/* Finding what is in force at an instant, in an array that is in order of time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t search_last_begun(const int64_t *first, size_t count, size_t item_size,
				       int64_t instant)
{
	size_t low = 0;

	for (; count > 1; count -= count / 2) {
		size_t middle = low + count / 2;
		const int64_t *since = (const void *)((const char *)first + middle * item_size);

		low = *since <= instant ? middle : low;
	}
	return low;
}

/* The index of the last item whose `member` is no later than `instant`, or else 0. count > 0. */
#define LAST_BEGUN(items, count, member, instant)                                                  \
	search_last_begun(&(items)->member, count, sizeof(*(items)), instant)
