#include "gpuacct/model/instants.h"

#include "gpuacct/base/search.h"

void instants_sort(struct instants *instants)
{
	size_t kept = 0;

	VECTOR_SORT(instants, memory_compare_int64);
	VECTOR_EACH(instant, instants)
		if (kept == 0 || *instant != instants->items[kept - 1])
			instants->items[kept++] = *instant;
	instants->count = kept;
}

struct window instants_around(const struct instants *instants, int64_t instant)
{
	size_t next = search_last_begun(instants->items, instants->count, sizeof(int64_t), instant);
	struct window window = ALL_TIME;

	if (instants->count && instants->items[next] <= instant)
		window.since = instants->items[next++];
	if (next < instants->count)
		window.until = instants->items[next];
	return window;
}
