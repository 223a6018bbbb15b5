#include "gpuacct/query/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/events.h"
#include "query/archive_week.h"
#include "query/lookup.h"

/* Events may be purged sooner than jobs, so older weeks are tried until this many have none. */
#define MOST_EMPTY_WEEKS 27

/* In a cluster's folder: it says that no older jobs were left in Slurm. */
#define BEGINNING_MARK "/.backfilled"

static int64_t first_event(struct store *store, struct error *err)
{
	struct query *query = store->query;
	struct intern cluster = { 0 };
	struct history history = { 0 };
	struct buffer text = { 0 };
	int64_t first = query->question->now - 1;

	intern_add_string(&cluster, store->cluster);
	if (slurm_ask(&query->slurm,
		      events_command(&cluster, false, (struct window){ 0, INT32_MAX }, true), &text,
		      err) < 0 ||
	    events_parse(buffer_span(&text), query->question->zone, &history, err) < 0)
		first = -1;
	VECTOR_EACH(size, &history.sizes)
		first = LESSER(first, size->window.since);
	history_release(&history);
	intern_release(&cluster);
	buffer_release(&text);
	return first;
}

/* The start of the first week of which Slurm has anything, or -1. */
static int64_t find_beginning(struct store *store, struct error *err)
{
	struct fetch fetch = fetch_begin(store->query, store->cluster, (struct window){ 0 }, false);
	int64_t first = first_event(store, err);
	struct window week;

	if (first < 0)
		return -1;
	week = store_week(store, LESSER(first, store_first_week(store))).window;
	first = week.since;
	while (first - week.since < MOST_EMPTY_WEEKS * WEEK_S && week.since > 4 * WEEK_S) {
		struct dataset data = { 0 };
		const struct source *source;

		week = (struct window){ week.since - WEEK_S, week.since };
		source = fetch_window(&fetch, week, &data, err);
		if (source && source->has_jobs)
			first = week.since;
		dataset_release(&data);
		if (!source)
			return -1;
	}
	return first;
}

/* Weeks go oldest first, since those are the next to be purged. */
static int update_cluster(struct archiver *archiver, struct error *err)
{
	struct store *store = &archiver->store;
	struct window *whole = &store->fetch.whole;
	struct buffer mark = { 0 };
	int64_t since;
	bool backfills;
	int result = 0;

	buffer_printf(&mark, "%s" BEGINNING_MARK, store->folder.data);
	backfills = !archiver->update.has_period &&
		    (access(mark.data, F_OK) < 0 || store_first_week(store) == INT64_MAX);
	if (!archiver->update.has_period)
		whole->since = backfills ? find_beginning(store, err) : store_first_week(store);
	if (!archiver->update.has_period && whole->since < 0)
		result = -1;
	store_sweep(store);
	archive_readings_begin(&archiver->readings, store);
	for (since = whole->since; result == 0 && since < whole->until;) {
		struct period week = store_week(store, since);

		result = archive_week_update(archiver, &week, err);
		since = week.window.until;
		if (result == 0 && backfills) {
			int fd = open(mark.data, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

			io_close(&fd);
			backfills = false;
		}
	}
	for (;
	     result == 0 && since < LESSER(archiver->corrected_until, store->query->question->now);
	     since += WEEK_S) {
		struct period week = store_week(store, since);

		result = archive_week_follow(archiver, &week, err);
	}
	buffer_release(&mark);
	archiver->failures += archiver->readings.has_failed;
	if (result < 0)
		return -1;
	return archive_readings_end(&archiver->readings, store,
				    !archiver->update.has_period && !archiver->failures, err);
}

/* The lock goes with the process, so no crash leaves one behind. Returns its descriptor, or -1. */
static int lock_folder(struct query *query, struct error *err)
{
	const int64_t deadline_ns = io_clock_ns() + query->slurm.timeout_s * SECOND_NS;
	struct buffer path = { 0 };
	bool has_waited = false;
	int fd;

	buffer_printf(&path, "%s/.lock", query->archive);
	fd = io_make_parents(path.data, 0700) < 0
		     ? -1
		     : open(path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	buffer_release(&path);
	if (fd < 0)
		return error_set(err, "%s: cannot write: %s", query->archive, strerror(errno));
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			error_set(err, "%s: cannot lock it: %s", query->archive, strerror(errno));
		else
			error_set(err, "%s: another \"gpuacct archive\" is at work there",
				  query->archive);
		if (errno != EWOULDBLOCK || io_clock_ns() > deadline_ns) {
			io_close(&fd);
			return error_advise(err, "nothing was changed");
		}
		error_advise(err, "waiting for it");
		if (!has_waited)
			query->notice(err->text);
		has_waited = true;
		usleep(100000);
	}
	return fd;
}

/* A mistyped name would get a folder of empty weeks. */
static int find_clusters(struct query *query, struct error *err)
{
	const struct intern *named = &query->question->filter.names[FACET_CLUSTER];
	struct intern known = { 0 };
	int result = lookup_clusters(query, err);

	if (result == 0 && query->clusters.count == 0)
		result = lookup_local_clusters(query, err);
	if (result == 0 && named->count)
		result = accounting_names(&query->slurm, FACET_CLUSTER, &known, err);
	for (uint32_t id = 1; id <= named->count && result == 0; id++)
		if (!intern_find(&known, intern_span(named, id)))
			result = error_set(err,
					   "-M: Slurm knows no cluster %.80s; check its spelling",
					   intern_string(named, id));
	intern_release(&known);
	return result;
}

static void tell_of_readings(const struct query *query, bool has_failed)
{
	const struct warning *skipped = &query->busy.warnings.of[WARNING_ROWS_SKIPPED];
	struct error note;

	if (skipped->count) {
		error_set(&note, "%s, and is left out", skipped->example);
		query->notice(note.text);
	}
	if (!has_failed && busy_source_is_amiss(&query->busy, &note))
		query->notice(note.text);
}

int archive_update(struct query *query, struct archive_update update, struct error *err)
{
	struct account_tree accounts = { 0 };
	int lock = lock_folder(query, err), result = lock < 0 ? -1 : 0;
	size_t failures = 0;

	query->is_live = true;
	query->taken = time(NULL);
	if (result == 0)
		result = find_clusters(query, err);
	if (result == 0 &&
	    accounting_tree(&query->slurm,
			    (struct window){ 0, LESSER(query->question->now, query->taken) },
			    query->taken, &accounts, err) < 0)
		result = error_advise(err, "an archive needs all of it, so nothing was stored");
	query->busy.has_several_clusters = query->clusters.count > 1;
	for (uint32_t id = 1; result == 0 && id <= query->clusters.count; id++) {
		struct archiver archiver = { update, .accounts = &accounts };
		struct window whole = question_so_far(query->question);

		whole.until = LESSER(whole.until, query->taken);
		store_open(&archiver.store, query, true, intern_string(&query->clusters, id),
			   whole);
		if (update_cluster(&archiver, err) < 0) {
			query->notice(err->text);
			archiver.failures++;
		}
		failures += archiver.failures;
		archiver_release(&archiver);
	}
	query->progress("");
	tell_of_readings(query, failures > 0);
	account_tree_release(&accounts);
	io_close(&lock);
	if (failures)
		return error_set(err,
				 "%s is not up to date; nothing in it was lost, and the next run "
				 "carries on from here",
				 query->archive);
	return result;
}
