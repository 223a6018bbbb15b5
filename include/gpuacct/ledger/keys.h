/* What rows are told apart by, and which values of that count. */
#pragma once

#include "gpuacct/base/intern.h"

#define MOST_KEYS 24

struct keys {
	const struct key *items[MOST_KEYS];
	size_t count;
};

/* From --where: only these values of a key count. */
struct condition {
	const struct key *key;
	struct intern values;
};

struct conditions {
	struct condition items[MOST_KEYS];
	size_t count;
};
