#include "query/archive_readings.h"

#include <fcntl.h>
#include <inttypes.h>

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/base/io.h"
#include "gpuacct/model/merge.h"

/* In a cluster's folder: it holds `saved_until`. */
#define PROGRESS_MARK "/.readings-until"

/* Records may be copied from the nodes late, and samples be written late. */
#define LATENESS_S (2 * DAY_S)

void archive_readings_begin(struct readings_progress *progress, const struct store *store)
{
	struct buffer path = { 0 }, text = { 0 };
	int fd;

	buffer_printf(&path, "%s" PROGRESS_MARK, store->folder.data);
	fd = open(path.data, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || io_read_all(fd, 32, &text) < 0 ||
	    !span_to_number(span_trim(buffer_span(&text)), &progress->saved_until) ||
	    progress->saved_until > store->query->taken)
		progress->saved_until = 0;
	io_close(&fd);
	buffer_release(&path);
	buffer_release(&text);
}

/* A sum that grows whenever a reading is added, or gives way to one that has more. */
static uint64_t extent_of(const struct reading_set *set)
{
	uint64_t extent = 0;

	VECTOR_EACH(reading, &set->readings)
		extent += (uint64_t)window_length(reading_window(reading)) + reading->measured +
			  reading->metered + (reading->peak_memory > 0);
	return extent;
}

bool archive_readings_add(struct readings_progress *progress, struct store *store,
			  const struct period *week, struct dataset *entry, bool is_forced)
{
	struct query *query = store->query;
	struct window window = { week->window.since,
				 LESSER(week->window.until, query->question->now) };
	struct error err;

	if (!query->busy.options.from || progress->has_failed ||
	    (!is_forced && week->window.until + LATENESS_S <= progress->saved_until))
		return false;
	if (merge_dataset(entry, query->question->now, &err) == 0) {
		uint64_t before = extent_of(&entry->runs.readings);

		if (busy_source_read(&query->busy, window, &entry->runs, &err) == 0)
			return extent_of(&entry->runs.readings) != before;
	}
	progress->has_failed = true;
	progress->saved_until = LESSER(progress->saved_until, week->window.since);
	error_prefix(&err, "cluster %s: its jobs are stored, but not their readings from %s on",
		     store->cluster, week->label);
	query->notice(err.text);
	return false;
}

int archive_readings_end(struct readings_progress *progress, const struct store *store,
			 bool is_whole, struct error *err)
{
	const struct query *query = store->query;
	struct buffer path = { 0 }, text = { 0 };
	struct atomic_file file = { 0 };
	bool has_failed;

	/* A source that gave nothing may be the wrong one, so its time is asked for again. */
	if (!progress->has_failed && !(is_whole && query->busy.has_readings))
		return 0;
	buffer_printf(&path, "%s" PROGRESS_MARK, store->folder.data);
	buffer_printf(&text, "%" PRId64 "\n",
		      progress->has_failed ? progress->saved_until : store->fetch.whole.until);
	has_failed = atomic_file_open(&file, path.data, 0644, err) < 0 ||
		     atomic_file_write(&file, buffer_span(&text), err) < 0 ||
		     atomic_file_sync(&file, err) < 0 || atomic_file_commit(&file, err) < 0;
	atomic_file_release(&file);
	buffer_release(&path);
	buffer_release(&text);
	return has_failed ? -1 : 0;
}
