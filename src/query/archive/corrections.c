#include "query/archive/corrections.h"

#include <errno.h>
#include <unistd.h>

#include "gpuacct/base/windows.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/digest.h"
#include "query/wrong_clock.h"

#define CORRECTIONS_FILE ".corrections.txt.gz"

/* *window gets the weeks that they are for. The file's only source says no more than that. */
static enum entry_state load(const struct folder *folder, bool keep_all, struct dataset *runs,
			     struct window *window, struct error *err)
{
	OWNED char *path = store_path(&folder->store, CORRECTIONS_FILE);
	enum entry_state state = store_read(&folder->store, path, keep_all, runs, err);

	if (state == ENTRY_CLOSED && access(path, F_OK) < 0 && errno == ENOENT)
		state = ENTRY_MISSING;
	*window = runs->defaults.period.window;
	while (runs->sources.count)
		dataset_remove_source(runs, runs->sources.items);
	wrong_clock_distrust(runs, folder->store.query->taken + CLOCK_SLACK_S, OLDEST_CAPTURE);
	renames_apply(folder->renames, runs);
	return state;
}

int corrections_add(const struct folder *folder, struct dataset *runs, struct window window,
		    struct error *err)
{
	OWNED char *path = store_path(&folder->store, CORRECTIONS_FILE);
	struct period period = store_week(&folder->store, window.since);
	SCOPED(dataset) all = { 0 };

	if (load(folder, true, &all, &period.window, err) == ENTRY_CLOSED)
		return -1;
	period.window = window_around(period.window, window);
	dataset_move(&all, runs);
	dataset_add_source(&all, SOURCE_SLURM, path)->window = period.window;
	if (merge_runs(&all.runs, err) < 0)
		return -1;
	return store_write(&folder->store, path, &period, &all, true, false, err);
}

static int correct_entry(const struct folder *folder, struct window week, struct dataset *entry,
			 const struct dataset *corrections, struct error *err)
{
	struct dataset own = { 0 };
	SCOPED(run_index) stored = { 0 };
	uint64_t before;

	if (folder_merge(folder, entry, err) < 0)
		return -1;
	before = digest_of_jobs(entry, ALL_TIME); /* also the runs that no longer reach the week */
	run_index_make(&stored, &entry->runs);
	VECTOR_EACH(run, &corrections->runs.runs)
		if (windows_meet(run_reach(run), week) ||
		    run_index_find(&stored, &corrections->runs, run))
			run_set_copy(&own.runs, &corrections->runs, run);
	reading_set_add(&own.runs.readings, &corrections->runs.readings, week);
	dataset_move(entry, &own);
	dataset_add_words(entry, corrections);
	if (folder_merge(folder, entry, err) < 0)
		return -1;
	return digest_of_jobs(entry, ALL_TIME) == before
		       ? 0
		       : store_save(&folder->store, week.since, entry, false, err);
}

/* An entry that is lost takes them from its neighbours when it is made again. */
static int correct_week(const struct folder *folder, struct window week,
			const struct dataset *corrections, struct error *err)
{
	SCOPED(dataset) entry = { 0 };
	const enum entry_state state = folder_load(folder, week.since, true, &entry, err);

	return state == ENTRY_WHOLE ? correct_entry(folder, week, &entry, corrections, err)
				    : -(state == ENTRY_CLOSED);
}

int corrections_finish(const struct folder *folder, struct error *err)
{
	OWNED char *path = store_path(&folder->store, CORRECTIONS_FILE);
	SCOPED(dataset) corrections = { 0 };
	struct window window;
	const enum entry_state state = load(folder, true, &corrections, &window, err);
	int result = state == ENTRY_WHOLE ? merge_runs(&corrections.runs, err)
					  : -(state != ENTRY_MISSING);

	VECTOR_EACH(stored, &folder->weeks) {
		const struct window week = week_around(stored->since);
		struct error failure;

		if (stored->has_entry && windows_meet(week, window) &&
		    correct_week(folder, week, &corrections, &failure) < 0) {
			*err = failure;
			result = -1;
		}
	}
	if (state == ENTRY_DAMAGED || (state == ENTRY_WHOLE && result == 0))
		unlink(path);
	if (state == ENTRY_DAMAGED)
		return error_advise(err, "it is removed, so repeat the last --refresh or --import");
	return result < 0 ? error_prefix(err, "a changed run is not yet in all of its weeks") : 0;
}

int corrections_read(const struct folder *folder, struct dataset *data, struct error *err)
{
	struct dataset corrections = { 0 };
	struct window window;
	const enum entry_state state =
		load(folder, folder->store.query->reading.keep_all, &corrections, &window, err);

	dataset_move(data, &corrections);
	return state == ENTRY_WHOLE || state == ENTRY_MISSING ? 0 : -1;
}
