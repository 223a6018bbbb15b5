#include "gpuacct/model/capacity.h"

#include "gpuacct/base/choice.h"

CHOICE_LIST(capacity_origin_at, "given", "table", "sinfo-file", "events", "sinfo")

void capacity_add_snapshot(struct capacity *capacity, struct capacity_snapshot snapshot)
{
	snapshot.first_span = capacity->spans.count;
	snapshot.span_count = 0;
	*VECTOR_PUSH(&capacity->snapshots) = snapshot;
}

void capacity_add_span(struct capacity *capacity, struct capacity_span span)
{
	struct capacity_snapshot *snapshot =
		&capacity->snapshots.items[capacity->snapshots.count - 1];

	span.window = window_overlap(span.window, snapshot->window);
	span.cluster = snapshot->cluster;
	if (window_length(span.window) == 0)
		return;
	*VECTOR_PUSH(&capacity->spans) = span;
	snapshot->span_count++;
}

void capacity_add_all(struct capacity *capacity, const struct capacity *from, struct window window)
{
	struct intern *names = &capacity->names;

	VECTOR_EACH(original, &from->snapshots) {
		struct capacity_snapshot snapshot = *original;

		snapshot.window = window_overlap(snapshot.window, window);
		if (window_length(snapshot.window) == 0)
			continue;
		snapshot.cluster = intern_add(names, intern_span(&from->names, snapshot.cluster));
		snapshot.scope = intern_add(names, intern_span(&from->names, snapshot.scope));
		capacity_add_snapshot(capacity, snapshot);
		for (size_t i = 0; i < original->span_count; i++) {
			struct capacity_span span = from->spans.items[original->first_span + i];

			span.type = intern_add(names, intern_span(&from->names, span.type));
			span.partitions =
				intern_add(names, intern_span(&from->names, span.partitions));
			capacity_add_span(capacity, span);
		}
	}
}

static uint32_t add_scope(struct capacity *capacity, const struct filter *filter, unsigned facets)
{
	struct buffer words = { 0 };
	uint32_t scope;

	filter_describe(filter, facets, &words);
	scope = intern_add(&capacity->names, buffer_span(&words));
	buffer_release(&words);
	return scope;
}

void capacity_add_number(struct capacity *capacity, int64_t gpus, const struct filter *filter,
			 struct window window, int64_t now)
{
	capacity_add_snapshot(
		capacity,
		(struct capacity_snapshot){ .origin = CAPACITY_GIVEN,
					    .scope = add_scope(capacity, filter, CAPACITY_FACETS),
					    .window = window,
					    .taken = now });
	capacity_add_span(capacity, (struct capacity_span){ .window = window, .gpus = gpus });
}

void capacity_name_cluster(struct capacity *capacity, struct span cluster,
			   const struct filter *filter)
{
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		if (snapshot->cluster)
			continue;
		snapshot->cluster = intern_add(&capacity->names, cluster);
		if (snapshot->origin == CAPACITY_GIVEN)
			snapshot->scope = add_scope(capacity, filter, SPLITTING_FACETS);
	}
}

void capacity_release(struct capacity *capacity)
{
	intern_release(&capacity->names);
	free(capacity->snapshots.items);
	free(capacity->spans.items);
	*capacity = (struct capacity){ 0 };
}

bool capacity_span_is_in_partition(const struct intern *names, const struct capacity_span *span,
				   const char *partition)
{
	struct span rest = intern_span(names, span->partitions), name;

	while (span_split(&rest, ',', &name))
		if (name.len && span_is_any_case(name, partition))
			return true;
	return false;
}

bool capacity_span_passes_partitions(const struct intern *names, const struct capacity_span *span,
				     const struct filter *filter)
{
	const struct intern *asked = &filter->names[FACET_PARTITION];

	for (uint32_t id = 1; id <= asked->count; id++)
		if (capacity_span_is_in_partition(names, span, intern_string(asked, id)))
			return true;
	return asked->count == 0 && span->partitions == 0;
}
