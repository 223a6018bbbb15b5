/*
 * Whether the sources, taken together, hold all that a question asks about. Where the only one is
 * short of jobs that were purged or hidden, that is the warning; where there is none, it is a gap.
 */
#include "gpuacct/model/left_out.h"
#include "ledger/warnings/warnings.h"

struct coverage {
	const struct dataset *data;
	const struct question *question;
	struct warnings *warnings;
	struct gaps *gaps;
	struct filter asked; /* the names to try, for each facet that some source was narrowed by */
	const char *names[FACET_COUNT];
	bool has_query, must_be_whole;
	bool states_its_time; /* ours do; somebody's file is taken to cover the period */
};

/* Whether a source lacks an account that was below the one in hand, and had moved when it was
 * taken. */
static bool lacks_an_account(const struct coverage *coverage, const struct source *source)
{
	const struct window window =
		window_overlap(source->window, coverage->question->period.window);
	SCOPED(filter) asked = { 0 };
	SCOPED(intern) lacking = { 0 };

	if (source->filter.names[FACET_ACCOUNT].count == 0 || window_length(window) == 0)
		return false;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (coverage->names[facet])
			filter_add(&asked, facet, span_of(coverage->names[facet]));
	left_out_list(source, &coverage->data->accounts, &asked, window, &lacking);
	return lacking.count > 0;
}

static bool covers_names(const struct coverage *coverage, const struct source *source)
{
	const char *cluster = coverage->names[FACET_CLUSTER];
	struct account_place place = { &coverage->data->accounts, cluster ? cluster : "",
				       GREATER(source->window.since,
					       coverage->question->period.window.since) };

	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		const char *name = coverage->names[facet];

		if (source->filter.names[facet].count &&
		    (!name || !filter_takes_in(&source->filter, facet, name, place)))
			return false;
	}
	return source->kind != SOURCE_METER && !lacks_an_account(coverage, source);
}

/* Nobody knows what another's file was asked for. Its jobs show it, but for a few quiet days. */
static struct window window_covered(const struct source *source, const struct zone *zone)
{
	struct window window = source->covered, months;

	if (source->kind == SOURCE_SLURM || source->is_stated)
		return source->is_in_dump ? source_seen(source) : source->window;
	if (window_length(window) == 0)
		return (struct window){ 0 };
	months.since = period_around(PERIOD_MONTH, window.since, zone).window.since;
	months.until = period_around(PERIOD_MONTH, window.until - 1, zone).window.until;
	return (struct window){ window.since - months.since < WEEK_S ? months.since : window.since,
				months.until - window.until < WEEK_S ? months.until
								     : window.until };
}

static void add_gap(const struct coverage *coverage, struct window gap)
{
	const struct zone *zone = coverage->question->zone;
	SCOPED(buffer) about = { 0 };

	buffer_printf(&about, "from %s to %s", zone_format(zone, gap.since).text,
		      zone_format(zone, gap.until).text);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (coverage->asked.names[facet].count > 1)
			buffer_printf(&about, ", for %s %s", facet_kinds[facet].name,
				      coverage->names[facet]);
	VECTOR_EACH(source, &coverage->data->sources) {
		if (!windows_meet(window_covered(source, zone), gap))
			continue;
		if (source->known_since > gap.since) {
			buffer_add_string(&about, ", of which Slurm had nothing left");
			break;
		}
		buffer_printf(&about, "; %s has only ", source->name);
		filter_describe(&source->filter, UINT32_MAX, &about);
		if (lacks_an_account(coverage, source))
			buffer_add_string(&about, ", by another account tree");
		break;
	}
	warnings_add(coverage->warnings, WARNING_COVERAGE_GAP, 1, "%s", buffer_string(&about));
}

/* A file of earlier times shows that the cluster was not new after all. */
static bool is_first(const struct coverage *coverage, const struct source *source)
{
	const struct dataset *data = coverage->data;
	bool is = source->is_first;

	for (size_t i = 0; is && i < data->sources.count; i++)
		is = data->sources.items[i].window.since >= source->window.since ||
		     !covers_names(coverage, &data->sources.items[i]);
	return is;
}

static void fill_with_whole(const struct coverage *coverage, const struct source *source,
			    struct windows *gaps)
{
	struct window whole = window_covered(source, coverage->question->zone);

	whole.since =
		is_first(coverage, source)
			? ALL_TIME.since
			: GREATER(whole.since, GREATER(source->purged_until, source->known_since));
	if (!source->warnings.of[WARNING_PRIVATE_DATA].count)
		windows_remove(gaps, whole);
	if (!coverage->has_query)
		windows_remove(gaps, source->assumed);
}

static void fill_with_partial(const struct coverage *coverage, const struct source *source,
			      struct windows *gaps)
{
	const struct zone *zone = coverage->question->zone;
	const struct warning *hidden = &source->warnings.of[WARNING_PRIVATE_DATA];
	struct warnings *warnings = coverage->warnings;
	struct window window = window_covered(source, zone);
	struct window purged = { GREATER(window.since, source->known_since),
				 LESSER(window.until, source->purged_until) };
	bool is_purged;

	VECTOR_EACH(gap, gaps)
		gaps_add(coverage->gaps, coverage->names[FACET_CLUSTER],
			 window_overlap(*gap, purged));
	is_purged = windows_remove(gaps, purged);
	if (is_purged && !warnings->of[WARNING_PURGED].count)
		warnings_add(warnings, WARNING_PURGED, 1, "%s lacks jobs from %s to %s",
			     source->name, zone_format(zone, purged.since).text,
			     zone_format(zone, purged.until).text);
	if (hidden->count && (windows_remove(gaps, window) || is_purged) &&
	    !warnings->of[WARNING_PRIVATE_DATA].count)
		warnings->of[WARNING_PRIVATE_DATA] = *hidden;
}

/* One month's file must not pass for a quarter. */
static void warn_of_silence(const struct coverage *coverage)
{
	const struct zone *zone = coverage->question->zone;
	struct windows silent = { 0 };
	bool has_file = false;

	*VECTOR_PUSH(&silent) = question_so_far(coverage->question);
	VECTOR_EACH(source, &coverage->data->sources) {
		if (!covers_names(coverage, source))
			continue;
		has_file |= source->kind == SOURCE_FILE && !source->is_stated;
		windows_remove(&silent, source->window);
		if (is_first(coverage, source))
			windows_remove(&silent,
				       (struct window){ ALL_TIME.since, source->window.since });
	}
	if (has_file && silent.count)
		VECTOR_EACH(run, &coverage->data->runs.runs)
			if (run->ending == RUN_OPEN)
				windows_remove(&silent, run_window(run));
	VECTOR_EACH(gap, &silent)
		if (has_file && window_length(*gap) > LONGEST_QUIET_S)
			warnings_add(coverage->warnings, WARNING_COVERAGE_GAP, 1,
				     "from %s to %s, in which the saved files have no job at all",
				     zone_format(zone, gap->since).text,
				     zone_format(zone, gap->until).text);
	free(silent.items);
}

static void find_gaps(const struct coverage *coverage)
{
	const struct dataset *data = coverage->data;
	struct window asked = question_so_far(coverage->question);
	struct windows gaps = { 0 };

	if (window_length(asked))
		*VECTOR_PUSH(&gaps) = asked;
	VECTOR_EACH(source, &data->sources)
		if (covers_names(coverage, source))
			fill_with_whole(coverage, source, &gaps);
	VECTOR_EACH(source, &data->sources)
		if (covers_names(coverage, source))
			fill_with_partial(coverage, source, &gaps);
	for (size_t i = 0; i < gaps.count && coverage->must_be_whole; i++) {
		add_gap(coverage, gaps.items[i]);
		if (coverage->states_its_time)
			gaps_add(coverage->gaps, coverage->names[FACET_CLUSTER], gaps.items[i]);
	}
	if (!gaps.count || !coverage->must_be_whole)
		warn_of_silence(coverage);
	free(gaps.items);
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

static void warn_of_gaps(const struct dataset *data, const struct question *question,
			 enum file_cover cover, struct gaps *gaps, struct warnings *warnings)
{
	const struct filter *filter = &question->filter;
	struct coverage coverage = { data,
				     question,
				     warnings,
				     gaps,
				     .states_its_time = data->archived_clusters.count > 0,
				     .must_be_whole = cover == FILE_COVERS_OWN };
	struct intern *clusters = &coverage.asked.names[FACET_CLUSTER];
	const bool is_compared = cover == FILE_COVERS_COMPARED;
	bool is_in_reach = false;

	intern_add_all(clusters, &data->archived_clusters);
	VECTOR_EACH(source, &data->sources) {
		is_in_reach |= windows_meet(source->window, question->period.window);
		if (source->kind == SOURCE_METER)
			continue;
		coverage.states_its_time |= source->is_in_dump;
		coverage.must_be_whole |= is_compared;
		coverage.has_query |= source->kind == SOURCE_SLURM;
		for (enum facet facet = 0; facet < FACET_COUNT; facet++)
			if (source->filter.names[facet].count)
				intern_add_all(&coverage.asked.names[facet], &filter->names[facet]);
		/*
		 * With no -M, the question is about every cluster that has a dump, of whatever
		 * time.
		 */
		if (filter->names[FACET_CLUSTER].count == 0)
			intern_add_all(clusters, &source->filter.names[FACET_CLUSTER]);
	}
	coverage.must_be_whole |= coverage.states_its_time || (is_compared && !is_in_reach);
	try_names(&coverage, 0);
	filter_release(&coverage.asked);
	/* Hidden jobs are not idle GPUs. */
	if (warnings->of[WARNING_PRIVATE_DATA].count) {
		gaps_release(gaps);
		gaps_add(gaps, NULL, question->period.window);
	}
}

void warn_of_sources(const struct dataset *data, const struct question *question,
		     enum file_cover cover, struct gaps *gaps, struct warnings *warnings)
{
	OWNED const struct source **sources = dataset_sources_for(data, question);
	const struct source *metered = NULL, *other = NULL;

	warnings_merge(warnings, &data->warnings);
	for (size_t i = 0; sources[i]; i++) {
		struct warnings own = sources[i]->warnings;

		/* Other sources may make up for this one. */
		own.of[WARNING_PRIVATE_DATA].count = 0;
		warnings_merge(warnings, &own);
		*(sources[i]->kind == SOURCE_METER ? &metered : &other) = sources[i];
	}
	if (metered && other)
		warnings_add(warnings, WARNING_MIXED_SOURCES, 1, "%s and %s", metered->name,
			     other->name);
	warn_of_gaps(data, question, cover, gaps, warnings);
}
