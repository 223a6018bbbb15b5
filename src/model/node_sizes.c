#include "gpuacct/model/node_sizes.h"

#include "gpuacct/base/map.h"

struct census {
	struct capacity_snapshot snapshot;
	bool has_sized, has_unsized;
};

static bool is_of_a_node(const struct capacity_span *span)
{
	return span->kind == SPAN_PRESENT && span->node;
}

static struct census census_of(const struct capacity *capacity,
			       const struct capacity_snapshot *snapshot)
{
	struct census census = { .snapshot = *snapshot };

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];

		census.has_sized |= is_of_a_node(span) && span->cpus;
		census.has_unsized |= is_of_a_node(span) && !span->cpus;
	}
	return census;
}

bool node_sizes_are_lacking(const struct capacity *capacity, struct window window)
{
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		struct census census;

		if (snapshot->origin == CAPACITY_GIVEN || !windows_meet(snapshot->window, window))
			continue;
		census = census_of(capacity, snapshot);
		if (census.has_unsized && !census.has_sized)
			return true;
	}
	return false;
}

struct span_key {
	int64_t node, since;
};

/* A size is told by its node, and an outage also by where it begins from `since` on. Else 0. */
static struct span_key key_of(const struct capacity_span *span, int64_t since)
{
	if (span->kind == SPAN_PLANNED_DOWN && span->window.until > since)
		return (struct span_key){ span->node, GREATER(span->window.since, since) };
	return (struct span_key){ is_of_a_node(span) ? span->node : 0, INT64_MIN };
}

static void lend(struct capacity *capacity, const struct capacity_snapshot *from,
		 const struct capacity_snapshot *to)
{
	const int64_t since = window_overlap(from->window, to->window).since;
	MAP(const struct capacity_span *) told = { 0 };

	for (size_t i = 0; i < from->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[from->first_span + i];
		const struct span_key key = key_of(span, since);

		if (key.node && (span->cpus || span->is_asleep))
			*MAP_ADD(&told, BYTES_OF(key), NULL) = span;
	}
	for (size_t i = 0; i < to->span_count; i++) {
		struct capacity_span *span = &capacity->spans.items[to->first_span + i];
		const struct span_key key = key_of(span, since);
		const struct capacity_span **other = MAP_FIND(&told, BYTES_OF(key));

		if (!other || span->cpus)
			continue;
		span->cpus = (*other)->cpus;
		span->memory_mb = (*other)->memory_mb;
		span->shards = (*other)->shards;
		span->hides_shards = (*other)->hides_shards;
		span->is_asleep = (*other)->is_asleep;
	}
	MAP_RELEASE(&told);
}

static int by_capture(const void *left, const void *right)
{
	const struct capacity_snapshot *a = left, *b = right;

	return a->taken != b->taken ? COMPARE(a->taken, b->taken)
				    : COMPARE(a->seen_until, b->seen_until);
}

void node_sizes_share(struct capacity *capacity)
{
	VECTOR(struct census) all = { 0 };

	VECTOR_EACH(snapshot, &capacity->snapshots)
		*VECTOR_PUSH(&all) = census_of(capacity, snapshot);
	VECTOR_SORT(&all, by_capture);
	VECTOR_EACH(to, &all)
		for (size_t i = 0; to->has_unsized && i < all.count; i++) {
			const struct census *from = &all.items[i];

			if (from != to && from->has_sized &&
			    from->snapshot.cluster == to->snapshot.cluster &&
			    windows_meet(from->snapshot.window, to->snapshot.window))
				lend(capacity, &from->snapshot, &to->snapshot);
		}
	free(all.items);
}
