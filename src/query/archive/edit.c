#include "query/archive/edit.h"

#include "gpuacct/base/windows.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/corrections.h"
#include "query/archive/digest.h"
#include "query/archive/flaws.h"
#include "query/archive/replace.h"

/* A run that lies in several weeks is in each of them, so the nearest two have all that matter. */
static void take_from_neighbour(struct edit *edit, bool is_later)
{
	const struct folder *folder = edit->folder;
	const struct week_state *state =
		folder_neighbour(folder, edit->week.window.since, is_later);
	SCOPED(dataset) entry = { 0 };
	struct error unused;

	if (state && folder_load(folder, state->since, true, &entry, &unused) == ENTRY_WHOLE &&
	    merge_runs(&entry.runs, &unused) == 0) {
		run_set_add_reaching(&edit->data.runs, &entry.runs, edit->week.window);
		run_set_add_reaching(&edit->neighbours, &entry.runs, edit->week.window);
		dataset_add_words(&edit->data, &entry);
		reservation_set_add_all(&edit->data.reservations, &entry.reservations, NULL,
					edit->week.window);
		if (!is_later)
			capacity_add_all(&edit->earlier, &entry.capacity, ALL_TIME);
	}
}

/* It may have been moved from any time since Submit, or been seen in any later week. */
static struct window weeks_of(const struct run *run)
{
	return (struct window){ run->submit ? LESSER(run->submit, run_reach(run).since)
					    : run_reach(run).since,
				run->ending == RUN_FINISHED ? run_reach(run).until : UINT32_MAX };
}

int edit_open(struct edit *edit, struct folder *folder, int64_t instant, struct error *err)
{
	struct dataset *data = &edit->data;

	*edit = (struct edit){ folder, .week = store_week(&folder->store, instant) };
	edit->state = folder_load(folder, instant, true, data, err);
	if (edit->state == ENTRY_CLOSED)
		return error_advise(err, "it is left as it is");
	if (edit->state == ENTRY_DAMAGED) {
		error_prefix(err, "a damaged entry is set aside, and made again");
		folder->store.query->notice(err->text);
	}
	take_from_neighbour(edit, false);
	take_from_neighbour(edit, true);
	if (folder_merge(folder, data, err) < 0)
		return -1;
	VECTOR_EACH(run, &data->runs.runs) {
		const uint64_t digest = digest_of_run(data, run, 0);

		intern_add(&edit->digests, BYTES_OF(digest));
		if (!window_holds(edit->week.window, weeks_of(run)))
			run_set_copy(&edit->long_runs, &data->runs, run);
	}
	return 0;
}

int edit_merge(struct edit *edit, struct error *err)
{
	if (folder_merge(edit->folder, &edit->data, err) < 0)
		return -1;
	flaws_drop_mended(&edit->data);
	return 0;
}

/* Add the runs that changed and that other entries have or need. Returns the time of those. */
static struct window find_corrections(const struct edit *edit, struct dataset *corrections)
{
	const struct dataset *data = &edit->data;
	const struct week_state *before =
		folder_neighbour(edit->folder, edit->week.window.since, false);
	const struct week_state *after =
		folder_neighbour(edit->folder, edit->week.window.since, true);
	struct window all = { 0 };
	SCOPED(run_index) long_runs = { 0 };

	run_index_make(&long_runs, &edit->long_runs);
	VECTOR_EACH(run, &data->runs.runs) {
		const struct run *old = run_index_find(&long_runs, &data->runs, run);
		struct window window = window_around(weeks_of(run), weeks_of(old ? old : run));
		uint64_t digest;

		/* If it was once longer, its copies in later weeks must not outlast a cut. */
		if (strstr(run_label(&data->runs, run, FIELD_CAPTURED), CUT_MARK))
			window.until = UINT32_MAX;
		if (!(before && window.since < before->since + WEEK_S) &&
		    !(after && window.until > after->since))
			continue;
		digest = digest_of_run(data, run, 0);
		if (intern_find(&edit->digests, BYTES_OF(digest)))
			continue;
		run_set_copy(&corrections->runs, &data->runs, run);
		all = window_around(all, window);
	}
	reading_set_add(&corrections->runs.readings, &data->runs.readings, all);
	dataset_add_words(corrections, data);
	return all;
}

int edit_save(struct edit *edit, bool keeps_old, struct error *err)
{
	struct folder *folder = edit->folder;
	struct week_state *state = folder_week(folder, edit->week.window.since);
	SCOPED(dataset) corrections = { 0 };
	const struct window window = find_corrections(edit, &corrections);
	const bool has_corrections = corrections.runs.runs.count > 0;

	if ((has_corrections && corrections_add(folder, &corrections, window, err) < 0) ||
	    store_save(&folder->store, edit->week.window.since, &edit->data,
		       keeps_old || edit->state == ENTRY_DAMAGED, err) < 0)
		return -1;
	state->has_entry = true;
	state->marks &= ~(unsigned)WEEK_NEW;
	return has_corrections ? corrections_finish(folder, err) : 0;
}

void edit_release(struct edit *edit)
{
	dataset_release(&edit->data);
	capacity_release(&edit->earlier);
	intern_release(&edit->digests);
	run_set_release(&edit->long_runs);
	run_set_release(&edit->neighbours);
}
