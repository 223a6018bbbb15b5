#include "query/archive/replace.h"

#include "gpuacct/base/windows.h"
#include "gpuacct/model/run_index.h"
#include "gpuacct/model/runaways.h"

static void clear_sources(struct dataset *entry, struct window week, struct window period,
			  const char *cluster)
{
	const struct window sides[] = { { week.since, period.since },
					{ period.until, week.until } };
	struct dataset kept = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(sides); i++)
		VECTOR_EACH(source, &entry->sources)
			if (windows_meet(source->window, sides[i]))
				dataset_copy_source(&kept, source,
						    window_overlap(source->window, sides[i]),
						    cluster);
	while (entry->sources.count)
		dataset_remove_source(entry, entry->sources.items);
	dataset_move(entry, &kept);
}

void replace_clear(struct dataset *entry, struct window week, struct window period,
		   const char *cluster)
{
	const struct window sides[] = { { week.since, period.since },
					{ period.until, week.until } };
	/* Other weeks have a reservation that reaches out of the period, so it stays whole. */
	const struct window beyond[] = { { ALL_TIME.since, period.since },
					 { period.until, ALL_TIME.until } };
	struct dataset kept = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
		capacity_add_all(&kept.capacity, &entry->capacity, sides[i]);
		account_tree_add_all(&kept.accounts, &entry->accounts, NULL, sides[i]);
		reservation_set_add_all(&kept.reservations, &entry->reservations, NULL, beyond[i]);
		reading_set_add(&kept.runs.readings, &entry->runs.readings, sides[i]);
	}
	clear_sources(entry, week, period, cluster);
	capacity_release(&entry->capacity);
	account_tree_release(&entry->accounts);
	reservation_set_release(&entry->reservations);
	reading_set_release(&entry->runs.readings);
	dataset_move(entry, &kept);
	reservation_set_merge(&entry->reservations);
}

static int uncover(const struct folder *folder, struct week_state *state, struct window period,
		   struct error *err)
{
	const struct window week = week_around(state->since);
	SCOPED(dataset) entry = { 0 };
	const enum entry_state found = folder_load(folder, week.since, true, &entry, err);

	if (found != ENTRY_WHOLE)
		return -(found == ENTRY_CLOSED);
	clear_sources(&entry, week, period, folder->store.cluster);
	folder_add_loss(folder, window_overlap(week, period), &entry);
	state->is_set_aside = folder_merge(folder, &entry, err) == 0 &&
			      store_save(&folder->store, week.since, &entry, true, err) == 0;
	return state->is_set_aside ? 0 : -1;
}

int replace_uncover(const struct folder *folder, struct window cut, struct window period,
		    struct error *err)
{
	VECTOR_EACH(state, &folder->weeks)
		if ((state->marks & WEEK_REFRESH) && !state->is_set_aside &&
		    windows_meet(week_around(state->since), cut) &&
		    uncover(folder, state, period, err) < 0)
			return -1;
	return 0;
}

/* What is left before the period. Even with no length, it overrules the other weeks' copies. */
static void cut_at_start(struct run *run, struct window period)
{
	const int64_t since = run->start ? run->begin : run_reach(run).since;

	if (run->start && run->submit && run_reach(run).since >= period.since)
		run->allocation = 0;
	run->end = (uint32_t)GREATER(since, period.since);
	run->ending = RUN_FINISHED;
}

/* What is left after it goes on as a resized job does, under a Submit of its own. */
static void add_rest(struct run_set *rests, const struct run_set *set, const struct run *run,
		     struct window period)
{
	struct run *rest = run_set_copy(rests, set, run);

	rest->submit = rest->eligible = (uint32_t)period.until;
}

struct window replace_cut_runs(struct edit *edit, struct window period, int64_t taken)
{
	const struct window own = window_overlap(edit->week.window, period);
	struct dataset *entry = &edit->data;
	SCOPED(run_index) elsewhere = { 0 };
	struct run_set *set = &entry->runs;
	struct dataset rests = { 0 };
	SCOPED(buffer) capture = { 0 };
	struct window cut = { 0 };
	size_t kept = 0;

	run_index_make(&elsewhere, &edit->neighbours);
	buffer_add_number(&capture, (uint64_t)taken, 1);
	buffer_add_string(&capture, CUT_MARK);
	VECTOR_EACH(run, &set->runs) {
		const struct window held = { run->begin, runaway_end(entry, run) };
		const bool is_gone = run_captured(set, run) < taken &&
				     (windows_meet(held, period) || window_has(period, held.since));

		if (is_gone && window_holds(own, run_reach(run)) &&
		    !run_index_find(&elsewhere, set, run))
			continue;
		if (is_gone) {
			cut = window_around(cut, window_overlap(held, period));
			run_set_label(set, run, FIELD_CAPTURED, buffer_span(&capture));
			if (held.until > period.until)
				add_rest(&rests.runs, set, run, period);
			cut_at_start(run, period);
		}
		set->runs.items[kept++] = *run;
	}
	set->runs.count = kept;
	dataset_move(entry, &rests);
	return cut;
}
