#include "gpuacct/model/resolved_capacity.h"

/* How well a snapshot answers at some time, best first. */
enum standing {
	GIVEN_FOR_THIS_FILTER,
	GIVEN,
	RECORDED,
	FORESEEN,
	GUESSED,
	TOO_COARSE, /* it cannot be split as the question needs */
};

struct offer {
	const struct capacity_snapshot *snapshot;
	uint32_t cluster;
	struct window window;
	enum standing standing;
	int64_t gpus; /* breaks a tie, so that the order of the files does not */
};

struct resolver {
	const struct capacity *capacity;
	struct capacity_question question;
	bool uses_details, has_command_line;
	struct resolved_capacity *resolved;
	VECTOR(struct offer) offers;
};

static bool has_scope(const struct resolver *resolver, const struct capacity_snapshot *snapshot,
		      unsigned facets)
{
	struct buffer scope = { 0 };
	bool has;

	filter_describe(resolver->question.filter,
			snapshot->cluster ? facets & ~BIT(FACET_CLUSTER) : facets, &scope);
	has = span_equal(intern_span(&resolver->capacity->names, snapshot->scope),
			 buffer_span(&scope));
	buffer_release(&scope);
	return has;
}

/* A bare number answers only its own question; or, if that named no people, one that adds some. */
static bool can_answer(const struct resolver *resolver, const struct capacity_snapshot *snapshot)
{
	const struct filter *filter = resolver->question.filter;

	if (resolver->question.ignores_given
		    ? capacity_snapshot_is_given(snapshot)
		    : resolver->has_command_line && !snapshot->is_on_command_line)
		return false;
	if (snapshot->cluster &&
	    !filter_passes(filter, FACET_CLUSTER,
			   intern_string(&resolver->capacity->names, snapshot->cluster)))
		return false;
	if (resolver->question.nodes &&
	    !(snapshot->origin == CAPACITY_GIVEN ? snapshot->is_on_command_line
						 : snapshot->facets & BY_NODE))
		return false;
	if (snapshot->origin != CAPACITY_GIVEN)
		return !(filter_facets(filter) & SPLITTING_FACETS & ~snapshot->facets);
	return has_scope(resolver, snapshot, ~0U) || has_scope(resolver, snapshot, CAPACITY_FACETS);
}

static bool mark_applies(const struct resolver *resolver, const struct capacity_span *mark)
{
	const struct intern *names = &resolver->capacity->names;
	const struct filter *filter = resolver->question.filter;

	return (mark->kind != SPAN_MISMATCH || resolver->uses_details) &&
	       (!mark->type ||
		filter_passes(filter, FACET_GPU_TYPE, intern_string(names, mark->type))) &&
	       (!mark->partitions || capacity_span_passes_partitions(names, mark, filter));
}

static void add_offer(struct resolver *resolver, struct offer offer, struct window window,
		      enum standing standing)
{
	offer.window = window_overlap(offer.snapshot->window, window);
	offer.standing = standing;
	if (window_length(offer.window))
		*VECTOR_PUSH(&resolver->offers) = offer;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct window *)a)->since, ((const struct window *)b)->since);
}

/* A snapshot is offered whole at its lowest standing, and again wherever it is better. */
static void offer_snapshot(struct resolver *resolver, struct offer offer)
{
	const struct capacity_snapshot *snapshot = offer.snapshot;
	VECTOR(struct window) guesses = { 0 };
	struct window sure = ALL_TIME;

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span =
			&resolver->capacity->spans.items[snapshot->first_span + i];

		offer.gpus += span->gpus;
		if ((span->kind == SPAN_GUESS || span->kind == SPAN_MISMATCH) &&
		    mark_applies(resolver, span))
			*VECTOR_PUSH(&guesses) = span->window;
	}
	*VECTOR_PUSH(&guesses) = (struct window){ sure.until, sure.until };
	VECTOR_SORT(&guesses, by_start);

	if (capacity_snapshot_is_given(snapshot)) {
		add_offer(resolver, offer, ALL_TIME,
			  snapshot->scope && has_scope(resolver, snapshot, ~0U)
				  ? GIVEN_FOR_THIS_FILTER
				  : GIVEN);
	} else if (resolver->question.facets & ~BIT(FACET_CLUSTER) & ~snapshot->facets) {
		add_offer(resolver, offer, ALL_TIME, TOO_COARSE);
	} else {
		add_offer(resolver, offer, ALL_TIME, GUESSED);
		VECTOR_EACH(guess, &guesses) {
			sure.until = guess->since;
			add_offer(resolver, offer, sure, FORESEEN);
			sure.until = LESSER(sure.until, snapshot->seen_until);
			add_offer(resolver, offer, sure, RECORDED);
			sure.since = GREATER(sure.since, guess->until);
		}
	}
	free(guesses.items);
}

static int by_cluster_then_preference(const void *left, const void *right)
{
	const struct offer *a = left, *b = right;
	int first = COMPARE(a->snapshot->taken, b->snapshot->taken);

	if (a->cluster != b->cluster)
		return COMPARE(a->cluster, b->cluster);
	if (a->standing != b->standing)
		return COMPARE(a->standing, b->standing);
	if (a->standing == GUESSED && a->snapshot->origin != b->snapshot->origin)
		return COMPARE(a->snapshot->origin, b->snapshot->origin);
	if (first == 0 && a->standing > GIVEN)
		first = COMPARE(a->snapshot->seen_until, b->snapshot->seen_until);
	if (first)
		return a->standing <= GIVEN || a->standing == FORESEEN ? -first : first;
	if (a->snapshot->origin != b->snapshot->origin)
		return COMPARE(a->snapshot->origin, b->snapshot->origin);
	return COMPARE(b->gpus, a->gpus);
}

/* A snapshot with no cluster takes the one that the others name, and yields to several. */
static void find_offers(struct resolver *resolver)
{
	const struct capacity *capacity = resolver->capacity;
	bool several = false;
	uint32_t named = 0;

	VECTOR_EACH(snapshot, &capacity->snapshots)
		resolver->has_command_line |= snapshot->is_on_command_line;
	VECTOR_EACH(snapshot, &capacity->snapshots) {
		if (snapshot->cluster && can_answer(resolver, snapshot)) {
			several |= named && named != snapshot->cluster;
			named = snapshot->cluster;
		}
	}
	VECTOR_EACH(snapshot, &capacity->snapshots)
		if (can_answer(resolver, snapshot) && (snapshot->cluster || !several))
			offer_snapshot(
				resolver,
				(struct offer){ snapshot, .cluster = snapshot->cluster
									     ? snapshot->cluster
									     : named });
	VECTOR_SORT(&resolver->offers, by_cluster_then_preference);
}

/* Sets is_in_total too. */
static bool span_applies(const struct resolver *resolver, const struct capacity_snapshot *snapshot,
			 struct capacity_span *span)
{
	const struct intern *names = &resolver->capacity->names;
	const struct filter *filter = resolver->question.filter;
	bool is_detail = capacity_span_is_detail(span);
	const struct intern *nodes = resolver->question.nodes;
	bool is_narrowed = filter->names[FACET_PARTITION].count > 0 || nodes;

	if (capacity_span_is_mark(span))
		return mark_applies(resolver, span);
	span->is_in_total = snapshot->origin == CAPACITY_GIVEN || is_detail == is_narrowed;
	if (snapshot->origin == CAPACITY_GIVEN)
		return true;
	return (is_detail ? resolver->uses_details : !is_narrowed) &&
	       (!nodes || intern_find(nodes, intern_span(names, span->node))) &&
	       capacity_span_passes_partitions(names, span, filter) &&
	       filter_passes(filter, FACET_GPU_TYPE, intern_string(names, span->type));
}

/* Take a snapshot's spans for `stretch`. If it does not cover that, its nearest second serves. */
static void add_spans_of(struct resolver *resolver, const struct offer *from, struct window stretch)
{
	const struct capacity_snapshot *snapshot = from->snapshot;
	struct resolved_capacity *resolved = resolver->resolved;
	bool is_gap = !windows_meet(snapshot->window, stretch);
	struct window seen = stretch;

	if (is_gap) {
		seen.since = stretch.since < snapshot->window.since ? snapshot->window.since
								    : snapshot->window.until - 1;
		seen.until = seen.since + 1;
		*VECTOR_PUSH(&resolved->spans) =
			(struct capacity_span){ stretch, .kind = SPAN_GUESS,
						.cluster = from->cluster };
	}
	resolved->has_gaps |= is_gap;
	resolved->origin = GREATER(resolved->origin, snapshot->origin);
	resolved->facets &= snapshot->facets | (from->cluster ? BIT(FACET_CLUSTER) : 0);
	for (size_t i = 0; i < snapshot->span_count; i++) {
		struct capacity_span span =
			resolver->capacity->spans.items[snapshot->first_span + i];

		if (!windows_meet(span.window, seen) || (is_gap && span.kind != SPAN_PRESENT) ||
		    !span_applies(resolver, snapshot, &span))
			continue;
		span.window = is_gap ? stretch : window_overlap(span.window, stretch);
		span.cluster = from->cluster;
		*VECTOR_PUSH(&resolved->spans) = span;
	}
}

static int64_t distance(struct window a, struct window b)
{
	struct window overlap = window_overlap(a, b);

	return overlap.since < overlap.until ? 0 : overlap.since - overlap.until + 1;
}

/* The offers are one cluster's, best first. Cuts *stretch to as long as the choice holds. */
static const struct offer *choose(const struct offer *offers, size_t count, struct window *stretch)
{
	const struct offer *best = offers;

	for (const struct offer *offer = offers; offer < offers + count; offer++) {
		if (window_has(offer->window, stretch->since)) {
			stretch->until = LESSER(stretch->until, offer->window.until);
			return offer;
		}
		if (offer->window.since > stretch->since)
			stretch->until = LESSER(stretch->until, offer->window.since);
	}
	for (const struct offer *offer = offers; offer < offers + count; offer++)
		if (distance(offer->window, *stretch) < distance(best->window, *stretch))
			best = offer;
	return best;
}

static void resolve_cluster(struct resolver *resolver, const struct offer *offers, size_t count)
{
	for (struct window left = resolver->question.window, stretch; window_length(left);
	     left.since = stretch.until) {
		const struct offer *best;

		stretch = left;
		best = choose(offers, count, &stretch);
		/* One pass over a snapshot's spans serves for as long as it goes on winning. */
		for (struct window next = { stretch.until, left.until };
		     window_length(next) && window_holds(best->snapshot->window, stretch) &&
		     choose(offers, count, &next)->snapshot == best->snapshot &&
		     window_holds(best->snapshot->window, next);
		     next = (struct window){ stretch.until, left.until })
			stretch.until = next.until;
		add_spans_of(resolver, best, stretch);
	}
}

void capacity_resolve(const struct capacity *capacity, struct capacity_question question,
		      struct resolved_capacity *resolved)
{
	struct resolver resolver = { capacity, question, .resolved = resolved };

	resolver.uses_details = question.nodes ||
				(question.facets | filter_facets(question.filter)) & DETAIL_FACETS;
	*resolved = (struct resolved_capacity){ .names = &capacity->names,
						.facets = CAPACITY_FACETS | BY_NODE };
	find_offers(&resolver);
	resolved->is_known = resolver.offers.count > 0;
	for (size_t first = 0, next = 1; first < resolver.offers.count; first = next++) {
		const struct offer *offers = resolver.offers.items;

		while (next < resolver.offers.count &&
		       offers[next].cluster == offers[first].cluster)
			next++;
		if (offers[first].cluster)
			*VECTOR_PUSH(&resolved->clusters) = offers[first].cluster;
		resolve_cluster(&resolver, &offers[first], next - first);
	}
	free(resolver.offers.items);
}

int64_t resolved_capacity_seconds(const struct resolved_capacity *resolved, enum span_kind kind,
				  struct window window)
{
	int64_t gpu_seconds = 0;

	VECTOR_EACH(span, &resolved->spans)
		if (span->is_in_total && span->kind == kind)
			gpu_seconds +=
				window_length(window_overlap(span->window, window)) * span->gpus;
	return gpu_seconds;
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
