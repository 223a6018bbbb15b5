/*
 * Events reach slurmdbd as late as jobs do, so until a week settles the latest are the best. Nodes
 * are only ever shown as they are today, so of those the earliest word is.
 */
#include "query/archive/capture_capacity.h"

#include <inttypes.h>

#include "gpuacct/base/windows.h"
#include "query/archive/digest.h"
#include "query/store.h"

struct stored_node {
	const struct capacity_span *first;
	struct buffer types;
	int64_t gpus;
};

/* The nodes as a snapshot had them, and today's as far as it lacks them. */
static void recall_nodes(const struct asker *asker, const struct capacity *capacity,
			 const struct capacity_snapshot *snapshot, struct inventory *inventory)
{
	const struct inventory *today = &asker->facts.inventory;
	const struct intern *names = &capacity->names;
	const char *cluster = asker->fetch.cluster;
	struct intern *texts = &inventory->texts;
	MAP(struct stored_node) nodes = { 0 };

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];
		struct stored_node *node;

		if (span->kind != SPAN_PRESENT || !span->node)
			continue;
		node = MAP_ADD(&nodes, intern_span(names, span->node), NULL);
		node->first = node->first ? node->first : span;
		if (span->window.since != node->first->window.since)
			continue;
		node->gpus += span->gpus;
		if (span->type)
			buffer_printf(&node->types, "gres/gpu:%s=%" PRId64 ",",
				      intern_string(names, span->type), span->gpus);
	}
	VECTOR_EACH(node, &nodes) {
		struct node own = { .cluster = intern_add_string(texts, cluster), .count = 1 };

		buffer_printf(&node->types, "gres/gpu=%" PRId64 ",gres/shard=%" PRIu32, node->gpus,
			      node->first->shards);
		own.name = intern_add(texts, MAP_KEY(&nodes, node));
		own.gpus = intern_add(texts, buffer_span(&node->types));
		own.partitions = intern_add(texts, intern_span(names, node->first->partitions));
		own.cpus = node->first->cpus;
		own.memory_mb = node->first->memory_mb;
		inventory_add(inventory, own);
		buffer_release(&node->types);
	}
	VECTOR_EACH(node, &today->nodes)
		if (!MAP_FIND(&nodes, intern_span(&today->texts, node->name)))
			inventory_copy(inventory, today, node);
	MAP_RELEASE(&nodes);
}

/* The latest events, with the nodes that a snapshot had. */
static void rebuild(struct asker *asker, const struct capacity *capacity,
		    const struct capacity_snapshot *snapshot, struct capacity_snapshot frame,
		    struct capacity *rebuilt)
{
	SCOPED(inventory) inventory = { 0 };

	recall_nodes(asker, capacity, snapshot, &inventory);
	capacity_facts_add(&asker->facts, &inventory, frame, rebuilt);
}

/* From the first to the last moment at which the nodes do not add up to the cluster. */
static struct window time_unmatched(const struct capacity *capacity)
{
	struct window marked = { 0 };

	VECTOR_EACH(span, &capacity->spans)
		if (span->kind == SPAN_MISMATCH)
			marked = window_around(marked, span->window);
	return marked;
}

/* A capture that did not look for evidence stands, if it was taken a day after its week. */
static bool may_be_revised(const struct dataset *known, const struct capacity_snapshot *snapshot)
{
	const struct window week = week_around(snapshot->window.since);
	bool may = snapshot->origin == CAPACITY_EVENTS;

	VECTOR_EACH(source, &known->sources)
		may &= source->kind != SOURCE_SLURM || source->is_unsettled ||
		       !windows_meet(source->window, week) ||
		       source->captured < week.until + SETTLING_S;
	return may;
}

static int64_t seconds_guessed(const struct capacity *capacity,
			       const struct capacity_snapshot *snapshot, struct window window)
{
	int64_t guessed_s = snapshot->origin == CAPACITY_EVENTS ? 0 : INT32_MAX;

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];

		if (span->kind == SPAN_GUESS)
			guessed_s += window_length(window_overlap(span->window, window));
	}
	return guessed_s;
}

/* Events that have since been purged or lost tell nothing new. */
static bool tells_otherwise(const struct capacity *rebuilt, const struct capacity *capacity,
			    const struct capacity_snapshot *old)
{
	const struct window seen = { old->window.since,
				     LESSER(old->window.until, old->seen_until) };
	int64_t guessed_s = 0;
	uint64_t digest = 0;

	VECTOR_EACH(snapshot, &rebuilt->snapshots) {
		guessed_s += seconds_guessed(rebuilt, snapshot, seen);
		digest += digest_of_events(rebuilt, snapshot, seen);
	}
	return rebuilt->snapshots.count && guessed_s <= seconds_guessed(capacity, old, seen) &&
	       digest != digest_of_events(capacity, old, seen);
}

static void revise(struct asker *asker, struct window weeks, struct dataset *known)
{
	struct capacity *capacity = &known->capacity;
	SCOPED(capacity) revised = { 0 };
	size_t kept = 0;

	VECTOR_EACH(old, &capacity->snapshots) {
		SCOPED(capacity) rebuilt = { 0 };

		if (window_holds(weeks, old->window) && may_be_revised(known, old))
			rebuild(asker, capacity, old, *old, &rebuilt);
		if (tells_otherwise(&rebuilt, capacity, old))
			capacity_add_all(&revised, &rebuilt, ALL_TIME);
		else
			capacity->snapshots.items[kept++] = *old;
	}
	capacity->snapshots.count = kept;
	capacity_add_all(capacity, &revised, ALL_TIME);
}

/* The last word on the nodes from before an instant, or NULL. */
static const struct capacity_snapshot *last_with_nodes(const struct capacity *capacity,
						       int64_t instant)
{
	const struct capacity_snapshot *last = NULL;

	VECTOR_EACH(snapshot, &capacity->snapshots)
		if (snapshot->origin == CAPACITY_EVENTS && (snapshot->facets & BY_NODE) &&
		    snapshot->span_count && snapshot->seen_until < instant &&
		    (!last || snapshot->seen_until > last->seen_until))
			last = snapshot;
	return last;
}

/* Before the cluster last changed, earlier nodes may add up where today's do not. */
static void add_former_nodes(struct asker *asker, const struct capacity *past, struct window window,
			     struct capacity *fresh)
{
	const struct capacity_snapshot *last;
	SCOPED(capacity) former = { 0 };

	VECTOR_EACH(size, &asker->facts.history.sizes)
		if (size->window.until == INT64_MAX)
			window.until = LESSER(window.until, size->window.since);
	last = window_length(window) ? last_with_nodes(past, window.until) : NULL;
	if (last)
		rebuild(asker, past, last, asker_frame(asker, window), &former);
	if (window_length(time_unmatched(&former)) < window_length(window))
		capacity_add_all(fresh, &former, ALL_TIME);
}

void capture_capacity_add(struct asker *asker, struct window window, const struct capacity *earlier,
			  struct dataset *known)
{
	const struct window weeks = weeks_around(window);
	SCOPED(capacity) fresh = { 0 }, past = { 0 };
	struct window unmatched;

	revise(asker, weeks, known);
	capacity_facts_add(&asker->facts, &asker->facts.inventory, asker_frame(asker, weeks),
			   &fresh);
	unmatched = time_unmatched(&fresh);
	if (window_length(unmatched)) {
		capacity_add_all(&past, &known->capacity, ALL_TIME);
		if (earlier)
			capacity_add_all(&past, earlier, ALL_TIME);
		add_former_nodes(asker, &past, unmatched, &fresh);
	}
	capacity_add_all(&known->capacity, &fresh, ALL_TIME);
}
