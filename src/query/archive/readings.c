#include "query/archive/readings.h"

#include <inttypes.h>

#include "gpuacct/model/merge.h"

/* In a cluster's folder: earlier runs have all readings from before the time that it holds. */
#define PROGRESS_MARK ".readings-until"

/* Records may be copied from the nodes late, and samples be written late. */
#define LATENESS_S (2 * DAY_S)

static int64_t read_progress(const char *path, int64_t now)
{
	SCOPED(buffer) text = { 0 };
	struct error unused;
	int64_t until;

	if (store_read_text(path, &text, &unused) <= 0 ||
	    !span_to_number(span_trim(buffer_span(&text)), &until) || until > now)
		until = 0;
	return until;
}

static int write_progress(const char *path, int64_t until, struct error *err)
{
	SCOPED(buffer) text = { 0 };

	buffer_printf(&text, "%" PRId64 "\n", until);
	return store_write_text(path, buffer_span(&text), err);
}

/* An entry that cannot be read has been named already, or will be in its turn. */
static int save_week(const struct folder *folder, struct window week, struct error *err)
{
	struct query *query = folder->store.query;
	const int64_t now = query->question->now;
	SCOPED(dataset) entry = { 0 };
	int result = 0;

	if (folder_load(folder, week.since, true, &entry, err) == ENTRY_WHOLE &&
	    (result = merge_dataset(&entry, err)) == 0) {
		const uint64_t before = reading_set_extent(&entry.runs.readings);

		result = busy_source_read(&query->busy,
					  (struct window){ week.since, LESSER(week.until, now) },
					  &entry.runs, err);
		if (result == 0 && reading_set_extent(&entry.runs.readings) != before)
			result = store_save(&folder->store, week.since, &entry, false, err);
	}
	return result;
}

void archive_readings_save(struct archive *archive, const struct folder *folder,
			   struct window window, bool is_whole)
{
	const struct query *query = archive->query;
	bool has_failed = false;
	int64_t saved_until;
	struct error err;
	OWNED char *path = NULL;

	if (!query->busy.options.from)
		return;
	path = store_path(&folder->store, PROGRESS_MARK);
	saved_until = read_progress(path, query->taken);
	VECTOR_EACH(state, &folder->weeks) {
		const struct window week = week_around(state->since);

		if (!state->has_entry || !windows_meet(week, window) ||
		    (!state->needs_readings && week.until + LATENESS_S <= saved_until) ||
		    save_week(folder, week, &err) == 0)
			continue;
		has_failed = true;
		saved_until = LESSER(saved_until, state->since);
		error_prefix(&err,
			     "cluster %s: its jobs are stored, but not their readings from %s on",
			     folder->store.cluster, store_week(&folder->store, week.since).label);
		archive_fail(archive, &err);
		break;
	}
	/* A source that gave nothing may be the wrong one, so its time is asked for again. */
	if ((has_failed || (is_whole && query->busy.has_readings)) &&
	    write_progress(path, has_failed ? saved_until : window.until, &err) < 0)
		archive_fail(archive, &err);
}

void archive_readings_tell(const struct archive *archive)
{
	const struct query *query = archive->query;
	const struct warning *skipped = &query->busy.warnings.of[WARNING_ROWS_SKIPPED];
	struct error note;

	if (skipped->count) {
		error_set(&note, "%s, and is left out", skipped->example);
		query->notice(note.text);
	}
	if (!archive->failures.count && busy_source_is_amiss(&query->busy, &note))
		query->notice(note.text);
}
