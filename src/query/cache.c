/*
 * The cache: FOLDER/CLUSTER/2025-W07.txt, an ordinary dump of each UTC week,
 * unfiltered. There is no lock. An entry appears whole, by rename, and whatever
 * is wrong with one only means that its week is fetched again.
 */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/log.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/model/merge.h"
#include "query/parts.h"

/* slurmdbd may learn late of a job's end, so a week has settled only this long after its own. */
#define SETTLING_S DAY_S

struct cache {
	struct query *query;
	struct intern cluster; /* the one name */
	struct zone utc;
	struct fetch fetch;
	struct buffer path;
	struct source *source;	  /* of the whole query */
	struct capacity capacity; /* of the weeks from the first that had to be fetched */
	bool has_capacity, tracks_gpus;
	bool has_complained;
};

/* An entry that is fit for reuse, or that was just fetched, has one source. */
static struct source *source_of(const struct dataset *entry)
{
	return entry->sources.count == 1 ? entry->sources.items : NULL;
}

/* NULL if it is fit for reuse. */
static const char *why_unfit(const struct cache *cache, const struct dataset *entry,
			     struct window week)
{
	const struct source *source = source_of(entry);

	if (!source || source->kind != SOURCE_SLURM || source->window.since != week.since ||
	    source->window.until != week.until ||
	    filter_facets(&source->filter) != BIT(FACET_CLUSTER) ||
	    !filter_passes(&source->filter, FACET_CLUSTER, intern_string(&cache->cluster, 1)))
		return "it is for another week or cluster";
	if (source->captured < week.until + SETTLING_S)
		return "its week had not settled";
	if (warnings_met(&source->warnings))
		return "it has a warning";
	if (!source->privacy_is_known)
		return "PrivateData may have hidden jobs from it";
	VECTOR_EACH(run, &entry->runs.runs)
		if (run->ending != RUN_FINISHED)
			return "it has an unfinished run";
	return NULL;
}

/* Root must not bill from what another user could have written. */
static bool is_our_own(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool load(struct cache *cache, struct window week, struct dataset *entry)
{
	const struct read_options *wanted = &cache->query->reading;
	struct read_options reading = { wanted->fields, wanted->keep_all, .zone = &cache->utc };
	const char *path = buffer_string(&cache->path), *why;
	struct error err;

	if (!is_our_own(path))
		why = "it is missing, or others can write to it";
	else if (!dump_checksum_is_right(path))
		why = "it is damaged";
	else if (read_paths(&path, 1, &reading, entry, &err) < 0)
		why = err.text;
	else
		why = why_unfit(cache, entry, week);

	log_debug("%s: %s%s", path, why ? "not used: " : "used", why ? why : "");
	if (why)
		dataset_release(entry);
	return !why;
}

static void store(struct cache *cache, const struct period *week, struct dataset *entry)
{
	struct question question = { *week, cache->query->question->zone, .now = 0 };
	struct atomic_file file;
	struct error err;

	/* With --now in the future, the entry would claim a time that has not come. */
	source_of(entry)->captured = LESSER(source_of(entry)->captured, time(NULL));

	if (!is_our_own(buffer_string(&cache->path)))
		unlink(buffer_string(&cache->path)); /* or it would keep its owner and mode */
	if ((atomic_file_open(&file, buffer_string(&cache->path), 0600, &err) < 0 ||
	     dump_write_with_checksum(&file, entry, &question, &err) < 0 ||
	     atomic_file_commit(&file, &err) < 0) &&
	    cache->query->notice && !cache->has_complained) {
		error_advise(&err, "the report is right, but Slurm will be asked again next time");
		cache->query->notice(err.text);
		cache->has_complained = true;
	}
	atomic_file_release(&file);
}

/* With the capacity in its entries, a settled period needs no word from slurmdbd. */
static void add_capacity(struct cache *cache, struct window week, struct dataset *entry)
{
	struct period last = period_around(PERIOD_WEEK, cache->fetch.whole.until - 1, &cache->utc);

	if (!cache->has_capacity)
		cache->tracks_gpus = capacity_for_cache(
			cache->query, intern_string(&cache->cluster, 1),
			(struct window){ week.since, last.window.until }, &cache->capacity);
	cache->has_capacity = true;
	capacity_add_all(&entry->capacity, &cache->capacity, week);
	source_of(entry)->tracks_gpus |= cache->tracks_gpus;
}

static int refresh(struct cache *cache, const struct period *week, struct dataset *entry,
		   struct error *err)
{
	struct source *source = dataset_add_source(entry, SOURCE_SLURM, "sacct");
	int64_t now = cache->query->question->now;
	struct window asked = { week->window.since, LESSER(week->window.until, now) };

	source->window = week->window;
	source->captured = now;
	intern_add_all(&source->filter.names[FACET_CLUSTER], &cache->cluster);
	if (fetch_rows(&cache->fetch, asked, source, entry, err) < 0 ||
	    merge_runs(&entry->runs, now, err) < 0)
		return -1;
	lookup_privacy(cache->query, source);
	add_capacity(cache, week->window, entry);
	store(cache, week, entry);
	return 0;
}

/* Slurm's cluster names are harmless, but -M can say anything. */
static void name_folder(struct cache *cache)
{
	buffer_reset(&cache->path);
	buffer_printf(&cache->path, "%s/", cache->query->cache);
	dump_encode(&cache->path, intern_span(&cache->cluster, 1), "/.");
	buffer_add_byte(&cache->path, '/');
}

/* A run that was killed outright cannot remove its half-written entry. */
static void sweep(struct cache *cache)
{
	struct dirent *file;
	struct stat status;
	DIR *folder;

	name_folder(cache);
	folder = opendir(buffer_string(&cache->path));
	while (folder && (file = readdir(folder))) {
		const char *extension = strrchr(file->d_name, '.');

		if (file->d_name[0] == '.' && extension && strcmp(extension, ".tmp") == 0 &&
		    fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_mtime < time(NULL) - DAY_S)
			unlinkat(dirfd(folder), file->d_name, 0);
	}
	if (folder)
		closedir(folder);
}

static int fetch_week(struct cache *cache, const struct period *week, struct error *err)
{
	struct source *source = cache->source;
	struct renumbering numbers = { 0 };
	struct dataset entry = { 0 };
	int result = 0;

	name_folder(cache);
	buffer_printf(&cache->path, "%s.txt", week->label);
	if (cache->query->refresh || !load(cache, week->window, &entry))
		result = refresh(cache, week, &entry, err);
	if (result == 0) {
		run_set_move(&cache->query->data->runs, &entry.runs, &numbers);
		if (!capacity_is_given(cache->query))
			capacity_add_all(&cache->query->data->capacity, &entry.capacity,
					 cache->query->question->period.window);
		if (warnings_met(&source_of(&entry)->warnings))
			source->warnings = source_of(&entry)->warnings;
		source->privacy_is_known &= source_of(&entry)->privacy_is_known;
		source->has_jobs |= source_of(&entry)->has_jobs;
		source->tracks_gpus |= source_of(&entry)->tracks_gpus;
	}
	renumbering_release(&numbers);
	dataset_release(&entry);
	return result;
}

int cache_fetch(struct query *query, const char *cluster, struct source *source, struct error *err)
{
	struct cache cache = { .query = query, .source = source };
	struct window left = question_so_far(query->question);
	int result = zone_load(&cache.utc, "UTC", 0, err);

	intern_add_string(&cache.cluster, cluster);
	fetch_begin(&cache.fetch, query, left);
	cache.fetch.request.clusters = &cache.cluster;
	cache.fetch.request.fields = OPTIONAL_FIELDS;
	cache.fetch.reading.keep_all = true;
	sweep(&cache);
	while (result == 0 && window_length(left)) {
		struct period week = period_around(PERIOD_WEEK, left.since, &cache.utc);

		result = fetch_week(&cache, &week, err);
		left.since = week.window.until;
	}

	capacity_release(&cache.capacity);
	intern_release(&cache.cluster);
	zone_release(&cache.utc);
	buffer_release(&cache.path);
	return result;
}
