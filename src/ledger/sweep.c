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
	memory_sort_numbers(sweep->starts.items, sweep->starts.count);
	memory_sort_numbers(sweep->ends.items, sweep->ends.count);
}

void sweep_release(struct sweep *sweep)
{
	free(sweep->starts.items);
	free(sweep->ends.items);
}
