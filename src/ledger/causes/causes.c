#include "ledger/causes/causes.h"

#include "ledger/causes/jobs.h"
#include "ledger/causes/known.h"
#include "ledger/causes/lots.h"
#include "ledger/trend.h"

struct cause_counter {
	struct causes *causes;
	const struct tally *tally;
	cause_taker *take;
	void *context;

	struct question question; /* about all jobs of the clusters */
	struct intern texts;
	struct tally all;
	struct waits waits;
	struct gaps gaps;
	size_t parts;	    /* of the clusters that are done */
	int64_t nodeless_s; /* unused on GPUs that no node shows */
};

static void cause_counter_release(struct cause_counter *counter)
{
	waits_release(&counter->waits);
	tally_release(&counter->all);
	gaps_release(&counter->gaps);
	intern_release(&counter->texts);
}

static const char *node_of(const struct site *site, const struct lot *lot)
{
	return lot->span ? intern_string(site->names, lot->span->node) : NULL;
}

static void mark_scope(struct site *site, const struct tally *tally)
{
	const struct filter *filter = &tally->question->filter;
	const struct intern *nodes = conditions_values(tally->request.conditions, "node");

	VECTOR_EACH(lot, &site->lots) {
		lot->is_in_scope =
			lot->span
				? capacity_span_passes_partitions(site->names, lot->span, filter) &&
					  (!nodes || intern_has(nodes, node_of(site, lot)))
				: !nodes && !filter->names[FACET_PARTITION].count;
		lot->is_in_scope &=
			filter_passes(filter, FACET_GPU_TYPE, site->pools.items[lot->pool].type);
	}
}

static void hand_over(struct cause_counter *counter, const struct site *site, const char *cluster,
		      const struct cause_slot *slot)
{
	for (size_t i = 0; i < site->lots.count; i++) {
		const struct lot *lot = &site->lots.items[i];
		const struct pool *pool = &site->pools.items[lot->pool];

		if (!lot->is_in_scope)
			continue;
		for (enum cause cause = CAUSE_WANTED; cause < CAUSE_COUNT && !lot->span; cause++)
			counter->nodeless_s += GREATER(lot->seconds[cause], 0);
		counter->take(counter->context, slot,
			      &(struct cause_part){ { [FACET_CLUSTER] = cluster,
						      [FACET_PARTITION] = pool->partitions,
						      [FACET_GPU_TYPE] = pool->type,
						      [FACET_COUNT] = node_of(site, lot) },
						    counter->parts + i,
						    lot->seconds });
	}
}

/* Whether a window begins in a gap. It is cut to where that changes. */
static bool cut_by_gaps(const struct windows *gaps, struct window *window)
{
	VECTOR_EACH(gap, gaps) {
		const bool is_inside = window_has(*gap, window->since);

		if (gap->until <= window->since)
			continue;
		window->until = LESSER(window->until, is_inside ? gap->until : gap->since);
		return is_inside;
	}
	return false;
}

/* The chart's steps cut the time in every format, so that all round alike. */
static void count_slots(struct cause_counter *counter, struct timeline *timeline,
			const char *cluster)
{
	const struct question *question = counter->tally->question;
	const enum period_unit unit = trend_unit_for(question->period.window);
	struct window left = timeline->sweep.window, of_chart = { .until = left.since };
	struct cause_slot slot = { counter->tally->steps.items, .trend_step = SIZE_MAX };

	for (struct window window; window_length(left); left.since = window.until) {
		bool is_counted;

		slot.step += left.since >= slot.step->window.until;
		if (left.since >= of_chart.until) {
			of_chart = period_around(unit, left.since, question->zone).window;
			slot.trend_step++;
		}
		window = window_overlap(left, window_overlap(slot.step->window, of_chart));
		slot.is_in_any_gap = cut_by_gaps(&counter->gaps.of_any, &window);
		is_counted =
			!cut_by_gaps(gaps_of(&counter->gaps, *cluster ? cluster : NULL), &window) &&
			slot.step->is_counted;
		timeline_run(timeline, counter->causes->known, window.until);
		lots_close(timeline->site, window.until);
		bookings_close(timeline->site, is_counted ? &counter->causes->uses : NULL,
			       window.until);
		if (is_counted)
			hand_over(counter, timeline->site, cluster, &slot);
	}
}

static int count_cluster(struct cause_counter *counter, const struct resolved_capacity *capacity,
			 uint32_t number, struct error *err)
{
	const char *cluster = intern_string(capacity->names, number);
	const char *among_others = capacity->clusters.count > 1 ? cluster : NULL;
	const unsigned known = counter->causes->known;
	SCOPED(site) site = { 0 };
	SCOPED(timeline) timeline = { &site, .sweep.window = question_so_far(&counter->question) };

	site_make(&site, capacity, number, counter->tally->request.texts);
	mark_scope(&site, counter->tally);
	if (jobs_add(&timeline, &counter->all, among_others,
		     known & BIT(CAUSE_WANTED) ? &counter->waits : NULL, err) < 0 ||
	    ((known & BIT(CAUSE_RESERVED)) &&
	     bookings_add(&timeline, &counter->all, among_others, &counter->causes->uses, err) < 0))
		return -1;
	timeline_begin(&timeline);
	count_slots(counter, &timeline, cluster);
	counter->parts += site.lots.count;
	return 0;
}

static int select_all_jobs(struct cause_counter *counter, struct error *err)
{
	static const struct conditions none;
	const struct tally *tally = counter->tally;
	const struct tally_request request = { { { key_at(0) }, 1 },
					       &none,
					       tally->request.tables,
					       &counter->texts,
					       .nodes = tally->request.nodes };

	counter->question = *tally->question;
	counter->question.filter = filter_without(&tally->question->filter, ~BIT(FACET_CLUSTER));
	if (tally_make(&counter->all, tally->data, &counter->question, &request, err) < 0)
		return -1;
	if (counter->causes->known & BIT(CAUSE_WANTED))
		waits_begin(&counter->waits, &counter->all);
	return 0;
}

int causes_count(struct causes *causes, const struct tally *tally,
		 const struct available *available, cause_taker *take, void *context,
		 struct error *err)
{
	const struct resolved_capacity *capacity = &tally->request.nodes->resolved;
	SCOPED(cause_counter) counter = { causes, tally, take, .context = context };

	if (causes_check_capacity(tally, available, err) < 0)
		return -1;
	if (!available->resolved.is_known)
		return 0;
	causes_find_gaps(tally, available, &counter.gaps, &causes->doubts);
	causes->known = causes_known(tally, available, &causes->doubts);
	if (select_all_jobs(&counter, err) < 0)
		return -1;
	for (size_t i = 0; i < GREATER(capacity->clusters.count, 1); i++)
		if (count_cluster(&counter, capacity,
				  capacity->clusters.count ? capacity->clusters.items[i] : 0,
				  err) < 0)
			return -1;
	if (counter.nodeless_s)
		warnings_add(&causes->doubts, WARNING_CAUSES_PARTIAL, 1,
			     "%.2f unused GPU-hours were on nodes that are not known",
			     cell_hours(counter.nodeless_s).real);
	warnings_merge(&causes->doubts, &counter.all.doubts);
	return 0;
}

void causes_release(struct causes *causes)
{
	MAP_RELEASE(&causes->uses.all);
}
