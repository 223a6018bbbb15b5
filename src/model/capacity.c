#include "gpuacct/model/capacity.h"

#include "gpuacct/base/choice.h"

CHOICE_LIST(capacity_origin_at, "given", "table", "sinfo-file", "events", "sinfo")

const char *capacity_split_at(size_t index)
{
	return index == FACET_COUNT ? "node" : facet_name_at(index);
}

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

static void copy_snapshot(struct capacity *capacity, const struct capacity *from,
			  const struct capacity_snapshot *original, struct window window)
{
	struct capacity_snapshot snapshot = *original;
	struct intern *names = &capacity->names;

	snapshot.window = window_overlap(snapshot.window, window);
	if (window_length(snapshot.window) == 0)
		return;
	snapshot.cluster = intern_add(names, intern_span(&from->names, snapshot.cluster));
	snapshot.scope = intern_add(names, intern_span(&from->names, snapshot.scope));
	capacity_add_snapshot(capacity, snapshot);
	for (size_t i = 0; i < original->span_count; i++) {
		struct capacity_span span = from->spans.items[original->first_span + i];
		uint32_t *texts[] = { &span.type, &span.node, &span.partitions, &span.reason };

		if (!windows_meet(span.window, window))
			continue;
		for (size_t j = 0; j < ARRAY_LEN(texts); j++)
			*texts[j] = intern_add(names, intern_span(&from->names, *texts[j]));
		capacity_add_span(capacity, span);
	}
}

void capacity_add_all(struct capacity *capacity, const struct capacity *from, struct window window)
{
	VECTOR_EACH(snapshot, &from->snapshots)
		copy_snapshot(capacity, from, snapshot, window);
	if (!capacity->failure.text[0])
		capacity->failure = from->failure;
}

static bool has_guesses(const struct capacity *capacity, const struct capacity_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->span_count; i++) {
		enum span_kind kind = capacity->spans.items[snapshot->first_span + i].kind;

		if (kind == SPAN_GUESS || kind == SPAN_MISMATCH)
			return true;
	}
	return false;
}

static bool is_same_span(const struct capacity_span *a, const struct capacity_span *b)
{
	return a->window.since == b->window.since && a->window.until == b->window.until &&
	       a->gpus == b->gpus && a->kind == b->kind && a->type == b->type &&
	       a->node == b->node && a->partitions == b->partitions && a->reason == b->reason &&
	       a->cpus == b->cpus && a->memory_mb == b->memory_mb && a->shards == b->shards &&
	       a->hides_shards == b->hides_shards && a->is_asleep == b->is_asleep;
}

static bool says_the_same(const struct capacity *capacity, const struct capacity_snapshot *a,
			  const struct capacity_snapshot *b)
{
	bool is_same =
		a->origin == b->origin && a->facets == b->facets &&
		a->span_count == b->span_count && a->window.since == b->window.since &&
		a->window.until == b->window.until &&
		LESSER(a->seen_until, a->window.until) == LESSER(b->seen_until, b->window.until);

	for (size_t i = 0; is_same && i < a->span_count; i++)
		is_same = is_same_span(&capacity->spans.items[a->first_span + i],
				       &capacity->spans.items[b->first_span + i]);
	return is_same;
}

/* The part of a snapshot that is left once those that were added before it have had their say. */
static struct window part_left(const struct capacity *kept, const struct capacity_snapshot *last,
			       const bool *is_certain)
{
	struct window left = last->window;

	for (const struct capacity_snapshot *other = kept->snapshots.items; other < last; other++) {
		if (other->cluster != last->cluster || other->scope != last->scope ||
		    capacity_snapshot_is_given(other) != capacity_snapshot_is_given(last))
			continue;
		if (says_the_same(kept, other, last))
			return (struct window){ 0 };
		if (is_certain[other - kept->snapshots.items] && !(last->facets & ~other->facets) &&
		    window_has(other->window, left.since))
			left.since =
				GREATER(left.since, LESSER(other->window.until, other->seen_until));
	}
	return left;
}

/* Of those that were given the latest stands, and of the others the first. */
static int by_preference(const void *left, const void *right)
{
	const struct capacity_snapshot *a = left, *b = right;
	bool is_given = capacity_snapshot_is_given(a);

	if (is_given != capacity_snapshot_is_given(b))
		return is_given ? -1 : 1;
	if (a->taken != b->taken)
		return is_given ? COMPARE(b->taken, a->taken) : COMPARE(a->taken, b->taken);
	return a->seen_until != b->seen_until ? COMPARE(a->seen_until, b->seen_until)
					      : COMPARE(a->first_span, b->first_span);
}

/* What a snapshot foresaw is not needed once a later one reaches as far. */
static struct window part_needed(const struct capacity *capacity,
				 const struct capacity_snapshot *snapshot)
{
	struct window foreseen = { GREATER(snapshot->seen_until, snapshot->window.since),
				   snapshot->window.until };

	for (size_t i = 0; i < capacity->snapshots.count && window_length(foreseen); i++) {
		const struct capacity_snapshot *other = &capacity->snapshots.items[i];

		if (other->cluster == snapshot->cluster && other->origin == snapshot->origin &&
		    other->seen_until > snapshot->seen_until &&
		    !(snapshot->facets & ~other->facets) && window_holds(other->window, foreseen))
			return (struct window){ snapshot->window.since, foreseen.since };
	}
	return snapshot->window;
}

void capacity_add_distinct(struct capacity *capacity, const struct capacity *from)
{
	const size_t count = from->snapshots.count;
	OWNED struct capacity_snapshot *sorted = memory_zeroed(count, sizeof(*sorted));
	OWNED bool *is_certain = memory_zeroed(count, sizeof(*is_certain));

	for (size_t i = 0; i < count; i++)
		sorted[i] = from->snapshots.items[i];
	memory_sort(sorted, count, sizeof(*sorted), by_preference);
	for (const struct capacity_snapshot *snapshot = sorted; snapshot < sorted + count;
	     snapshot++) {
		const size_t place = capacity->snapshots.count;
		struct window left = part_needed(from, snapshot);

		/* A copy puts its names in terms that can be compared, before it is cut and after.
		 */
		copy_snapshot(capacity, from, snapshot, left);
		for (int round = 0; round < 2 && capacity->snapshots.count > place; round++) {
			left = part_left(capacity, &capacity->snapshots.items[place], is_certain);
			capacity->spans.count = capacity->snapshots.items[place].first_span;
			capacity->snapshots.count = place;
			copy_snapshot(capacity, from, snapshot, left);
		}
		is_certain[place] =
			!capacity_snapshot_is_given(snapshot) && !has_guesses(from, snapshot);
	}
}

uint32_t capacity_add_scope(struct capacity *capacity, const struct filter *filter, unsigned facets)
{
	SCOPED(buffer) words = { 0 };

	filter_describe(filter, facets, &words);
	return intern_add(&capacity->names, buffer_span(&words));
}

void capacity_add_number(struct capacity *capacity, int64_t gpus, const struct filter *filter,
			 struct capacity_snapshot frame)
{
	frame.scope = capacity_add_scope(capacity, filter, ~0U);
	capacity_add_snapshot(capacity, frame);
	capacity_add_span(capacity, (struct capacity_span){ .window = frame.window, .gpus = gpus });
}

void capacity_add_nothing(struct capacity *capacity, const char *cluster,
			  struct capacity_snapshot frame)
{
	frame.origin = CAPACITY_EVENTS;
	frame.cluster = intern_add_string(&capacity->names, cluster);
	frame.facets = SPLITTING_FACETS | BY_NODE;
	if (window_length(frame.window))
		capacity_add_snapshot(capacity, frame);
}

void capacity_name_cluster(struct capacity *capacity, struct span cluster,
			   const struct filter *filter)
{
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		if (snapshot->cluster || !snapshot->is_on_command_line)
			continue;
		snapshot->cluster = intern_add(&capacity->names, cluster);
		if (snapshot->origin == CAPACITY_GIVEN)
			snapshot->scope = capacity_add_scope(capacity, filter, ~BIT(FACET_CLUSTER));
	}
}

void capacity_release(struct capacity *capacity)
{
	intern_release(&capacity->names);
	free(capacity->snapshots.items);
	free(capacity->spans.items);
	*capacity = (struct capacity){ 0 };
}

static bool is_in_partition(const struct intern *names, const struct capacity_span *span,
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
		if (is_in_partition(names, span, intern_string(asked, id)))
			return true;
	return asked->count == 0;
}
