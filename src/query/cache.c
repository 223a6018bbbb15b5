#include "query/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/log.h"
#include "query/hidden_jobs.h"
#include "query/store.h"

/* NULL if it is fit for reuse. */
static const char *why_unfit(const struct query *query, const struct dataset *entry,
			     const struct period *week)
{
	if (!store_has_settled(entry, week))
		return "its week had not settled";
	VECTOR_EACH(source, &entry->sources) {
		if (warnings_met(&source->warnings))
			return "it has a warning";
		if (!source->privacy_is_known)
			return "PrivateData may have hidden jobs from it";
		if (source->lacks &
		    (query->reading.keep_all ? OPTIONAL_FIELDS : query->reading.fields) &
		    ~BIT(FIELD_CAPTURED))
			return "it lacks a column that is needed";
	}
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

/* Version 1 trusted what 26.05 says of PrivateData, and took absent nodes for capacity. */
static void distrust_version_1(struct query *query, struct dataset *entry)
{
	VECTOR_EACH(source, &entry->sources) {
		if (source->purge_is_known)
			continue;
		hidden_jobs_check(query, entry, source);
		query->has_old_capacity = true;
		VECTOR_EACH(snapshot, &entry->capacity.snapshots)
			snapshot->taken = query->taken + 1;
	}
}

static bool load(struct store *store, const struct period *week, struct dataset *entry)
{
	struct query *query = store->query;
	const char *why = "it is missing, or others can write to it";
	struct error err;

	if (is_our_own(store_path(store, week))) {
		why = err.text;
		if (store_load(store, week, query->reading.keep_all, entry, &err) == ENTRY_WHOLE) {
			distrust_version_1(query, entry);
			why = why_unfit(query, entry, week);
		}
	}
	log_debug("%s: %s%s", store->path.data, why ? "not used: " : "used", why ? why : "");
	if (why)
		dataset_release(entry);
	return !why;
}

static int refresh(struct store *store, const struct period *week, struct dataset *entry,
		   bool *has_complained, struct error *err)
{
	struct error trouble;

	if (!store_fetch(store, week, entry, err))
		return -1;
	/* With the capacity in its entries, a settled period needs no word from slurmdbd. */
	if (!store->tracks_gpus || store->capacity.failure.text[0])
		capacity_release(&entry->capacity);
	if (!is_our_own(store_path(store, week)))
		unlink(store->path.data); /* or it would keep its owner and mode */
	if (store_save(store, week, entry, false, &trouble) < 0 && store->query->notice &&
	    !*has_complained) {
		error_advise(&trouble,
			     "the report is right, but Slurm will be asked again next time");
		store->query->notice(trouble.text);
		*has_complained = true;
	}
	return 0;
}

int cache_read(struct query *query, const char *cluster, struct error *err)
{
	struct window left = question_so_far(query->question);
	bool has_complained = false;
	struct store store;
	int result = 0;

	store_open(&store, query, false, cluster, left);
	store_sweep(&store);
	while (result == 0 && window_length(left)) {
		struct period week = store_week(&store, left.since);
		struct dataset entry = { 0 };

		if (query->refresh || !load(&store, &week, &entry))
			result = refresh(&store, &week, &entry, &has_complained, err);
		dataset_move(query->data, &entry);
		left.since = week.window.until;
	}
	store_close(&store);
	return result;
}
