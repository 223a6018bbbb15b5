/* The instants at which something changes. All zero is none; free(items) releases them. */
#pragma once

#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"

struct instants {
	int64_t *items;
	size_t count, room;
};

/* Put them in order, each once. */
void instants_sort(struct instants *instants);

/* Of sorted ones: from the last that is not after an instant, to the next. Else ALL_TIME's end. */
struct window instants_around(const struct instants *instants, int64_t instant);
