#include "query/archive/capture.h"

#include "gpuacct/model/run_index.h"
#include "gpuacct/model/runaways.h"
#include "gpuacct/slurm/reservations.h"
#include "query/archive/capture_capacity.h"
#include "query/purged_jobs.h"

bool capture_has_settled(const struct dataset *data, struct window week)
{
	VECTOR_EACH(source, &data->sources)
		if (source->is_settled && window_holds(source->window, week))
			return true;
	return false;
}

/* The parts of a window that no source has all jobs of. The caller frees the items. */
static struct windows time_unknown(const struct dataset *data, struct window window)
{
	struct windows left = { 0 };

	if (window_length(window))
		windows_append(&left, window);
	VECTOR_EACH(source, &data->sources)
		windows_remove(&left, source_known(source));
	return left;
}

struct window capture_gap(const struct dataset *data, struct window week)
{
	struct windows unknown = time_unknown(data, week);
	struct window gap = { 0 };

	VECTOR_EACH(part, &unknown)
		VECTOR_EACH(source, &data->sources)
			gap = window_around(gap, window_overlap(*part, source_seen(source)));
	free(unknown.items);
	return gap;
}

void capture_keep_names(struct run_set *fresh, const struct run_set *known, struct window renewed)
{
	static const enum field names[] = { FIELD_USER, FIELD_ACCOUNT,	   FIELD_PARTITION,
					    FIELD_QOS,	FIELD_RESERVATION, FIELD_WCKEY };
	SCOPED(run_index) index = { 0 };

	run_index_make(&index, known);
	VECTOR_EACH(run, &fresh->runs) {
		const struct run *old = run_index_find(&index, fresh, run);

		if (!old || old->ending != RUN_FINISHED || windows_meet(run_reach(old), renewed) ||
		    windows_meet(run_reach(run), renewed))
			continue;
		for (size_t i = 0; i < ARRAY_LEN(names); i++)
			if (*run_label(known, old, names[i]))
				run_set_label(fresh, run, names[i],
					      span_of(run_label(known, old, names[i])));
		run_set_detail(fresh, run, FIELD_NAME, run_name(known, old));
	}
}

/* A run that is new here may be finished already in the week that it came from. */
static void keep_names_from_earlier(const struct capture *capture, struct window window,
				    const struct run_set *known, struct run_set *fresh)
{
	const struct folder *folder = capture->folder;
	SCOPED(intern) weeks = { 0 };
	SCOPED(run_index) index = { 0 };

	run_index_make(&index, known);
	VECTOR_EACH(run, &fresh->runs) {
		const struct week_state *first = folder_week(folder, run_reach(run).since);
		const uint32_t count = weeks.count;
		SCOPED(dataset) entry = { 0 };
		struct error unused;

		if (!first || !first->has_entry || first->since + WEEK_S > window.since ||
		    run_index_find(&index, fresh, run) ||
		    intern_add(&weeks, BYTES_OF(first->since)) <= count)
			continue;
		folder_load(folder, first->since, capture->asker->fetch.reading.keep_all, &entry,
			    &unused);
		capture_keep_names(fresh, &entry.runs, capture->renewed);
	}
}

/* A run that the window no longer shows was purged, or was corrected so that it left. */
static int ask_for_vanished(const struct capture *capture, struct window window,
			    const struct run_set *known, struct dataset *fresh, struct error *err)
{
	SCOPED(run_set) vanished = { 0 };
	struct run_index shown;

	run_index_make(&shown, &fresh->runs);
	VECTOR_EACH(run, &known->runs) {
		const bool matters = run->ending != RUN_FINISHED ||
				     windows_meet(run_reach(run), capture->renewed);

		if (matters && run->start && !job_id_name(run->job) &&
		    windows_meet(run_reach(run), window) && !run_index_find(&shown, known, run))
			run_set_copy(&vanished, known, run);
	}
	run_index_release(&shown);
	return fetch_runs(&capture->asker->fetch, &vanished, &fresh->runs, err);
}

/* They end when they were last seen. A runaway stays one, since it was not seen alive. */
static void end_unanswered(struct dataset *known, struct window window, const struct run_set *fresh)
{
	SCOPED(run_index) shown = { 0 };

	run_index_make(&shown, fresh);
	VECTOR_EACH(run, &known->runs.runs)
		if (run_is_unfinished(run) && windows_meet(run_reach(run), window) &&
		    !run_index_find(&shown, &known->runs, run) &&
		    !runaway_is_forgotten(known, run) &&
		    !runaway_is_overdue(&known->runs, run, run->end))
			run->ending = RUN_FINISHED;
}

/* A job that only runs through a gap outlives a purge, so it proves nothing. */
static bool brings_jobs_back(const struct run_set *fresh, const struct run_set *known,
			     struct window window)
{
	SCOPED(run_index) index = { 0 };
	bool brings = false;

	run_index_make(&index, known);
	VECTOR_EACH(run, &fresh->runs) {
		const struct run *old;

		if (brings || run->ending != RUN_FINISHED || !window_has(window, run->end))
			continue;
		old = run_index_find(&index, fresh, run);
		brings = !old || old->end != run->end;
	}
	return brings;
}

/* Before this the answer's silence proves nothing, or 0 if it does. -1 on failure. */
static int64_t find_known_since(const struct capture *capture, struct window window,
				const struct dataset *known, const struct dataset *fresh,
				struct error *err)
{
	const struct folder_notes *notes = &capture->folder->notes;
	const struct window gap = capture_gap(known, window);
	const int64_t existed = GREATER(notes->oldest, window.since);
	struct asker *asker = capture->asker;
	/* A new rollup forgets purged jobs, so sreport alone reopens no settled week. */
	const bool is_borne_out =
		capture->answer->is_borne_out && fresh->runs.runs.count &&
		(!capture_has_settled(known, window) || window_length(capture->renewed));
	int64_t since = 0;

	if (window_length(gap) && !is_borne_out &&
	    !brings_jobs_back(&fresh->runs, &known->runs,
			      (struct window){ window.since, gap.until }))
		since = gap.until;
	if (!notes->oldest || existed >= window.until ||
	    (notes->is_retired && asker->facts.history.sizes.count == 0))
		return since;
	if (asker_find_oldest(asker, existed, err) < 0)
		return -1;
	return asker->oldest > existed ? GREATER(since, LESSER(asker->oldest, window.until))
				       : since;
}

/* An empty answer is purged to its end, though what it lacks may all be in the archive. */
static void narrow_purge(const struct capture *capture, const struct dataset *known,
			 struct source *source)
{
	struct windows unknown = time_unknown(known, source->window);
	struct source rest = *source;

	if (unknown.count && unknown.items->since > source->window.since &&
	    unknown.items->since < source->purged_until) {
		rest.window.since = unknown.items->since;
		rest.purged_until = 0;
		purged_jobs_check(capture->asker->fetch.query, &capture->answer->data, &rest);
		source->purged_until = rest.purged_until ? source->purged_until : rest.window.since;
	}
	free(unknown.items);
}

static int add_sources(const struct capture *capture, struct window window,
		       const struct dataset *known, struct dataset *fresh, struct error *err)
{
	for (struct window left = window, part; window_length(left); left.since = part.until) {
		const struct window week = week_around(left.since);
		struct source *source;
		int64_t known_since;

		part = window_overlap(left, week);
		known_since = find_known_since(capture, part, known, fresh, err);
		if (known_since < 0)
			return -1;
		source = dataset_copy_source(fresh, capture->answer->data.sources.items, part,
					     capture->folder->store.cluster);
		source->known_since = known_since;
		narrow_purge(capture, known, source);
		if (source->purged_until <= known_since)
			source->purged_until = 0;
		source->is_settled = answer_settles(capture->answer, week);
		source->is_unsettled = !source->is_settled;
	}
	return 0;
}

static bool is_open_at(const struct dataset *data, int64_t instant)
{
	VECTOR_EACH(source, &data->sources)
		if (source->is_unsettled && window_has(source->window, instant))
			return !capture_has_settled(data, week_around(instant));
	return false;
}

/* slurmdbd may hear late that a reservation was deleted or moved before it began. */
static void drop_withdrawn(const struct capture *capture, struct window window,
			   struct dataset *known)
{
	const struct reservation_set *shown = &capture->answer->data.reservations;
	struct reservation_set *set = &known->reservations;
	const struct store *store = &capture->folder->store;
	size_t kept = 0;

	VECTOR_EACH(row, &set->rows) {
		const struct window part = window_overlap(row->window, window);

		if (!window_length(part) || part.since >= capture->asker->now ||
		    window_length(reservation_set_unknown(
			    shown, store->cluster,
			    (struct window){ part.since, part.since + 1 })) ||
		    reservation_set_find(shown, set, row) || !is_open_at(known, part.since) ||
		    row->window.since < GREATER(capture->asker->oldest,
						reservations_purged_until(&store->query->slurm)))
			set->rows.items[kept++] = *row;
	}
	set->rows.count = kept;
}

/* With the sources in `fresh`. A loss of jobs alone says nothing of reservations. */
static void add_reservations(const struct capture *capture, struct window window,
			     struct dataset *known, struct dataset *fresh)
{
	struct reservation_set *set = &fresh->reservations;

	drop_withdrawn(capture, window, known);
	reservation_set_add_all(set, &capture->answer->data.reservations, NULL, window);
	VECTOR_EACH(source, &fresh->sources)
		reservation_set_doubt(set, LESSER(source->known_since, capture->asker->oldest));
	reservation_set_keep_owners(set, &known->reservations, capture->renewed);
}

int capture_add(const struct capture *capture, struct window window, struct dataset *known,
		struct error *err)
{
	const struct dataset *answer = &capture->answer->data;
	const bool is_whole = !answer->sources.items->warnings.of[WARNING_PRIVATE_DATA].count;
	SCOPED(dataset) fresh = { 0 };

	run_set_add_reaching(&fresh.runs, &answer->runs, window);
	dataset_add_words(&fresh, answer);
	if ((is_whole && ask_for_vanished(capture, window, &known->runs, &fresh, err) < 0) ||
	    add_sources(capture, window, known, &fresh, err) < 0)
		return -1;
	if (is_whole)
		end_unanswered(known, window, &fresh.runs);
	keep_names_from_earlier(capture, window, &known->runs, &fresh.runs);
	capture_keep_names(&fresh.runs, &known->runs, capture->renewed);
	add_reservations(capture, window, known, &fresh);
	renames_apply(capture->folder->renames, &fresh);
	capture_capacity_add(capture->asker, window, capture->earlier, known);
	dataset_move(known, &fresh);
	return 0;
}
