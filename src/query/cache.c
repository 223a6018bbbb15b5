#include "query/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/log.h"
#include "query/answer.h"
#include "query/store.h"

/* NULL if it is fit for reuse. */
static const char *why_unfit(const struct query *query, const struct dataset *entry)
{
	VECTOR_EACH(source, &entry->sources) {
		if (!source->is_settled)
			return "its week had not settled";
		if (warnings_met(&source->warnings) || source->purged_until)
			return "it has a warning";
		if (source->lacks &
		    (query->reading.keep_all ? OPTIONAL_FIELDS : query->reading.fields))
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

static bool load(const struct store *store, int64_t week, struct dataset *entry)
{
	const char *why = "it is missing, or others can write to it";
	OWNED char *path = store_entry_path(store, week);
	struct error err;

	if (!is_our_own(path))
		unlink(path); /* or the next would keep its owner and mode */
	else if (store->query->refresh)
		why = "--refresh was given";
	else if (store_load(store, week, store->query->reading.keep_all, entry, &err) ==
		 ENTRY_WHOLE)
		why = why_unfit(store->query, entry);
	else
		why = err.text;
	log_debug("%s: %s%s", path, why ? "not used: " : "used", why ? why : "");
	if (why)
		dataset_release(entry);
	return !why;
}

static void keep(const struct store *store, struct window week, struct answer *answer,
		 bool *has_complained)
{
	struct dataset *entry = &answer->data;
	struct source *source = entry->sources.items;
	struct error trouble;

	source->is_settled = answer_settles(answer, week);
	/* With the capacity in its entries, a settled period needs no word from slurmdbd. */
	if (!source->tracks_gpus || entry->capacity.failure.text[0])
		capacity_release(&entry->capacity);
	if (store_save(store, week.since, entry, false, &trouble) < 0 && !*has_complained) {
		error_advise(&trouble,
			     "the report is right, but Slurm will be asked again next time");
		store->query->notice(trouble.text);
		*has_complained = true;
	}
}

int cache_read(struct query *query, const char *cluster, struct error *err)
{
	struct window left = question_so_far(query->question);
	bool has_complained = false;
	struct store store;
	struct asker asker;
	int result = 0;

	store_open(&store, query, false, cluster);
	asker_open(&asker, query, cluster, left, true);
	store_sweep(store.folder.data, false);
	while (result == 0 && window_length(left)) {
		const struct window week = week_around(left.until - 1);
		struct answer answer = { 0 };

		if (!load(&store, week.since, &answer.data) &&
		    (result = asker_ask(&asker, week, false, &answer, err)) == 0)
			keep(&store, week, &answer, &has_complained);
		dataset_move(query->data, &answer.data);
		left.until = week.since;
	}
	asker_close(&asker);
	store_close(&store);
	return result;
}
