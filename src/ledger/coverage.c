/* Whether dumps of ours, taken together, hold all that a question asks about. */
#include "ledger/ledger.h"

struct coverage {
	struct ledger *ledger;
	struct filter asked; /* the names to try, for each facet that some source was narrowed by */
	const char *names[FACET_COUNT];
};

static bool covers_names(const struct coverage *coverage, const struct source *source)
{
	const char *cluster = coverage->names[FACET_CLUSTER];

	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		const char *name = coverage->names[facet];

		if (source->filter.names[facet].count == 0)
			continue;
		if (!name ||
		    !filter_takes_in(&source->filter, facet, name,
				     &coverage->ledger->data->accounts, cluster ? cluster : ""))
			return false;
	}
	return true;
}

/* Nobody knows what another's file was asked for. Its jobs show it, but for a few quiet days. */
static struct window window_covered(const struct source *source, const struct zone *zone)
{
	struct window window = source->window, months;

	if (source->kind == SOURCE_SLURM)
		return (struct window){ window.since, LESSER(window.until, source->captured) };
	if (source->kind == SOURCE_METER || window_length(window) == 0)
		return (struct window){ 0 };
	months.since = period_around(PERIOD_MONTH, window.since, zone).window.since;
	months.until = period_around(PERIOD_MONTH, window.until - 1, zone).window.until;
	return (struct window){ window.since - months.since < WEEK_S ? months.since : window.since,
				months.until - window.until < WEEK_S ? months.until
								     : window.until };
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct window *)a)->since, ((const struct window *)b)->since);
}

static void add_gap(const struct coverage *coverage, struct window gap)
{
	struct ledger *ledger = coverage->ledger;
	const struct zone *zone = ledger->question->zone;
	struct buffer *about = &ledger->scratch;

	if (window_length(gap) == 0)
		return;
	buffer_reset(about);
	buffer_printf(about, "from %s to %s", zone_format(zone, gap.since).text,
		      zone_format(zone, gap.until).text);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (coverage->asked.names[facet].count > 1)
			buffer_printf(about, ", for %s %s", facet_kinds[facet].name,
				      coverage->names[facet]);
	VECTOR_EACH(source, &ledger->data->sources) {
		if (!windows_meet(window_covered(source, zone), gap))
			continue;
		buffer_printf(about, "; %s has only ", source->name);
		filter_describe(&source->filter, UINT32_MAX, about);
		break;
	}
	warnings_add(&ledger->report->warnings, WARNING_COVERAGE_GAP, 1, "%s",
		     buffer_string(about));
}

static void find_gaps(const struct coverage *coverage)
{
	const struct question *question = coverage->ledger->question;
	struct window left = question_so_far(question);
	VECTOR(struct window) covered = { 0 };

	VECTOR_EACH(source, &coverage->ledger->data->sources) {
		struct window window = window_covered(source, question->zone);

		if (windows_meet(window, left) && covers_names(coverage, source))
			*VECTOR_PUSH(&covered) = window;
	}
	VECTOR_SORT(&covered, by_start);
	VECTOR_EACH(window, &covered) {
		add_gap(coverage, (struct window){ left.since, window->since });
		left.since = GREATER(left.since, window->until);
	}
	add_gap(coverage, left);
	free(covered.items);
}

/* Each combination of names may be covered by another dump, so try them all. */
static void try_names(struct coverage *coverage, enum facet facet)
{
	const struct intern *names;

	if (facet == FACET_COUNT) {
		find_gaps(coverage);
		return;
	}
	names = &coverage->asked.names[facet];
	for (uint32_t id = names->count > 0; id <= names->count; id++) {
		coverage->names[facet] = id ? intern_string(names, id) : NULL;
		try_names(coverage, facet + 1);
	}
}

void warn_of_gaps(struct ledger *ledger)
{
	const struct filter *filter = &ledger->question->filter;
	struct coverage coverage = { .ledger = ledger };
	bool has_dump = false;

	VECTOR_EACH(source, &ledger->data->sources) {
		if (source->kind == SOURCE_METER)
			continue;
		has_dump |= source->is_in_dump;
		for (enum facet facet = 0; facet < FACET_COUNT; facet++)
			if (source->filter.names[facet].count)
				intern_add_all(&coverage.asked.names[facet], &filter->names[facet]);
	}
	/* With no -M, the question is about the clusters that have dumps for the period. */
	for (size_t i = 0; ledger->sources[i] && filter->names[FACET_CLUSTER].count == 0; i++)
		if (ledger->sources[i]->kind != SOURCE_METER)
			intern_add_all(&coverage.asked.names[FACET_CLUSTER],
				       &ledger->sources[i]->filter.names[FACET_CLUSTER]);
	if (has_dump)
		try_names(&coverage, 0);
	filter_release(&coverage.asked);
}
