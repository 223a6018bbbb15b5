#include "ledger/causes/causes.h"

#include "gpuacct/base/ordered_pool.h"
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

enum {
	MOST_STRETCHES = 8,
	STAGES = 2
};

struct stretch {
	struct site site;
	struct timeline timeline;
	int status;
	struct error err;
};

/*
 * A cluster's time is taken in stretches, each from nothing, so that one's jobs are placed while
 * the last is swept, and few are in memory.
 */
struct cluster_count {
	struct cause_counter *counter;
	const struct resolved_capacity *capacity;
	uint32_t number;
	const char *name, *among_others;
	struct stretch stretches[POOL_SLOTS(STAGES)];
	int64_t taken_until;

	/* Of the sweeping. */
	struct cause_slot slot;
	size_t lots;
	int status;
	struct error *err;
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

static struct window chart_step_at(const struct question *question, int64_t instant)
{
	return period_around(trend_unit_for(question->period.window), instant, question->zone)
		.window;
}

/* The chart's steps cut the time in every format, so that all round alike. */
static void count_slots(struct cause_counter *counter, struct timeline *timeline,
			const char *cluster, struct cause_slot *slot)
{
	struct window left = timeline->sweep.window, of_chart = { .until = left.since };

	for (struct window window; window_length(left); left.since = window.until) {
		bool is_counted;

		slot->step += left.since >= slot->step->window.until;
		if (left.since >= of_chart.until) {
			of_chart = chart_step_at(&counter->question, left.since);
			slot->trend_step++;
		}
		window = window_overlap(left, window_overlap(slot->step->window, of_chart));
		slot->is_in_any_gap = cut_by_gaps(&counter->gaps.of_any, &window);
		is_counted =
			!cut_by_gaps(gaps_of(&counter->gaps, *cluster ? cluster : NULL), &window) &&
			slot->step->is_counted;
		timeline_run(timeline, counter->causes->known, window.until);
		lots_close(timeline->site, window.until);
		bookings_close(timeline->site, is_counted ? &counter->causes->uses : NULL,
			       window.until);
		if (is_counted)
			hand_over(counter, timeline->site, cluster, slot);
	}
}

/* A stretch ends with a step of the chart, where the time is cut anyway. */
static bool take_stretch(void *context, size_t slot)
{
	struct cluster_count *count = context;
	struct cause_counter *counter = count->counter;
	const struct question *question = &counter->question;
	const struct window whole = question_so_far(question);
	struct stretch *stretch = &count->stretches[slot];
	struct window window = { count->taken_until, whole.until };
	const int64_t last = window.since + window_length(whole) / MOST_STRETCHES;

	if (!window_length(window))
		return false;
	if (last < whole.until)
		window.until = LESSER(whole.until, chart_step_at(question, last).until);
	count->taken_until = window.until;
	*stretch = (struct stretch){ .timeline = { &stretch->site, .sweep.window = window } };
	site_make(&stretch->site, count->capacity, count->number, counter->tally->request.texts);
	mark_scope(&stretch->site, counter->tally);
	stretch->status = jobs_add(
		&stretch->timeline, &counter->all, count->among_others,
		counter->causes->known & BIT(CAUSE_WANTED) ? &counter->waits : NULL, &stretch->err);
	return true;
}

static bool sweep_stretch(void *context, size_t slot)
{
	struct cluster_count *count = context;
	struct causes *causes = count->counter->causes;
	struct stretch *stretch = &count->stretches[slot];

	if (count->status == 0 && stretch->status < 0) {
		*count->err = stretch->err;
		count->status = -1;
	}
	if (count->status == 0 && (causes->known & BIT(CAUSE_RESERVED)))
		count->status = bookings_add(&stretch->timeline, &count->counter->all,
					     count->among_others, &causes->uses, count->err);
	if (count->status == 0) {
		timeline_begin(&stretch->timeline);
		count_slots(count->counter, &stretch->timeline, count->name, &count->slot);
	}
	count->lots = stretch->site.lots.count;
	timeline_release(&stretch->timeline);
	site_release(&stretch->site);
	return count->status == 0;
}

static int count_cluster(struct cause_counter *counter, const struct resolved_capacity *capacity,
			 uint32_t number, struct error *err)
{
	const char *name = intern_string(capacity->names, number);
	struct cluster_count count = { counter,
				       capacity,
				       number,
				       name,
				       capacity->clusters.count > 1 ? name : NULL,
				       .taken_until = question_so_far(&counter->question).since,
				       .slot = { counter->tally->steps.items,
						 .trend_step = SIZE_MAX },
				       .err = err };

	ordered_pool_run(&(struct ordered_pool){ &count, take_stretch, NULL, sweep_stretch },
			 LESSER(ordered_pool_threads(), STAGES));
	counter->parts += count.lots;
	return count.status;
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
