#include "ledger/sweep.h"

void sweep_add(struct sweep *sweep, struct window stretch, uint32_t number)
{
	const int64_t origin = sweep->window.since;

	stretch = window_overlap(stretch, sweep->window);
	if (window_length(stretch) == 0)
		return;
	*VECTOR_PUSH(&sweep->starts) = (uint64_t)(stretch.since - origin) << 32 | number;
	*VECTOR_PUSH(&sweep->ends) = (uint64_t)(stretch.until - origin) << 32 | number;
}

void sweep_begin(struct sweep *sweep)
{
	memory_sort_from_bit(sweep->starts.items, sweep->starts.count, 32);
	memory_sort_from_bit(sweep->ends.items, sweep->ends.count, 32);
}

void sweep_release(struct sweep *sweep)
{
	free(sweep->starts.items);
	free(sweep->ends.items);
}
