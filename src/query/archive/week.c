#include "query/archive/week.h"

#include "gpuacct/model/merge.h"
#include "gpuacct/model/node_sizes.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/capture.h"
#include "query/archive/digest.h"
#include "query/archive/edit.h"
#include "query/archive/replace.h"
#include "query/purged_jobs.h"

/* A cluster that lost no job in this time before its first is taken for a new one. */
#define QUIET_BEGINNING_S (8 * WEEK_S)

static void set_mark(struct week_state *state, enum week_mark mark, bool is_set)
{
	state->marks = is_set ? state->marks | mark : state->marks & ~(unsigned)mark;
}

static bool has_unfinished(const struct run_set *set)
{
	VECTOR_EACH(run, &set->runs)
		if (run->ending != RUN_FINISHED)
			return true;
	return false;
}

/* Whether an entry's unfinished jobs have ended or started. If Slurm fails, they may have. */
static bool has_moved_on(struct archiver *archiver, const struct run_set *set)
{
	const struct window now = { archiver->asker.now - 1, archiver->asker.now };
	SCOPED(run_index) unfinished = { 0 };
	struct error unused;
	bool has = false;

	if (!archiver->knows_unfinished)
		asker_probe(&archiver->asker, now, &archiver->unfinished, &unused);
	archiver->knows_unfinished = true;
	run_index_make(&unfinished, &archiver->unfinished.runs);
	VECTOR_EACH(run, &set->runs) {
		const struct run *today =
			run->ending == RUN_FINISHED ? NULL : run_index_find(&unfinished, set, run);

		has |= run->ending != RUN_FINISHED &&
		       (!today || today->ending == RUN_FINISHED || today->start != run->start);
	}
	return has;
}

/* The releases that kept no ReservationId kept no reservations or sizes either. */
static bool predates_causes(const struct dataset *entry)
{
	VECTOR_EACH(source, &entry->sources)
		if (!(source->lacks & BIT(FIELD_RESERVATION_ID)))
			return false;
	return true;
}

/* The index tells when Slurm failed to give them. What it has purged is not asked for again. */
static bool is_bare(const struct folder *folder, const struct dataset *entry, struct window week)
{
	return predates_causes(entry) ||
	       (!folder->has_index && (entry->reservations.known.count == 0 ||
				       node_sizes_are_lacking(&entry->capacity, week)));
}

/* Of all that asking again for a settled week may add. */
static uint64_t digest_of_entry(const struct dataset *entry, struct window week)
{
	const bool lacks[] = { predates_causes(entry),
			       node_sizes_are_lacking(&entry->capacity, week) };

	return span_digest(digest_of_runs(entry, week) +
				   digest_of_reservations(&entry->reservations, week),
			   BYTES_OF(lacks));
}

static int mark_whole(struct archiver *archiver, struct week_state *state, struct dataset *entry,
		      struct error *err)
{
	const struct window week = week_around(state->since);
	const bool has_settled = capture_has_settled(entry, week);
	bool is_open = false, was_ahead = false, has_nodes = false;

	VECTOR_EACH(source, &entry->sources) {
		is_open |= source->is_unsettled && !has_settled;
		was_ahead |= source->taken == OLDEST_CAPTURE && !has_settled;
	}
	VECTOR_EACH(snapshot, &entry->capacity.snapshots)
		has_nodes |= (snapshot->facets & BY_NODE) != 0;
	set_mark(state, WEEK_OPEN, is_open);
	set_mark(state, WEEK_QUIET, (state->marks & WEEK_QUIET) && !has_settled);
	set_mark(state, WEEK_GAP, window_length(capture_gap(entry, week)) > 0);
	state->marks |= has_nodes ? 0 : WEEK_COARSE;
	state->marks |= is_bare(&archiver->folder, entry, week) ? WEEK_BARE : 0;
	if (!is_open && (!has_settled ||
			 (has_unfinished(&entry->runs) && has_moved_on(archiver, &entry->runs))))
		state->marks |= WEEK_DUE;

	/* Once the clock has caught up, nothing would show that the entry claims too much. */
	if (was_ahead && (merge_dataset(entry, err) < 0 ||
			  store_save(&archiver->folder.store, week.since, entry, false, err) < 0))
		return -1;
	return 0;
}

int week_verify(struct archiver *archiver, struct week_state *state, struct error *err)
{
	SCOPED(dataset) entry = { 0 };
	const enum entry_state found =
		folder_load(&archiver->folder, state->since, true, &entry, err);
	int result = 0;

	if (found == ENTRY_WHOLE)
		result = mark_whole(archiver, state, &entry, err);
	else if (found == ENTRY_CLOSED)
		result = error_advise(err, "it is left as it is");
	else
		state->marks = (state->marks | WEEK_DUE) & ~(unsigned)(WEEK_OPEN | WEEK_GAP);
	set_mark(state, WEEK_UNSEEN, result < 0);
	return result;
}

static int64_t digest_of_answer(const struct archiver *archiver, const struct answer *answer,
				struct window week)
{
	const struct capacity *capacity = &answer->data.capacity;
	const struct source *source = answer->data.sources.items;
	const int64_t facts[] = { window_overlap(source_known(source), week).since,
				  LESSER(source->captured, week.until),
				  answer_settles(answer, week),
				  archiver->asker.facts.failure.text[0] || !archiver->accounts,
				  asker_lacks_causes(&archiver->asker) };
	uint64_t digest = digest_of_jobs(&answer->data, week) +
			  digest_of_reservations(&answer->data.reservations, week);

	VECTOR_EACH(snapshot, &capacity->snapshots)
		digest += digest_of_events(capacity, snapshot, week);
	return (int64_t)(span_digest(digest, BYTES_OF(facts)) >> 8);
}

/* Whether the cluster began in this week, as far as any trace of a purge can tell. */
static bool is_beginning(struct archiver *archiver, struct window week)
{
	struct asker *asker = &archiver->asker;
	const int64_t oldest = asker->oldest;
	SCOPED(dataset) nothing = { 0 };
	struct source *source;

	if (!window_has(week, oldest) || oldest != archiver->folder.notes.oldest ||
	    folder_neighbour(&archiver->folder, week.since, false))
		return false;
	source = dataset_add_source(&nothing, SOURCE_SLURM, "sacct");
	source->window = (struct window){ oldest - QUIET_BEGINNING_S, oldest };
	source->captured = oldest;
	intern_add_string(&source->filter.names[FACET_CLUSTER], archiver->folder.store.cluster);
	capacity_facts_add(&asker->facts, &asker->facts.inventory,
			   asker_frame(asker, source->window), &nothing.capacity);
	purged_jobs_check(archiver->archive->query, &nothing, source);
	return !source->purged_until;
}

static int note_oldest(struct archiver *archiver, struct window week, struct error *err)
{
	struct asker *asker = &archiver->asker;
	int64_t *oldest = &archiver->folder.notes.oldest;

	if (*oldest && *oldest <= week.since)
		return 0;
	if (asker_find_oldest(asker, week.since, err) < 0)
		return -1;
	if (asker->oldest < asker->now && (!*oldest || asker->oldest < *oldest))
		*oldest = GREATER(asker->oldest, week.since);
	return 0;
}

static int add_answer(struct archiver *archiver, const struct week_state *state,
		      const struct answer *answer, struct edit *edit, struct error *err)
{
	const struct window week = edit->week.window;
	const char *cluster = archiver->folder.store.cluster;
	struct capture capture = { &archiver->folder, &archiver->asker, answer,
				   .earlier = &edit->earlier };
	struct dataset *entry = &edit->data;
	struct source *source;

	if (state->marks & WEEK_REFRESH)
		capture.renewed = archiver->update.replaces ? archiver->period : ALL_TIME;
	if (archiver->update.replaces)
		replace_clear(entry, week, archiver->period, cluster);
	if (note_oldest(archiver, week, err) < 0 || capture_add(&capture, week, entry, err) < 0)
		return -1;
	source = &entry->sources.items[entry->sources.count - 1];
	source->is_first = source_known(source).since == week.since && is_beginning(archiver, week);
	if (archiver->accounts)
		account_tree_add_all(&entry->accounts, archiver->accounts, cluster, week);
	if (archiver->update.replaces) {
		struct window cut;

		if (edit_merge(edit, err) < 0)
			return -1;
		cut = replace_cut_runs(edit, archiver->period, archiver->asker.fetch.taken);
		if (replace_uncover(&archiver->folder, cut, archiver->period, err) < 0)
			return -1;
	}
	return edit_merge(edit, err);
}

static const struct warning *rows_skipped(const struct dataset *entry)
{
	VECTOR_EACH(source, &entry->sources)
		if (source->warnings.of[WARNING_ROWS_SKIPPED].count)
			return &source->warnings.of[WARNING_ROWS_SKIPPED];
	return NULL;
}

static void tell_of_rows(const struct archiver *archiver, const struct edit *edit)
{
	struct error note;

	error_set(&note, "cluster %s: week %s is stored without a row that cannot be read: %s",
		  archiver->folder.store.cluster, edit->week.label,
		  rows_skipped(&edit->data)->example);
	archiver->archive->query->notice(note.text);
}

static void mark_taken(struct archiver *archiver, struct week_state *state, const struct edit *edit)
{
	const struct window week = edit->week.window;

	state->marks &= WEEK_NEW;
	set_mark(state, WEEK_OPEN, state->has_entry && !capture_has_settled(&edit->data, week));
	set_mark(state, WEEK_GAP, window_length(capture_gap(&edit->data, week)) > 0);
	set_mark(state, WEEK_COARSE,
		 state->has_entry &&
			 (archiver->asker.facts.failure.text[0] || !archiver->accounts));
	set_mark(state, WEEK_BARE, state->has_entry && asker_lacks_causes(&archiver->asker));
	/* Nights follow unfinished jobs through the current week, which this run may not have. */
	set_mark(state, WEEK_UNSEEN,
		 archiver->update.has_period && has_unfinished(&edit->data.runs));
}

static int take(struct archiver *archiver, struct week_state *state, const struct answer *answer,
		struct edit *edit, struct error *err)
{
	const struct window week = edit->week.window, old_gap = capture_gap(&edit->data, week);
	const uint64_t before = digest_of_entry(&edit->data, week);
	const bool had_skipped = rows_skipped(&edit->data);
	const bool had_settled = capture_has_settled(&edit->data, week);
	struct window gap;
	bool is_in_vain;

	if (add_answer(archiver, state, answer, edit, err) < 0)
		return -1;
	gap = capture_gap(&edit->data, week);
	if (edit->state == ENTRY_MISSING)
		is_in_vain = edit->data.runs.runs.count == 0 && window_holds(gap, week) &&
			     archiver->asker.oldest >= week.until;
	else
		is_in_vain = (state->marks & ~(unsigned)(WEEK_DUE | WEEK_BARE)) == WEEK_GAP &&
			     had_settled && window_holds(gap, old_gap) &&
			     digest_of_entry(&edit->data, week) == before &&
			     edit->state == ENTRY_WHOLE;
	if (!is_in_vain &&
	    edit_save(edit, archiver->update.replaces && !state->is_set_aside, err) < 0)
		return -1;
	state->needs_readings = !is_in_vain;
	if (!(state->marks & (WEEK_GAP | WEEK_QUIET)))
		archiver->gone = window_around(archiver->gone, gap);
	if (!had_skipped && rows_skipped(&edit->data))
		tell_of_rows(archiver, edit);
	mark_taken(archiver, state, edit);
	return 0;
}

int week_take(struct archiver *archiver, struct week_state *state, const struct answer *answer,
	      struct error *err)
{
	const int64_t digest = digest_of_answer(archiver, answer, week_around(state->since));
	SCOPED(edit) edit = { 0 };
	int result;

	if ((state->marks & (WEEK_OPEN | WEEK_DUE | WEEK_REFRESH)) == WEEK_OPEN &&
	    state->digest == digest)
		return 0;
	result = edit_open(&edit, &archiver->folder, state->since, err);
	if (result == 0)
		result = take(archiver, state, answer, &edit, err);
	state->digest = result == 0 && (state->marks & WEEK_OPEN) ? digest : 0;
	return result;
}
