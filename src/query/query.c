#include "gpuacct/query/query.h"

#include <unistd.h>

#include "gpuacct/busy/claims.h"
#include "query/archive/read.h"
#include "query/cache.h"
#include "query/capacity.h"
#include "query/fetch.h"
#include "query/hidden_jobs.h"
#include "query/lookup.h"
#include "query/purged_jobs.h"
#include "query/reservations.h"
#include "query/unfinished.h"

typedef int cluster_reader(struct query *query, const char *cluster, struct error *err);

/*
 * No filter is left to sacct: it fails on a user that is gone, and a purge shows only in the whole.
 */
static int read_directly(struct query *query, const char *cluster, struct error *err)
{
	const struct question *question = query->question;
	struct fetch fetch =
		fetch_begin(query, cluster, question_so_far(question), query->reading.keep_all);
	SCOPED(intern) names = { 0 };

	intern_add_string(&names, cluster);
	purged_jobs_ask_ahead(
		query, &names,
		window_overlap(fetch.whole, (struct window){ ALL_TIME.since, query->taken }));
	return fetch_window(&fetch, question->period.window, query->data, err) ? 0 : -1;
}

/* One call for each: in a call for several, slurmdbd only logs that one has failed. */
static int read_clusters(struct query *query, cluster_reader *read, struct error *err)
{
	const struct question *whole = query->question;
	struct question parts[] = { *whole, *whole };
	const size_t count = window_length(query->skipped) ? 2 : 1;
	int result = 0;

	if (count == 2) {
		parts[0].period.window.until = query->skipped.since;
		parts[1].period.window.since = query->skipped.until;
	}
	for (size_t i = 0; i < count; i++) {
		query->question = &parts[i];
		for (uint32_t id = query->clusters.count > 0;
		     id <= query->clusters.count && result == 0; id++)
			result = read(query, intern_string(&query->clusters, id), err);
	}
	query->question = whole;
	return result;
}

/* Without a cluster's name there is no telling whose entries a shared folder holds. */
static bool can_use_cache(struct query *query)
{
	struct error err;

	if (!query->cache || query->clusters.count || lookup_local_clusters(query, &err) == 0)
		return query->cache;
	error_prefix(&err, "the cache is not used, since the cluster's name is not known");
	query->notice(err.text);
	return false;
}

/* Under fed_display, the local cluster's sacct answers for its whole federation in one call. */
static int read_federation_again(struct query *query, struct error *err)
{
	struct dataset *data = query->data;
	struct capacity given = data->capacity;

	if (query->clusters.count || data->runs.values[FIELD_CLUSTER].count < 2)
		return 0;
	if (lookup_local_clusters(query, err) < 0)
		return -1;
	intern_add_all(&query->clusters, &data->runs.values[FIELD_CLUSTER]);
	data->capacity = (struct capacity){ 0 };
	dataset_release(data);
	data->capacity = given;
	return read_clusters(query, read_directly, err);
}

static int read_jobs(struct query *query, struct error *err)
{
	if (query->archive)
		return read_clusters(query, archive_read, err);
	lookup_ahead(query);
	if (lookup_clusters(query, err) < 0)
		return -1;
	if (can_use_cache(query))
		return read_clusters(query, cache_read, err);
	capacity_ask_ahead(query);
	return read_clusters(query, read_directly, err) < 0 ? -1
							    : read_federation_again(query, err);
}

int query_jobs(struct query *query, struct error *err)
{
	int result;

	query->is_live = !query->archive_as_files;
	query->reading.fields |=
		geteuid() == 0 || !query->is_live ? 0 : BIT(FIELD_USER) | BIT(FIELD_ACCOUNT);
	result = read_jobs(query, err);
	query->progress("");
	return result;
}

/* A dump must say which cluster was the local one, or it would seem to cover them all. */
static void name_local_cluster(struct query *query)
{
	const struct dataset *data = query->data;

	if (query->clusters.count)
		return;
	intern_add_all(&query->clusters, &data->runs.values[FIELD_CLUSTER]);
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		if (query->clusters.count == 0)
			intern_add(&query->clusters,
				   intern_span(&data->capacity.names, snapshot->cluster));
	VECTOR_EACH(source, &data->sources)
		intern_add_all(&source->filter.names[FACET_CLUSTER], &query->clusters);
}

static void complete_live(struct query *query)
{
	VECTOR_EACH(source, &query->data->sources)
		if (!source->purge_is_known && !source->is_in_dump)
			purged_jobs_check(query, query->data, source);
	hidden_jobs_settle(query);
	lookup_names(query);
	if (query->has_asked)
		unfinished_ask_controllers(query, query->data, query->question->period.window);
	name_local_cluster(query);
}

void query_complete(struct query *query)
{
	capacity_complete(query);
	lookup_accounts(query);
	if (query->archive && !archive_may_ask(query))
		archive_look_for_names(query);
	if (query->is_live)
		complete_live(query);
	reservations_complete(query);
}

static int ask_busy_source(struct query *query, struct window window, struct error *err)
{
	struct dataset *data = query->data;
	bool has_own = data->runs.readings.readings.count > 0;
	struct error note;

	if (busy_source_read(&query->busy, window, &data->runs, err) < 0)
		return -1;
	data->warnings = query->busy.warnings;
	/* It is no news that the source has forgotten what a dump has kept. */
	query->busy.has_readings |= has_own;
	if (busy_source_is_amiss(&query->busy, &note))
		query->notice(note.text);
	return 0;
}

int query_readings(struct query *query, struct window window, struct error *err)
{
	const bool are_shown = query->reading.fields & BIT(FIELD_ADMIN_COMMENT);
	const bool are_asked = query->busy.options.from && (are_shown || query->reading.keep_all);
	struct error note;

	if (are_asked && ask_busy_source(query, window, err) < 0)
		return -1;
	if (claims_sift(&query->data->runs, &note) && (are_shown || are_asked)) {
		error_prefix(&note, "every reading may be another job's");
		error_advise(&note, "check the prolog and epilog that label the GPUs");
		query->notice(note.text);
	}
	return 0;
}

void query_release(struct query *query)
{
	free(query->archive_as_files);
	slurm_release(&query->slurm);
	busy_source_release(&query->busy);
	filter_release(&query->names);
	intern_release(&query->clusters);
	intern_release(&query->deleted_clusters);
	intern_release(&query->damaged_entries);
}
