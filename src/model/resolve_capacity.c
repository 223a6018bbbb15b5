/* From surveys that may overlap or leave gaps, to one answer for each moment. */
#include "gpuacct/model/capacity.h"

struct candidate {
	const struct survey *survey;
	uint32_t cluster;
	int64_t gpus; /* breaks a tie, so that the order of the files does not */
};

struct settling {
	const struct capacity *capacity;
	const struct filter *filter;
	struct supply *supply;
	VECTOR(struct candidate) candidates;
};

/* A bare number answers only the question that it was given for. */
static bool can_answer(const struct settling *settling, const struct survey *survey)
{
	const struct intern *names = &settling->capacity->names;
	const struct filter *filter = settling->filter;
	struct buffer scope = { 0 };
	bool is_in_scope;

	if (survey->cluster &&
	    !filter_passes(filter, FACET_CLUSTER, intern_string(names, survey->cluster)))
		return false;
	if (survey->origin != CAPACITY_GIVEN)
		return !(filter_facets(filter) & SPLITTING_FACETS & ~survey->facets);
	filter_describe(filter, survey->cluster ? SPLITTING_FACETS : CAPACITY_FACETS, &scope);
	is_in_scope = span_equal(intern_span(names, survey->scope), buffer_span(&scope));
	buffer_release(&scope);
	return is_in_scope;
}

static int by_cluster_then_preference(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->cluster != b->cluster)
		return COMPARE(a->cluster, b->cluster);
	if (a->survey->taken != b->survey->taken)
		return COMPARE(b->survey->taken, a->survey->taken);
	if (a->survey->origin != b->survey->origin)
		return COMPARE(a->survey->origin, b->survey->origin);
	return COMPARE(b->gpus, a->gpus);
}

/* A survey with no cluster takes the one that the others name, and yields to several. */
static void find_candidates(struct settling *settling)
{
	const struct capacity *capacity = settling->capacity;
	bool several = false;
	uint32_t named = 0;

	VECTOR_EACH(survey, &capacity->surveys) {
		if (survey->cluster && can_answer(settling, survey)) {
			several |= named && named != survey->cluster;
			named = survey->cluster;
		}
	}
	VECTOR_EACH(survey, &capacity->surveys) {
		struct candidate candidate = { survey, survey->cluster ? survey->cluster : named,
					       0 };

		if (!can_answer(settling, survey) || (several && !survey->cluster))
			continue;
		for (size_t i = 0; i < survey->stock_count; i++)
			candidate.gpus += capacity->stocks.items[survey->first_stock + i].gpus;
		*VECTOR_PUSH(&settling->candidates) = candidate;
	}
	VECTOR_SORT(&settling->candidates, by_cluster_then_preference);
}

/* Take a survey's stocks for `stretch`. If it does not cover that, its nearest second serves. */
static void take(struct settling *settling, const struct candidate *from, struct window stretch)
{
	const struct survey *survey = from->survey;
	const struct filter *filter = settling->filter;
	struct supply *supply = settling->supply;
	bool is_number = survey->origin == CAPACITY_GIVEN;
	bool is_guess = !windows_meet(survey->window, stretch);
	struct window seen = stretch;

	if (is_guess) {
		seen.since = stretch.since < survey->window.since ? survey->window.since
								  : survey->window.until - 1;
		seen.until = seen.since + 1;
	}
	supply->has_gaps |= is_guess;
	supply->origin = GREATER(supply->origin, survey->origin);
	supply->facets &= survey->facets | (from->cluster ? BIT(FACET_CLUSTER) : 0);

	for (size_t i = 0; i < survey->stock_count; i++) {
		struct stock stock = settling->capacity->stocks.items[survey->first_stock + i];

		if (!windows_meet(stock.window, seen) || (is_guess && stock.is_down))
			continue;
		stock.is_in_total =
			is_number || stock_passes_partitions(supply->names, &stock, filter);
		if (!stock.is_in_total && filter->names[FACET_PARTITION].count)
			continue;
		if (!is_number && !filter_passes(filter, FACET_GPU_TYPE,
						 intern_string(supply->names, stock.type)))
			continue;
		stock.window = is_guess ? stretch : window_overlap(stock.window, stretch);
		stock.is_guess |= is_guess;
		stock.cluster = from->cluster;
		*VECTOR_PUSH(&supply->stocks) = stock;
	}
}

static int64_t distance(struct window a, struct window b)
{
	struct window overlap = window_overlap(a, b);

	return overlap.since < overlap.until ? 0 : overlap.since - overlap.until + 1;
}

/* The candidates are one cluster's, best first. */
static void settle_cluster(struct settling *settling, const struct candidate *candidates,
			   size_t count, struct window window)
{
	while (window_length(window)) {
		const struct candidate *best = &candidates[0];
		struct window stretch = window;

		for (size_t i = 0; i < count; i++) {
			struct window own = candidates[i].survey->window;
			int64_t edge = own.since > window.since ? own.since : own.until;

			if (edge > window.since)
				stretch.until = LESSER(stretch.until, edge);
		}
		for (size_t i = 1; i < count; i++)
			if (distance(candidates[i].survey->window, stretch) <
			    distance(best->survey->window, stretch))
				best = &candidates[i];
		take(settling, best, stretch);
		window.since = stretch.until;
	}
}

void capacity_settle(const struct capacity *capacity, const struct filter *filter,
		     struct window window, struct supply *supply)
{
	struct settling settling = { .capacity = capacity, .filter = filter, .supply = supply };

	*supply = (struct supply){ .names = &capacity->names, .facets = CAPACITY_FACETS };
	find_candidates(&settling);
	supply->is_known = settling.candidates.count > 0;
	for (size_t first = 0, next = 1; first < settling.candidates.count; first = next++) {
		const struct candidate *candidates = settling.candidates.items;

		while (next < settling.candidates.count &&
		       candidates[next].cluster == candidates[first].cluster)
			next++;
		if (candidates[first].cluster)
			*VECTOR_PUSH(&supply->clusters) = candidates[first].cluster;
		settle_cluster(&settling, &candidates[first], next - first, window);
	}
	free(settling.candidates.items);
}

static bool covers(const struct supply *supply, const char *cluster)
{
	VECTOR_EACH(covered, &supply->clusters)
		if (span_is_any_case(intern_span(supply->names, *covered), cluster))
			return true;
	return !(supply->facets & BIT(FACET_CLUSTER));
}

const char *supply_missing_cluster(const struct supply *supply, const struct filter *filter,
				   const struct intern *clusters)
{
	for (uint32_t id = 1; id <= clusters->count; id++) {
		const char *cluster = intern_string(clusters, id);

		if (filter_passes(filter, FACET_CLUSTER, cluster) && !covers(supply, cluster))
			return cluster;
	}
	return NULL;
}

void supply_release(struct supply *supply)
{
	free(supply->stocks.items);
	free(supply->clusters.items);
	*supply = (struct supply){ 0 };
}
