#include "query/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/model/merge.h"
#include "query/capacity.h"
#include "query/purged_jobs.h"

/* slurmdbd may learn late of a job's end, so a week has settled only this long after its own. */
#define SETTLING_S DAY_S

static const char *extension_of(const struct store *store)
{
	return store->is_archive ? ".txt.gz" : ".txt";
}

void store_open(struct store *store, struct query *query, bool is_archive, const char *cluster,
		struct window whole)
{
	struct error unused;

	*store = (struct store){ query, is_archive, cluster,
				 .fetch = fetch_begin(query, cluster, whole, true) };
	zone_load(&store->utc, "UTC", 0, &unused);

	/* Slurm's cluster names are harmless, but -M can say anything. */
	buffer_printf(&store->folder, "%s/", is_archive ? query->archive : query->cache);
	dump_encode(&store->folder, span_of(cluster), "/.");
}

void store_close(struct store *store)
{
	capacity_release(&store->capacity);
	zone_release(&store->utc);
	buffer_release(&store->folder);
	buffer_release(&store->path);
}

struct period store_week(const struct store *store, int64_t instant)
{
	return period_around(PERIOD_WEEK, instant, &store->utc);
}

static void add_path(const struct store *store, const struct period *week, struct buffer *path)
{
	buffer_printf(path, "%s/%s%s", store->folder.data, week->label, extension_of(store));
}

const char *store_path(struct store *store, const struct period *week)
{
	buffer_reset(&store->path);
	add_path(store, week, &store->path);
	return store->path.data;
}

static bool is_for(const struct store *store, const struct dataset *entry, struct window week)
{
	VECTOR_EACH(source, &entry->sources)
		if (source->kind != SOURCE_SLURM || source->window.since != week.since ||
		    source->window.until != week.until ||
		    filter_facets(&source->filter) != BIT(FACET_CLUSTER) ||
		    !filter_passes(&source->filter, FACET_CLUSTER, store->cluster))
			return false;
	return true;
}

static enum entry_state load(const struct store *store, const char *path, struct window week,
			     const struct read_options *reading, struct dataset *entry,
			     struct error *err)
{
	if (access(path, R_OK) < 0) {
		bool is_missing = errno == ENOENT;

		error_set(err, "%s: cannot read: %s", path, strerror(errno));
		return is_missing ? ENTRY_MISSING : ENTRY_CLOSED;
	}
	if (read_paths(&path, 1, reading, entry, err) == 0) {
		if (!is_for(store, entry, week))
			error_set(err, "%s: it is for another week or cluster", path);
		else if (!dump_is_unaltered(path))
			error_set(err, "%s: it was altered after it was written", path);
		else
			return ENTRY_WHOLE;
	}
	dataset_release(entry);
	return dump_version_of(path) > DUMP_VERSION ? ENTRY_CLOSED : ENTRY_DAMAGED;
}

enum entry_state store_load(const struct store *store, const struct period *week, bool keep_all,
			    struct dataset *entry, struct error *err)
{
	const struct read_options reading = { store->query->reading.fields, keep_all,
					      .is_on_a_thread = store->loads_side_by_side,
					      .zone = &store->utc };
	struct buffer path = { 0 };
	enum entry_state state;

	add_path(store, week, &path);
	state = load(store, path.data, week->window, &reading, entry, err);
	buffer_release(&path);
	return state;
}

const struct capacity *store_capacity(struct store *store, const struct period *week)
{
	struct window rest = { week->window.since,
			       store_week(store, store->fetch.whole.until - 1).window.until };

	if (!store->has_capacity)
		store->tracks_gpus =
			capacity_ask_cluster(store->query, store->cluster, rest, &store->capacity);
	store->has_capacity = true;
	return &store->capacity;
}

struct source *store_fetch(struct store *store, const struct period *week, struct dataset *entry,
			   struct error *err)
{
	struct query *query = store->query;
	struct source *source = fetch_window(&store->fetch, week->window, entry, err);

	if (!source || merge_runs(&entry->runs, query->question->now, err) < 0)
		return NULL;
	capacity_add_all(&entry->capacity, store_capacity(store, week), week->window);
	source->tracks_gpus |= store->tracks_gpus;
	store->is_borne_out = purged_jobs_check(query, entry, source);
	return source;
}

/* A second name for the entry, so that there is no moment at which it has none. */
static int set_aside(struct store *store, const struct period *week, struct error *err)
{
	struct buffer aside = { 0 };
	int result = -1;

	for (int64_t stamp = time(NULL); result < 0; stamp++) {
		buffer_reset(&aside);
		buffer_printf(&aside, "%s/.%s.%" PRId64 "%s", store->folder.data, week->label,
			      stamp, extension_of(store));
		if (access(aside.data, F_OK) == 0)
			continue;
		/* Some file systems have no links. */
		result = link(store->path.data, aside.data) == 0 || errno == ENOENT
				 ? 0
				 : rename(store->path.data, aside.data);
		if (result < 0) {
			error_set(err, "%s: cannot set it aside: %s", store->path.data,
				  strerror(errno));
			break;
		}
	}
	buffer_release(&aside);
	return result;
}

/* The archive's own folder decides who can read it, so what is inside is open to all. */
int store_save(struct store *store, const struct period *week, const struct dataset *entry,
	       bool keeps_old, struct error *err)
{
	const struct question *asked = store->query->question;
	struct question question = { *week, asked->zone, .now = asked->now };
	mode_t mask = umask(store->is_archive ? 022 : 077);
	struct atomic_file file;
	bool has_failed = atomic_file_open(&file, store_path(store, week), 0644, err) < 0 ||
			  dump_write_checked(&file, entry, &question, err) < 0 ||
			  atomic_file_sync(&file, err) < 0 ||
			  (keeps_old && set_aside(store, week, err) < 0) ||
			  atomic_file_commit(&file, err) < 0;

	umask(mask);
	atomic_file_release(&file);
	return has_failed ? -1 : 0;
}

bool store_has_settled(const struct dataset *entry, const struct period *week)
{
	VECTOR_EACH(source, &entry->sources)
		if (source->captured >= week->window.until + SETTLING_S)
			return true;
	return false;
}

void store_sweep(struct store *store)
{
	DIR *folder = opendir(store->folder.data);
	struct stat status;

	for (struct dirent *file; folder && (file = readdir(folder));) {
		struct span name = span_of(file->d_name);

		/* The archive has one writer at a time; in the cache, another may be at work. */
		if (span_starts(name, ".") && span_skip_end(&name, ".tmp") &&
		    fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (store->is_archive || status.st_mtime < time(NULL) - DAY_S))
			unlinkat(dirfd(folder), file->d_name, 0);
	}
	if (folder)
		closedir(folder);
}

int64_t store_first_week(const struct store *store)
{
	const struct period_clock clock = { .zone = &store->utc };
	DIR *folder = opendir(store->folder.data);
	int64_t first = INT64_MAX;

	for (struct dirent *file; folder && (file = readdir(folder));) {
		struct span name = span_of(file->d_name);
		char *label = span_skip_end(&name, extension_of(store)) ? span_copy(name) : NULL;
		struct period week;
		struct error unused;

		if (label && period_parse(label, &clock, &week, &unused) == 0)
			first = LESSER(first, week.window.since);
		free(label);
	}
	if (folder)
		closedir(folder);
	return first;
}

int store_list_clusters(const char *folder, struct intern *clusters, struct error *err)
{
	struct buffer name = { 0 };
	struct dirent **files;
	int count = scandir(folder, &files, NULL, alphasort);

	if (count < 0)
		return error_set(err, "%s: cannot read: %s", folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		struct store store = { .is_archive = true };

		zone_add_era(&store.utc, 0, 0);
		buffer_printf(&store.folder, "%s/%s", folder, files[i]->d_name);
		buffer_reset(&name);
		if (store_first_week(&store) < INT64_MAX && files[i]->d_name[0] != '.' &&
		    dump_decode(&name, span_of(files[i]->d_name)))
			intern_add(clusters, buffer_span(&name));
		store_close(&store);
		free(files[i]);
	}
	free(files);
	buffer_release(&name);
	return 0;
}
