/* The GPUs that a job or a node has, by type. */
#pragma once

#include "gpuacct/base/decimal.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/span.h"

/* What reports call a user, a GPU type or any other name that is not known. */
#define UNKNOWN_NAME "unknown"

static inline const char *name_or_unknown(const char *name)
{
	return *name ? name : UNKNOWN_NAME;
}

/* The same in lower case, to match names that a table may spell in any. The caller frees it. */
static inline char *name_in_lower_case(struct span name)
{
	return span_copy_lower(name.len ? name : span_of(UNKNOWN_NAME));
}

/* And a reservation, a WCKey or a GPU type that a run does not have. */
#define NO_NAME "none"

#define MOST_GPUS_IN_A_JOB 1000000
#define MOST_GPUS_IN_ALL 100000000
#define MOST_GPU_TYPES 128

/* Shards and MPS are parts of a GPU, and are never added to whole ones. */
enum resource {
	RESOURCE_GPU,
	RESOURCE_SHARD,
	RESOURCE_MPS,
	RESOURCE_COUNT
};

struct holding_share {
	struct span type; /* empty if not known; points into the text that was parsed */
	int64_t count[RESOURCE_COUNT];
};

/* Setting `count` to 0 empties it. */
struct holding {
	size_t count;
	struct holding_share shares[MOST_GPU_TYPES];
};

/* Adding 0 adds no share. Fails when there are too many types. */
int holding_add(struct holding *holding, struct span type, enum resource resource, int64_t count,
		struct error *err);
int64_t holding_total(const struct holding *holding, enum resource resource);

/*
 * Any resource is measured in thousandths, and memory in those of a KiB, so that 62.5G is whole.
 * `power` is that of 1024. False if the amount is not whole, or too large.
 */
#define TRES_ONE UINT64_C(1000)
bool tres_scale(struct decimal number, unsigned power, bool is_memory, uint64_t *amount);
