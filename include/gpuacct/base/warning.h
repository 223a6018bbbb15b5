/* Reasons why a figure may be off. The codes are part of the public contract. */
#pragma once

#include "gpuacct/base/buffer.h"

enum warning_code {
	WARNING_PARTIAL_WINDOW,
	WARNING_COVERAGE_GAP,
	WARNING_LEGACY_DUMP,
	WARNING_CAPACITY_UNKNOWN,
	WARNING_CAPACITY_TODAY,
	WARNING_OVER_CAPACITY,
	WARNING_GPUS_UNTRACKED,
	WARNING_PRIVATE_DATA,
	WARNING_RUNAWAY,
	WARNING_FRACTIONAL_GPUS,
	WARNING_FILTER_UNMATCHED,
	WARNING_FILTER_IGNORED,
	WARNING_TIME_ZONE,
	WARNING_ROWS_SKIPPED,
	WARNING_UNCLIPPED,
	WARNING_SAMPLE_GAP,
	WARNING_MIXED_SOURCES,
	WARNING_PURGED,
	WARNING_POSSIBLE_DUPLICATES,
	WARNING_BUSY_UNKNOWN,
	WARNING_NODES_UNKNOWN,
	WARNING_QUEUE_PARTIAL,
	WARNING_USER_UNKNOWN,
	WARNING_CAUSES_PARTIAL,
	WARNING_COUNT
};

struct warning_kind {
	const char *code;
	const char *counted; /* what the count counts, in the singular; NULL if there is only one */
	const char *cause;
	const char *remedy;
};

extern const struct warning_kind warning_kinds[WARNING_COUNT];

struct warning {
	int64_t count;	     /* 0 if it was not met */
	int64_t gpu_seconds; /* at stake, where that is known; else 0 */
	char example[400];   /* the first one met; any bytes. If empty, the count is not told either
			      */
};

/* All zero is none. It owns no memory, so it may be copied. */
struct warnings {
	struct warning of[WARNING_COUNT];
};

/* Count `count` more. The example is kept only for the first. Returns the warning. */
struct warning *warnings_add(struct warnings *warnings, enum warning_code code, int64_t count,
			     const char *example, ...) PRINTF_LIKE(4, 5);
void warnings_merge(struct warnings *warnings, const struct warnings *from);

/* BIT(code) of each one that was met. */
unsigned warnings_met(const struct warnings *warnings);

/* Add "CAUSE (3 runs, such as EXAMPLE); REMEDY" as one line of printable UTF-8. */
void warnings_describe(const struct warnings *warnings, enum warning_code code, struct buffer *out);

/* A choice_list of the codes. */
const char *warning_code_at(size_t index);
