/* From snapshots that may overlap or leave gaps, to one answer for each moment. */
#include "gpuacct/model/capacity.h"

struct candidate {
	const struct capacity_snapshot *snapshot;
	uint32_t cluster;
	int64_t gpus; /* breaks a tie, so that the order of the files does not */
};

struct resolver {
	const struct capacity *capacity;
	const struct filter *filter;
	struct resolved_capacity *resolved;
	VECTOR(struct candidate) candidates;
};

/* A bare number answers only the question that it was given for. */
static bool can_answer(const struct resolver *resolver, const struct capacity_snapshot *snapshot)
{
	const struct intern *names = &resolver->capacity->names;
	const struct filter *filter = resolver->filter;
	struct buffer scope = { 0 };
	bool is_in_scope;

	if (snapshot->cluster &&
	    !filter_passes(filter, FACET_CLUSTER, intern_string(names, snapshot->cluster)))
		return false;
	if (snapshot->origin != CAPACITY_GIVEN)
		return !(filter_facets(filter) & SPLITTING_FACETS & ~snapshot->facets);
	filter_describe(filter, snapshot->cluster ? SPLITTING_FACETS : CAPACITY_FACETS, &scope);
	is_in_scope = span_equal(intern_span(names, snapshot->scope), buffer_span(&scope));
	buffer_release(&scope);
	return is_in_scope;
}

static int by_cluster_then_preference(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->cluster != b->cluster)
		return COMPARE(a->cluster, b->cluster);
	if (a->snapshot->taken != b->snapshot->taken)
		return COMPARE(b->snapshot->taken, a->snapshot->taken);
	if (a->snapshot->origin != b->snapshot->origin)
		return COMPARE(a->snapshot->origin, b->snapshot->origin);
	return COMPARE(b->gpus, a->gpus);
}

/* A snapshot with no cluster takes the one that the others name, and yields to several. */
static void find_candidates(struct resolver *resolver)
{
	const struct capacity *capacity = resolver->capacity;
	bool several = false;
	uint32_t named = 0;

	VECTOR_EACH(snapshot, &capacity->snapshots) {
		if (snapshot->cluster && can_answer(resolver, snapshot)) {
			several |= named && named != snapshot->cluster;
			named = snapshot->cluster;
		}
	}
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		struct candidate candidate = { snapshot,
					       snapshot->cluster ? snapshot->cluster : named, 0 };

		if (!can_answer(resolver, snapshot) || (several && !snapshot->cluster))
			continue;
		for (size_t i = 0; i < snapshot->span_count; i++)
			candidate.gpus += capacity->spans.items[snapshot->first_span + i].gpus;
		*VECTOR_PUSH(&resolver->candidates) = candidate;
	}
	VECTOR_SORT(&resolver->candidates, by_cluster_then_preference);
}

/* Take a snapshot's spans for `stretch`. If it does not cover that, its nearest second serves. */
static void add_spans_of(struct resolver *resolver, const struct candidate *from,
			 struct window stretch)
{
	const struct capacity_snapshot *snapshot = from->snapshot;
	const struct filter *filter = resolver->filter;
	struct resolved_capacity *resolved = resolver->resolved;
	bool is_number = snapshot->origin == CAPACITY_GIVEN;
	bool is_guess = !windows_meet(snapshot->window, stretch);
	struct window seen = stretch;

	if (is_guess) {
		seen.since = stretch.since < snapshot->window.since ? snapshot->window.since
								    : snapshot->window.until - 1;
		seen.until = seen.since + 1;
	}
	resolved->has_gaps |= is_guess;
	resolved->origin = GREATER(resolved->origin, snapshot->origin);
	resolved->facets &= snapshot->facets | (from->cluster ? BIT(FACET_CLUSTER) : 0);

	for (size_t i = 0; i < snapshot->span_count; i++) {
		struct capacity_span span =
			resolver->capacity->spans.items[snapshot->first_span + i];

		if (!windows_meet(span.window, seen) || (is_guess && span.is_down))
			continue;
		span.is_in_total = is_number ||
				   capacity_span_passes_partitions(resolved->names, &span, filter);
		if (!span.is_in_total && filter->names[FACET_PARTITION].count)
			continue;
		if (!is_number && !filter_passes(filter, FACET_GPU_TYPE,
						 intern_string(resolved->names, span.type)))
			continue;
		span.window = is_guess ? stretch : window_overlap(span.window, stretch);
		span.is_guess |= is_guess;
		span.cluster = from->cluster;
		*VECTOR_PUSH(&resolved->spans) = span;
	}
}

static int64_t distance(struct window a, struct window b)
{
	struct window overlap = window_overlap(a, b);

	return overlap.since < overlap.until ? 0 : overlap.since - overlap.until + 1;
}

/* The candidates are one cluster's, best first. */
static void resolve_cluster(struct resolver *resolver, const struct candidate *candidates,
			    size_t count, struct window window)
{
	while (window_length(window)) {
		const struct candidate *best = &candidates[0];
		struct window stretch = window;

		for (size_t i = 0; i < count; i++) {
			struct window own = candidates[i].snapshot->window;
			int64_t edge = own.since > window.since ? own.since : own.until;

			if (edge > window.since)
				stretch.until = LESSER(stretch.until, edge);
		}
		for (size_t i = 1; i < count; i++)
			if (distance(candidates[i].snapshot->window, stretch) <
			    distance(best->snapshot->window, stretch))
				best = &candidates[i];
		add_spans_of(resolver, best, stretch);
		window.since = stretch.until;
	}
}

void capacity_resolve(const struct capacity *capacity, const struct filter *filter,
		      struct window window, struct resolved_capacity *resolved)
{
	struct resolver resolver = { .capacity = capacity, .filter = filter, .resolved = resolved };

	*resolved =
		(struct resolved_capacity){ .names = &capacity->names, .facets = CAPACITY_FACETS };
	find_candidates(&resolver);
	resolved->is_known = resolver.candidates.count > 0;
	for (size_t first = 0, next = 1; first < resolver.candidates.count; first = next++) {
		const struct candidate *candidates = resolver.candidates.items;

		while (next < resolver.candidates.count &&
		       candidates[next].cluster == candidates[first].cluster)
			next++;
		if (candidates[first].cluster)
			*VECTOR_PUSH(&resolved->clusters) = candidates[first].cluster;
		resolve_cluster(&resolver, &candidates[first], next - first, window);
	}
	free(resolver.candidates.items);
}

static bool covers(const struct resolved_capacity *resolved, const char *cluster)
{
	VECTOR_EACH(covered, &resolved->clusters)
		if (span_is_any_case(intern_span(resolved->names, *covered), cluster))
			return true;
	return !(resolved->facets & BIT(FACET_CLUSTER));
}

const char *resolved_capacity_missing_cluster(const struct resolved_capacity *resolved,
					      const struct filter *filter,
					      const struct intern *clusters)
{
	for (uint32_t id = 1; id <= clusters->count; id++) {
		const char *cluster = intern_string(clusters, id);

		if (filter_passes(filter, FACET_CLUSTER, cluster) && !covers(resolved, cluster))
			return cluster;
	}
	return NULL;
}

void resolved_capacity_release(struct resolved_capacity *resolved)
{
	free(resolved->spans.items);
	free(resolved->clusters.items);
	*resolved = (struct resolved_capacity){ 0 };
}
