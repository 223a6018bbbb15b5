#include "query/archive_week.h"

#include <inttypes.h>

#include "gpuacct/model/merge.h"
#include "query/unfinished.h"

/* What tells one of a cluster's records from the others. With a `time`, also how far it has come.
 */
static struct span key_of(const struct run_set *set, const struct run *run, uint32_t time,
			  struct buffer *key)
{
	buffer_reset(key);
	job_id_format(set, run->job, key);
	buffer_printf(key, "/%" PRIu32 "/%" PRIu32, run->submit, time);
	return buffer_span(key);
}

static int list_unfinished(struct archiver *archiver, struct error *err)
{
	struct fetch *fetch = &archiver->store.fetch;
	struct source source = { .captured = fetch->query->question->now };
	struct dataset alive = { 0 };
	struct buffer key = { 0 };
	int result = archiver->knows_unfinished
			     ? 0
			     : fetch_alive(fetch, source.captured, &source, &alive, err);

	VECTOR_EACH(run, &alive.runs.runs)
		if (run->ending != RUN_FINISHED)
			intern_add(&archiver->unfinished,
				   key_of(&alive.runs, run, run->start, &key));
	archiver->knows_unfinished = true;
	buffer_release(&key);
	dataset_release(&alive);
	return result;
}

/* How much is known of a week's capacity. */
enum knowledge {
	KNOWS_SOMETHING = 1,
	KNOWS_NODES = 2,
	KNOWS_EVENTS = 4,
	KNOWS_ALL = 7
};

static unsigned knowledge_of(const struct capacity *capacity, struct window week)
{
	unsigned best = 0;

	VECTOR_EACH(snapshot, &capacity->snapshots) {
		unsigned own = KNOWS_SOMETHING | (snapshot->facets & BY_NODE ? KNOWS_NODES : 0) |
			       (snapshot->origin == CAPACITY_EVENTS ? KNOWS_EVENTS : 0);

		if (snapshot->seen_until >= week.until)
			best = GREATER(best, own);
	}
	return best;
}

/* A cluster with no GPUs, or with no controller, never tells more than it did. */
static bool can_tell_more_capacity(struct store *store, const struct period *week,
				   const struct dataset *entry)
{
	const unsigned known = knowledge_of(&entry->capacity, week->window);

	return known != KNOWS_ALL &&
	       knowledge_of(store_capacity(store, week), week->window) > known;
}

/* Whether asking again could add anything: 1, 0, or -1 if Slurm could not say. */
static int is_stale(struct archiver *archiver, const struct period *week,
		    const struct dataset *entry, struct error *err)
{
	struct store *store = &archiver->store;
	struct buffer key = { 0 };
	int result = store->query->refresh || archiver->update.replaces ||
		     !store_has_settled(entry, week) || can_tell_more_capacity(store, week, entry);

	VECTOR_EACH(run, &entry->runs.runs) {
		if (result || run->ending == RUN_FINISHED)
			continue;
		result = list_unfinished(archiver, err) < 0
				 ? -1
				 : !intern_find(&archiver->unfinished,
						key_of(&entry->runs, run, run->start, &key));
	}
	buffer_release(&key);
	return result;
}

/* Of a job's records, keep those that the entry has: others are of other times, or other jobs. */
static int ask_by_id(struct archiver *archiver, const struct intern *jobs,
		     const struct intern *records, struct dataset *fresh, struct error *err)
{
	struct fetch *fetch = &archiver->store.fetch;
	struct source source = { .captured = fetch->query->question->now, .taken = fetch->taken };
	struct dataset answer = { 0 };
	struct buffer key = { 0 };
	int result = jobs->count ? fetch_jobs(fetch, jobs, &source, &answer, err) : 0;
	size_t kept = 0;

	VECTOR_EACH(run, &answer.runs.runs)
		if (intern_find(records, key_of(&answer.runs, run, 0, &key)))
			answer.runs.runs.items[kept++] = *run;
	answer.runs.runs.count = kept;
	dataset_move(fresh, &answer);
	buffer_release(&key);
	return result;
}

/* A run that the week no longer shows was purged, or was corrected so that it left the week. */
static int ask_for_vanished(struct archiver *archiver, const struct dataset *old,
			    struct dataset *fresh, struct error *err)
{
	struct intern shown = { 0 }, records = { 0 }, jobs = { 0 };
	struct buffer text = { 0 };
	int result = 0;

	VECTOR_EACH(run, &fresh->runs.runs)
		intern_add(&shown, key_of(&fresh->runs, run, 0, &text));
	VECTOR_EACH(run, &old->runs.runs) {
		if (result < 0 || !run->start ||
		    (run->ending == RUN_FINISHED &&
		     !run_allocation(&old->runs, run)->share_count) ||
		    intern_find(&shown, key_of(&old->runs, run, 0, &text)))
			continue;
		intern_add(&records, buffer_span(&text));
		intern_add(&jobs, (struct span){ text.data, strcspn(text.data, "/") });
		if (jobs.count == MOST_JOBS_ASKED) {
			result = ask_by_id(archiver, &jobs, &records, fresh, err);
			intern_release(&jobs);
		}
	}
	if (result == 0)
		result = ask_by_id(archiver, &jobs, &records, fresh, err);
	intern_release(&shown);
	intern_release(&records);
	intern_release(&jobs);
	buffer_release(&text);
	return result;
}

/* A correction may make a run reach weeks that did not hold it. */
static void note_corrections(struct archiver *archiver, const struct run_set *old,
			     const struct run_set *fresh)
{
	struct intern known = { 0 };
	struct buffer key = { 0 };

	VECTOR_EACH(run, &old->runs)
		intern_add(&known, key_of(old, run, run->end, &key));
	VECTOR_EACH(run, &fresh->runs)
		if (run->start && run->end > archiver->corrected_until &&
		    run->ending == RUN_FINISHED &&
		    !intern_find(&known, key_of(fresh, run, run->end, &key)))
			archiver->corrected_until = run->end;
	intern_release(&known);
	buffer_release(&key);
}

/* Slurm has no word of these any more, so they end when they were last seen. */
static void end_unanswered(struct run_set *set, int64_t taken)
{
	VECTOR_EACH(run, &set->runs)
		if (run->start && run->ending != RUN_FINISHED && run_captured(set, run) < taken)
			run->ending = RUN_FINISHED;
}

static int add_capture(struct archiver *archiver, const struct period *week, struct dataset *entry,
		       struct error *err)
{
	struct store *store = &archiver->store;
	struct query *query = store->query;
	struct dataset fresh = { 0 };
	const struct source *source;
	int result = 0;

	/*
	 * The new capture must be the later one, even within a second or after the clock was set
	 * back.
	 */
	store->fetch.taken = query->taken;
	VECTOR_EACH(old, &entry->sources)
		store->fetch.taken = GREATER(store->fetch.taken, old->taken + 1);
	source = store_fetch(store, week, &fresh, err);
	if (source && source->warnings.of[WARNING_PRIVATE_DATA].count)
		result = error_set(err, "private-data: %s; an archive must be whole, so %s",
				   source->warnings.of[WARNING_PRIVATE_DATA].example,
				   warning_kinds[WARNING_PRIVATE_DATA].remedy);
	if (!source || result < 0 || ask_for_vanished(archiver, entry, &fresh, err) < 0) {
		dataset_release(&fresh);
		return -1;
	}
	if (query->refresh || archiver->update.replaces)
		note_corrections(archiver, &entry->runs, &fresh.runs);
	account_tree_add_all(&fresh.accounts, archiver->accounts, store->cluster, week->window);
	unfinished_ask_controllers(query, &fresh, ALL_TIME);
	dataset_move(entry, &fresh);
	result = merge_dataset(entry, query->question->now, err);
	end_unanswered(&entry->runs, store->fetch.taken);
	return result;
}

/* Slurm may have purged what a damaged entry held, and its sums too. */
static void mark_as_lost(struct store *store, const struct period *week, struct source *source)
{
	if (source->purged_until || (!source->has_jobs && !store->is_borne_out))
		warnings_add(&source->warnings, WARNING_COVERAGE_GAP, 1,
			     "the archive's %s/%s was damaged, and Slurm no longer has its jobs",
			     store->cluster, week->label);
}

/* --replace is for its period alone, which may begin or end within the week. */
static void drop_period(struct dataset *entry, struct window week, struct window period)
{
	const struct window sides[] = { { week.since, period.since },
					{ period.until, week.until } };
	struct account_tree accounts = { 0 };
	struct capacity capacity = { 0 };
	size_t kept = 0;

	if (window_holds(period, week)) {
		dataset_release(entry);
		return;
	}
	VECTOR_EACH(run, &entry->runs.runs)
		if (run->end <= period.since || GREATER(run->start, run->submit) >= period.until)
			entry->runs.runs.items[kept++] = *run;
	entry->runs.runs.count = kept;
	for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
		capacity_add_all(&capacity, &entry->capacity, sides[i]);
		account_tree_add_all(&accounts, &entry->accounts, NULL, sides[i]);
	}
	capacity_release(&entry->capacity);
	account_tree_release(&entry->accounts);
	entry->capacity = capacity;
	entry->accounts = accounts;
	VECTOR_EACH(source, &entry->sources) {
		if (window_length(sides[0]))
			source->captured = LESSER(source->captured, period.since);
		else
			source->purged_until = GREATER(source->purged_until, period.until);
	}
}

static void tell_of_capacity(struct archiver *archiver)
{
	struct error failure = archiver->store.capacity.failure;

	if (!failure.text[0] || archiver->has_told_of_capacity)
		return;
	error_prefix(&failure, "cluster %s: its jobs are stored, but not all of its capacity",
		     archiver->store.cluster);
	archiver->store.query->notice(failure.text);
	archiver->has_told_of_capacity = true;
}

int archive_week_update(struct archiver *archiver, const struct period *week, struct error *err)
{
	struct store *store = &archiver->store;
	struct dataset entry = { 0 };
	enum entry_state state = store_load(store, week, true, &entry, err);
	int result = state == ENTRY_WHOLE ? is_stale(archiver, week, &entry, err) : 1;
	bool has_changed;

	if (state == ENTRY_CLOSED) {
		error_advise(err, "it is left as it is");
		store->query->notice(err->text);
		archiver->failures++;
		return 0;
	}
	if (state == ENTRY_DAMAGED) {
		error_prefix(err, "a damaged entry is set aside, and fetched again");
		store->query->notice(err->text);
	}
	if (archiver->update.replaces)
		drop_period(&entry, week->window, store->fetch.whole);
	has_changed = result > 0;
	if (result > 0)
		result = add_capture(archiver, week, &entry, err);
	if (result == 0 && state == ENTRY_DAMAGED)
		mark_as_lost(store, week, entry.sources.items);
	if (result == 0)
		has_changed |= archive_readings_add(&archiver->readings, store, week, &entry,
						    has_changed || archiver->update.has_period);
	if (result == 0 && has_changed)
		result = store_save(store, week, &entry,
				    state == ENTRY_DAMAGED || archiver->update.replaces, err);
	tell_of_capacity(archiver);
	dataset_release(&entry);
	return result < 0 ? error_prefix(err, "week %s", week->label) : 0;
}

int archive_week_follow(struct archiver *archiver, const struct period *week, struct error *err)
{
	struct dataset entry = { 0 };
	bool has_failed = store_load(&archiver->store, week, true, &entry, err) == ENTRY_WHOLE &&
			  (add_capture(archiver, week, &entry, err) < 0 ||
			   store_save(&archiver->store, week, &entry, false, err) < 0);

	dataset_release(&entry);
	return has_failed ? error_prefix(err, "week %s", week->label) : 0;
}

void archiver_release(struct archiver *archiver)
{
	store_close(&archiver->store);
	intern_release(&archiver->unfinished);
}
