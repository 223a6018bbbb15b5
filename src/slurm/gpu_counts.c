#include "slurm/gpu_counts.h"

void gpu_counts_add(struct gpu_counts *counts, uint32_t type, struct window window,
		    int64_t recorded, int64_t in_partitions)
{
	if (window_length(window) == 0)
		return;
	*VECTOR_PUSH(&counts->changes) =
		(struct count_change){ type, window.since, recorded, in_partitions };
	*VECTOR_PUSH(&counts->changes) =
		(struct count_change){ type, window.until, -recorded, -in_partitions };
}

static int by_type_then_time(const void *left, const void *right)
{
	const struct count_change *a = left, *b = right;

	return a->type != b->type ? COMPARE(a->type, b->type) : COMPARE(a->time, b->time);
}

void gpu_counts_add_spans(struct gpu_counts *counts, bool has_partitions, struct capacity *capacity)
{
	struct capacity_span span = { 0 }, mismatch = { .kind = SPAN_MISMATCH };
	int64_t recorded = 0, in_partitions = 0;
	bool has_any = false, differed = false;

	VECTOR_SORT(&counts->changes, by_type_then_time);
	for (size_t i = 0; i < counts->changes.count; i++) {
		const struct count_change *change = &counts->changes.items[i];
		bool differs;

		recorded += change->recorded;
		in_partitions += change->in_partitions;
		if (i + 1 < counts->changes.count && by_type_then_time(change, change + 1) == 0)
			continue;
		span.window.until = mismatch.window.until = change->time;
		differs = has_partitions && GREATER(recorded, 0) != in_partitions;
		if (differed && !differs)
			capacity_add_span(capacity, mismatch);
		if (!differed)
			mismatch.window.since = change->time;
		differed = differs;
		if (recorded == span.gpus)
			continue;
		if (span.gpus > 0)
			capacity_add_span(capacity, span);
		has_any |= span.gpus > 0;
		span = (struct capacity_span){ .window.since = change->time,
					       .gpus = recorded,
					       .type = change->type };
	}
	if (!has_any)
		capacity_add_span(capacity, (struct capacity_span){ .window = ALL_TIME });
}

void gpu_counts_release(struct gpu_counts *counts)
{
	free(counts->changes.items);
}
