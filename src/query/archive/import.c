/* --import: files become entries, or add to them what they lack. */
#include "gpuacct/query/archive.h"

#include "gpuacct/base/windows.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/input/paths.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/capture.h"
#include "query/archive/corrections.h"
#include "query/archive/digest.h"
#include "query/archive/edit.h"
#include "query/archive/import_file.h"
#include "query/archive/lock.h"
#include "query/archive/replace.h"

struct import {
	struct archive archive;
	struct window period;
	VECTOR(struct import_file) files;
	struct intern clusters;
};

static bool is_of(const struct source *source, const char *cluster)
{
	return intern_has(&source->filter.names[FACET_CLUSTER], cluster);
}

/* The part of the period that a file has of a cluster. */
static struct window reach_of(const struct import_file *file, const char *cluster)
{
	VECTOR_EACH(source, &file->data.sources)
		if (is_of(source, cluster))
			return file->reach;
	return (struct window){ 0 };
}

/* It was cut by --replace, or was still running when Slurm last showed it. */
static bool is_incomplete(const struct run_set *set, const struct run *run)
{
	return run->ending != RUN_FINISHED ||
	       strcmp(run_label(set, run, FIELD_STATE), "RUNNING") == 0 ||
	       strstr(run_label(set, run, FIELD_CAPTURED), CUT_MARK);
}

/* Whether a file's row has what the archive's lacks, though it is not the later capture. */
static bool completes(const struct dataset *fresh, const struct run *run,
		      const struct run_set *known, const struct run *old)
{
	if (!run->submit && old->allocation &&
	    run_allocation(&fresh->runs, run)->gpus != run_allocation(known, old)->gpus)
		return false;
	if (strstr(run_label(known, old, FIELD_CAPTURED), CUT_MARK)) {
		VECTOR_EACH(source, &fresh->sources)
			if (windows_meet(source_known(source),
					 (struct window){ old->end, run->end }))
				return true;
		return false;
	}
	return is_incomplete(known, old) && !run_is_imported(known, old) &&
	       run->ending == RUN_FINISHED && run->end != old->end &&
	       run_is_imported(&fresh->runs, run);
}

static void let_rows_complete(struct dataset *fresh, const struct run_set *known)
{
	SCOPED(buffer) capture = { 0 };
	SCOPED(run_index) index = { 0 };

	run_index_make(&index, known);
	VECTOR_EACH(run, &fresh->runs.runs) {
		const struct run *old = run_index_find(&index, &fresh->runs, run);

		if (!old || !completes(fresh, run, known, old))
			continue;
		/* sacct -T moves a Start to its window. */
		if (old->start && run->start > old->start)
			run->start = old->start;
		buffer_reset(&capture);
		buffer_add_number(&capture, (uint64_t)run_captured(known, old) + 1, 1);
		run_set_label(&fresh->runs, run, FIELD_CAPTURED, buffer_span(&capture));
	}
}

static struct span id_of(const struct run_set *set, const struct run *run, struct buffer *id)
{
	buffer_reset(id);
	job_id_format(set, run->job, id);
	return buffer_span(id);
}

/*
 * Where Slurm gave all of a job, a file's other times for it are outdated, or in another zone. Such
 * a row is taken out of the file, since it may reach later weeks that Slurm's does not.
 */
static void drop_known_jobs(const struct edit *edit, struct dataset *file)
{
	const struct run_set *known = &edit->data.runs;
	struct run_set *set = &file->runs;
	struct windows unknown = { 0 };
	SCOPED(intern) jobs = { 0 };
	SCOPED(buffer) id = { 0 };
	size_t kept = 0;

	windows_append(&unknown, edit->week.window);
	VECTOR_EACH(source, &edit->data.sources)
		if (!source->is_stated)
			windows_remove(&unknown, source_known(source));
	VECTOR_EACH(run, &known->runs)
		if (!run_is_imported(known, run) && !is_incomplete(known, run))
			intern_add(&jobs, id_of(known, run, &id));
	VECTOR_EACH(run, &set->runs) {
		bool is_known = windows_meet(run_reach(run), edit->week.window) &&
				run_is_imported(set, run) &&
				strcmp(run_label(set, run, FIELD_CLUSTER),
				       edit->folder->store.cluster) == 0 &&
				intern_find(&jobs, id_of(set, run, &id));

		VECTOR_EACH(part, &unknown)
			is_known &= !windows_meet(*part, run_reach(run));
		if (!is_known)
			set->runs.items[kept++] = *run;
	}
	set->runs.count = kept;
	free(unknown.items);
}

/* A number that was given would stand over what Slurm recorded. */
static void add_capacity(struct capacity *capacity, const struct capacity *from,
			 struct window window, const char *cluster)
{
	SCOPED(capacity) own = { 0 };
	bool is_recorded = false;
	size_t kept = 0;

	VECTOR_EACH(snapshot, &capacity->snapshots)
		is_recorded |= snapshot->origin == CAPACITY_EVENTS;
	capacity_add_all(&own, from, window);
	VECTOR_EACH(snapshot, &own.snapshots)
		if (span_is(intern_span(&own.names, snapshot->cluster), cluster) &&
		    !(capacity_snapshot_is_given(snapshot) && (is_recorded || snapshot->scope)))
			own.snapshots.items[kept++] = *snapshot;
	own.snapshots.count = kept;
	capacity_add_all(capacity, &own, window);
}

/* A file closes a gap only if it has jobs that are as old, since it may be from after the loss. */
static void add_sources(const struct edit *edit, const struct import_file *file,
			struct window window, struct dataset *fresh)
{
	const char *cluster = edit->folder->store.cluster;
	struct window gap = capture_gap(&edit->data, edit->week.window);

	/* A purge that showed here would show in a dump of that time too. */
	VECTOR_EACH(source, &edit->data.sources)
		gap.since = GREATER(gap.since, source->purged_until);
	VECTOR_EACH(source, &file->data.sources) {
		struct source *copy;

		if (!is_of(source, cluster) || !windows_meet(source_known(source), window))
			continue;
		copy = dataset_copy_source(fresh, source, window_overlap(source->window, window),
					   cluster);
		if (windows_meet(gap, source_known(copy)) && file->first_end >= gap.until)
			copy->known_since =
				GREATER(copy->known_since, LESSER(gap.until, copy->window.until));
	}
}

static void add_file(struct edit *edit, const struct dataset *file, struct window window,
		     struct dataset *fresh)
{
	const char *cluster = edit->folder->store.cluster;

	VECTOR_EACH(run, &file->runs.runs)
		if (windows_meet(run_reach(run), window) &&
		    strcmp(run_label(&file->runs, run, FIELD_CLUSTER), cluster) == 0)
			run_set_copy(&fresh->runs, &file->runs, run);
	reading_set_add(&fresh->runs.readings, &file->runs.readings, window);
	dataset_add_words(fresh, file);
	add_capacity(&edit->data.capacity, &file->capacity, window, cluster);
	reservation_set_add_all(&fresh->reservations, &file->reservations, cluster, window);
	account_tree_add_all(&fresh->accounts, &file->accounts, cluster, window);
}

/* The first file that has some of a cluster's week, or NULL. */
static const struct import_file *file_for(const struct import *import, const char *cluster,
					  struct window week)
{
	VECTOR_EACH(file, &import->files)
		if (windows_meet(reach_of(file, cluster), week))
			return file;
	return NULL;
}

/* A dump needs a source, though this one covers nothing. */
static void add_bare_source(const struct import_file *file, struct edit *edit)
{
	struct source *source = dataset_copy_source(&edit->data, file->data.sources.items,
						    edit->week.window, edit->folder->store.cluster);

	source->captured = edit->week.window.since;
	source->is_settled = source->is_first = false;
	source->warnings.of[WARNING_PRIVATE_DATA].count = 0;
}

static uint64_t digest_of_entry(const struct edit *edit)
{
	const struct question *asked = edit->folder->store.query->question;
	const struct question question = { edit->week, asked->zone, .now = asked->now };
	uint64_t sum = digest_of_jobs(&edit->data, edit->week.window);
	SCOPED(buffer) notes = { 0 };
	struct span rest, line;

	dump_notes_write(&edit->data, &question, &notes);
	for (rest = buffer_span(&notes); span_split(&rest, '\n', &line);)
		sum += span_starts(line, "#alive") ? 0 : span_digest(0, line);
	return sum;
}

static int import_week(const struct import *import, const struct import_file *first,
		       struct edit *edit, struct error *err)
{
	const struct window window = window_overlap(edit->week.window, import->period);
	struct folder *folder = edit->folder;
	const uint64_t before = digest_of_entry(edit);
	struct dataset fresh = { 0 };

	VECTOR_EACH(file, &import->files) {
		if (!windows_meet(reach_of(file, folder->store.cluster), window))
			continue;
		drop_known_jobs(edit, &file->data);
		add_sources(edit, file, window, &fresh);
		add_file(edit, &file->data, window, &fresh);
	}
	let_rows_complete(&fresh, &edit->data.runs);
	capture_keep_names(&fresh.runs, &edit->data.runs, (struct window){ 0 });
	reservation_set_keep_owners(&fresh.reservations, &edit->data.reservations,
				    (struct window){ 0 });
	renames_apply(folder->renames, &fresh);
	dataset_move(&edit->data, &fresh);
	if (edit_merge(edit, err) < 0)
		return -1;
	if (digest_of_entry(edit) == before)
		return 0;
	if (edit->data.sources.count == 0)
		add_bare_source(first, edit);
	folder_week(folder, window.since)->marks |= WEEK_UNSEEN | WEEK_QUIET;
	return edit_save(edit, false, err);
}

static int import_cluster(struct import *import, struct folder *folder, struct error *err)
{
	const char *cluster = folder->store.cluster;
	struct window reach = { 0 };
	int64_t oldest = folder->notes.oldest ? folder->notes.oldest : INT64_MAX;

	VECTOR_EACH(file, &import->files) {
		reach = window_around(reach, reach_of(file, cluster));
		if (window_length(reach_of(file, cluster)))
			oldest = LESSER(oldest, GREATER(file->first_job, file->reach.since));
	}
	folder_prepare(folder);
	folder_reach(folder, reach, WEEK_NEW | WEEK_QUIET);
	folder->notes.ended = 0;
	folder->notes.oldest = oldest == INT64_MAX ? 0 : oldest;
	if (folder_save(folder, err) < 0)
		return -1;
	if (corrections_finish(folder, err) < 0)
		archive_fail(&import->archive, err);
	VECTOR_EACH(state, &folder->weeks) {
		const struct import_file *first =
			file_for(import, cluster, week_around(state->since));
		SCOPED(edit) edit = { 0 };

		if (!first)
			continue;
		if (edit_open(&edit, folder, state->since, err) < 0 ||
		    import_week(import, first, &edit, err) < 0)
			archive_fail(&import->archive, err);
	}
	return folder_save(folder, err);
}

static int read_files(struct import *import, struct query *query, const struct file_list *list,
		      struct error *err)
{
	const struct filter *filter = &query->question->filter;
	struct made_up_ids ids = { 0 };
	int result = 0;

	for (size_t i = 0; i < list->files.count && result == 0; i++) {
		struct import_file *file = VECTOR_PUSH(&import->files);

		*file = (struct import_file){ 0 };
		result = import_file_read(file, query, list->files.items[i].path, import->period,
					  &ids, err);
		VECTOR_EACH(source, &file->data.sources) {
			const struct intern *own = &source->filter.names[FACET_CLUSTER];

			for (uint32_t id = 1; id <= own->count && window_length(file->reach); id++)
				if (filter_passes(filter, FACET_CLUSTER, intern_string(own, id)))
					intern_add(&import->clusters, intern_span(own, id));
		}
	}
	MAP_RELEASE(&ids.counts);
	if (result == 0 && import->clusters.count == 0)
		return error_set(err, "the files have no job%s%s",
				 filter->names[FACET_CLUSTER].count ? " of that cluster" : "",
				 import->period.since == ALL_TIME.since ? "" : " in that period");
	return result;
}

static int import_all(struct import *import, struct query *query, struct error *err)
{
	const int result = archive_open(&import->archive, query, err);

	for (uint32_t id = 1; id <= import->clusters.count && result == 0; id++) {
		struct folder folder;

		if (folder_open(&folder, query, &import->archive.renames,
				intern_string(&import->clusters, id), err) < 0 ||
		    import_cluster(import, &folder, err) < 0)
			archive_fail(&import->archive, err);
		folder_close(&folder);
	}
	return archive_close(&import->archive, result,
			     "lacks some of the import; nothing in it was lost, so run it again",
			     err);
}

int archive_import(struct query *query, const char *const *paths, size_t count, bool has_period,
		   struct error *err)
{
	struct import import = { .period = has_period ? query->question->period.window : ALL_TIME };
	SCOPED(file_list) list = { 0 };
	int result = 0;

	import.period.until = LESSER(import.period.until, query_now(query));
	for (size_t i = 0; i < count && result == 0; i++)
		result = file_list_add(&list, paths[i], err);
	if (result < 0 || read_files(&import, query, &list, err) < 0)
		result = error_prefix(err, "nothing was imported");
	else
		result = import_all(&import, query, err);
	VECTOR_EACH(file, &import.files)
		dataset_release(&file->data);
	free(import.files.items);
	intern_release(&import.clusters);
	return result;
}
