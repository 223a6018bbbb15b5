#include "query/archive/night.h"

#include <unistd.h>

#include "query/archive/corrections.h"
#include "query/archive/readings.h"
#include "query/unfinished.h"

/* In a cluster's folder: it says that the index has all the weeks that Slurm then had. */
#define BEGINNING_MARK ".backfilled"

/* How many old entries a night verifies, and how many gaps it asks for again. */
#define WEEKS_IN_TURN 4

/* A time of which no cluster has jobs. */
#define YEAR_1971 (365 * DAY_S)

#define WEEK_WANTED (WEEK_DUE | WEEK_REFRESH | WEEK_OPEN)

struct night {
	struct archiver *archiver;
	struct window weeks; /* that may be asked for */
	bool is_stopped;     /* no other week would fare better */
	bool lacks_context;  /* Slurm does not tell the capacity or the account tree tonight */
	bool lacks_controller;
	struct error capacity_failure;
};

static int fail(struct night *night, struct window weeks, struct error *err)
{
	const struct store *store = &night->archiver->folder.store;

	if (window_length(weeks))
		error_prefix(err, "week %s", store_week(store, weeks.until - 1).label);
	/* With several clusters, sacct's failure names its own. */
	if (!strstr(err->text, "cluster ") && store->query->clusters.count > 1)
		error_prefix(err, "cluster %s", store->cluster);
	return archive_fail(night->archiver->archive, err);
}

static bool is_in_reach(const struct night *night, const struct week_state *state)
{
	return windows_meet(week_around(state->since), night->weeks);
}

/* Move a turn on by a few of the weeks that have a mark, or for none an entry, and mark those. */
static void take_turns(struct night *night, int64_t *turn, unsigned wanted, enum week_mark mark)
{
	const struct folder *folder = &night->archiver->folder;
	const struct week_state *last = folder_week(folder, *turn);
	const size_t count = folder->weeks.count,
		     first = last ? (size_t)(last - folder->weeks.items) : 0;

	for (size_t step = 1, taken = 0; step <= count && taken < WEEKS_IN_TURN; step++) {
		struct week_state *state = &folder->weeks.items[(first + count - step) % count];

		if (!(wanted ? state->marks & wanted : state->has_entry))
			continue;
		state->marks |= mark;
		*turn = state->since;
		taken++;
	}
}

static int reach_back(struct night *night, const char *mark, struct error *err)
{
	struct archiver *archiver = night->archiver;

	if (asker_find_oldest(&archiver->asker, 0, err) < 0)
		return -1;
	folder_reach(&archiver->folder,
		     (struct window){ archiver->asker.oldest - 1, archiver->asker.now },
		     WEEK_NEW | WEEK_QUIET);
	return folder_save(&archiver->folder, err) < 0 ? -1
						       : store_write_text(mark, span_of(""), err);
}

static int plan_night(struct night *night, struct error *err)
{
	struct folder *folder = &night->archiver->folder;
	const int64_t now = night->archiver->asker.now;
	OWNED char *mark = store_path(&folder->store, BEGINNING_MARK);
	const bool has_begun = access(mark, F_OK) == 0 && folder->weeks.count;

	if (!has_begun && reach_back(night, mark, err) < 0)
		fail(night, (struct window){ 0 }, err);
	if (has_begun && now <= folder->weeks.items->since)
		return error_set(
			err,
			"it is now %s, which is before the first week in %s; is the clock right?",
			zone_format(folder->store.query->question->zone, now).text,
			folder->store.folder.data);
	folder_reach(folder, (struct window){ now - 1, now }, WEEK_NEW);
	night->weeks = (struct window){ folder->weeks.items->since, now };
	take_turns(night, &folder->notes.turn, 0, WEEK_UNSEEN);
	return 0;
}

static void plan_period(struct night *night)
{
	struct archiver *archiver = night->archiver;
	const bool renews = archiver->archive->query->refresh || archiver->update.replaces;

	night->weeks = archiver->period;
	folder_reach(&archiver->folder, night->weeks, WEEK_NEW);
	VECTOR_EACH(state, &archiver->folder.weeks) {
		if (!is_in_reach(night, state))
			continue;
		state->marks |= renews ? WEEK_REFRESH : state->has_entry ? WEEK_UNSEEN : 0;
		state->needs_readings = true;
	}
}

static void verify_weeks(struct night *night)
{
	struct archiver *archiver = night->archiver;
	struct error err;

	VECTOR_EACH(state, &archiver->folder.weeks) {
		if (!state->has_entry)
			state->marks &= WEEK_NEW | WEEK_QUIET | WEEK_GAP | WEEK_REFRESH;
		if ((state->marks & WEEK_UNSEEN) &&
		    (!archiver->update.has_period || is_in_reach(night, state)) &&
		    week_verify(archiver, state, &err) < 0)
			archive_fail(archiver->archive, &err);
		if (!state->has_entry && !(state->marks & WEEK_GAP))
			state->marks |= WEEK_DUE;
	}
}

/* Whether sacct answers at all, or each of ten years' weeks would wait for its timeout. */
static bool is_reachable(struct asker *asker)
{
	SCOPED(dataset) nothing = { 0 };
	struct error unused;

	return asker_probe(asker, (struct window){ YEAR_1971, YEAR_1971 + 1 }, &nothing, &unused) ==
	       0;
}

static void learn_of_cluster(struct night *night, struct answer *answer)
{
	struct archiver *archiver = night->archiver;
	const struct capacity_facts *facts = &archiver->asker.facts;
	const int64_t end = history_end(&facts->history, archiver->folder.store.cluster);

	if (facts->failure.text[0]) {
		night->capacity_failure = facts->failure;
		night->lacks_context = true;
	}
	if (end && answer->data.sources.items->window.until >= archiver->asker.now)
		archiver->folder.notes.is_retired = end < archiver->asker.now;
	if (!night->lacks_controller)
		night->lacks_controller = !unfinished_ask_controllers(archiver->archive->query,
								      &answer->data, ALL_TIME);
}

static int get_answer(struct night *night, struct window weeks, struct answer *answer,
		      struct error *err)
{
	struct asker *asker = &night->archiver->asker;
	const struct warnings *warnings;

	if (asker_ask(asker, weeks, true, answer, err) < 0) {
		night->is_stopped = !is_reachable(asker);
		return -1;
	}
	warnings = &answer->data.sources.items->warnings;
	night->is_stopped = warnings->of[WARNING_PRIVATE_DATA].count > 0;
	if (night->is_stopped)
		return error_set(err, "private-data: %s; an archive must be whole, so %s",
				 warnings->of[WARNING_PRIVATE_DATA].example,
				 warning_kinds[WARNING_PRIVATE_DATA].remedy);
	learn_of_cluster(night, answer);
	return 0;
}

/* If several weeks fail together, or share a bad row, each is tried alone. */
static void update_weeks(struct night *night, struct window weeks)
{
	struct archiver *archiver = night->archiver;
	struct answer answer = { 0 };
	struct error err;
	const int result = get_answer(night, weeks, &answer, &err);
	const bool goes_apart = window_length(weeks) > WEEK_S && !night->is_stopped &&
				(result < 0 || warnings_met(&answer.data.sources.items->warnings));

	if (result < 0 && !goes_apart)
		fail(night, weeks, &err);
	for (int64_t until = weeks.until; until > weeks.since && !night->is_stopped;
	     until -= WEEK_S) {
		const struct window week = week_around(until - 1);

		if (goes_apart)
			update_weeks(night, week);
		else if (result == 0 &&
			 week_take(archiver, folder_week(&archiver->folder, week.since), &answer,
				   &err) < 0)
			fail(night, week, &err);
	}
	dataset_release(&answer.data);
}

static bool can_tell_more(struct night *night, struct window week)
{
	struct capacity_facts *facts = &night->archiver->asker.facts;

	if (!night->lacks_context) {
		capacity_facts_ask(facts, week, &facts->clusters);
		night->lacks_context = facts->failure.text[0];
	}
	return !night->lacks_context;
}

static bool can_tell_causes(struct night *night, struct window week)
{
	const struct asker *asker = &night->archiver->asker;

	/* Asking for the week's capacity may be what finds that the sizes are not told. */
	return !asker_lacks_causes(asker) && can_tell_more(night, week) &&
	       !asker_lacks_causes(asker);
}

/* An entry that is still unseen could not be read. */
static bool has_mark(const struct night *night, const struct week_state *state, unsigned marks)
{
	return state && is_in_reach(night, state) && (state->marks & marks) &&
	       !(state->marks & WEEK_UNSEEN);
}

/* The newest weeks come first, since they are the most wanted, and the evidence for the rest. */
static void update_all(struct night *night)
{
	struct folder *folder = &night->archiver->folder;

	for (int64_t until = night->weeks.until;
	     until > night->weeks.since && !night->is_stopped;) {
		struct window weeks = week_around(until - 1);
		const struct week_state *state = folder_week(folder, weeks.since);

		while (has_mark(night, state, WEEK_OPEN) &&
		       has_mark(night, folder_week(folder, weeks.since - 1), WEEK_OPEN))
			weeks.since -= WEEK_S;
		if (has_mark(night, state, WEEK_WANTED) ||
		    (has_mark(night, state, WEEK_COARSE) && can_tell_more(night, weeks)) ||
		    (has_mark(night, state, WEEK_BARE) && can_tell_causes(night, weeks)))
			update_weeks(night, weeks);
		until = weeks.since;
	}
}

static void mark_gaps(struct night *night)
{
	struct folder *folder = &night->archiver->folder;

	if (!night->archiver->update.has_period)
		take_turns(night, &folder->notes.gap_turn, WEEK_GAP, WEEK_DUE);
	VECTOR_EACH(state, &folder->weeks)
		if (night->archiver->update.has_period && has_mark(night, state, WEEK_GAP))
			state->marks |= WEEK_DUE;
}

static void tell_news(struct night *night)
{
	const struct archiver *archiver = night->archiver;
	struct folder *folder = &night->archiver->folder;
	const struct query *query = folder->store.query;
	const struct capacity_facts *facts = &archiver->asker.facts;
	struct error note;

	if (window_length(archiver->gone)) {
		error_set(&note,
			  "cluster %s: between %s and %s, some jobs are in neither Slurm nor the "
			  "archive, "
			  "and reports will say so; if you have a copy, take it in with --import",
			  folder->store.cluster,
			  zone_format(query->question->zone, archiver->gone.since).text,
			  zone_format(query->question->zone, archiver->gone.until).text);
		query->notice(note.text);
	}
	if (night->capacity_failure.text[0] && !folder->notes.is_silent) {
		error_prefix(&night->capacity_failure,
			     "cluster %s: its jobs are stored, but not all of its capacity",
			     folder->store.cluster);
		query->notice(night->capacity_failure.text);
	}
	if (night->capacity_failure.text[0] || facts->asked.count > facts->silent.count)
		folder->notes.is_silent = night->capacity_failure.text[0] != '\0';
}

static int visit_weeks(struct night *night, struct error *err)
{
	struct archiver *archiver = night->archiver;
	struct folder *folder = &archiver->folder;
	const uint32_t failures = archiver->archive->failures.count;

	folder_prepare(folder);
	folder->notes.ended = 0;
	archiver->asker.fetch.taken = folder->notes.taken;
	if (folder->notes.evidence <= archiver->asker.now)
		archiver->asker.evidence = folder->notes.evidence;
	if (archiver->update.has_period)
		plan_period(night);
	else if (plan_night(night, err) < 0)
		return -1;
	archiver->asker.fetch.whole = night->weeks;

	/* Weeks that are never reached must not pass for lost ones. */
	if (folder_save(folder, err) < 0)
		return -1;
	if (corrections_finish(folder, err) < 0)
		fail(night, (struct window){ 0 }, err);
	verify_weeks(night);
	mark_gaps(night);
	update_all(night);
	tell_news(night);
	archive_readings_save(archiver->archive, folder, night->weeks,
			      !archiver->update.has_period &&
				      archiver->archive->failures.count == failures);
	folder->notes.evidence = archiver->asker.evidence;
	return folder_save(folder, err);
}

void night_run(struct archiver *archiver)
{
	struct night night = { archiver, .lacks_context = !archiver->accounts };
	struct error err;

	asker_open(&archiver->asker, archiver->archive->query, archiver->folder.store.cluster,
		   archiver->period, true);
	archiver->asker.wants_reservations = archiver->asker.facts.wants_sizes = true;
	if (visit_weeks(&night, &err) < 0)
		fail(&night, (struct window){ 0 }, &err);
	dataset_release(&archiver->unfinished);
	asker_close(&archiver->asker);
}
