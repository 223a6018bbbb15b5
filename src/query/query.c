#include "query/parts.h"

/* Without a cluster's name there is no telling whose entries a shared folder holds. */
static int fetch_through_cache(struct query *query, struct source *source, bool *is_done,
			       struct error *err)
{
	struct intern clusters = { 0 };
	int result = 0;

	source->privacy_is_known = true; /* until a week says otherwise */
	*is_done = lookup_clusters(query, &clusters, err) == 0;
	if (!*is_done && query->notice) {
		error_prefix(err, "the cache is not used, since the cluster's name is not known");
		query->notice(err->text);
	}
	for (uint32_t id = 1; id <= clusters.count && *is_done && result == 0; id++)
		result = cache_fetch(query, intern_string(&clusters, id), source, err);
	intern_release(&clusters);
	return result;
}

static int fetch_directly(struct query *query, struct source *source, struct error *err)
{
	const struct filter *filter = &query->question->filter;
	struct fetch fetch;

	/* sacct fails on a user that no longer exists, so the other filters are left to us. */
	fetch_begin(&fetch, query, question_so_far(query->question));
	fetch.request.partitions = &filter->names[FACET_PARTITION];
	intern_add_all(&source->filter.names[FACET_PARTITION], fetch.request.partitions);
	if (fetch_rows(&fetch, fetch.whole, source, query->data, err) < 0)
		return -1;
	lookup_privacy(query, source);
	return 0;
}

int query_jobs(struct query *query, struct error *err)
{
	const struct question *question = query->question;
	struct source *source = dataset_add_source(query->data, SOURCE_SLURM, "sacct");
	bool is_done = false;
	int result = 0;

	query->source = source;
	source->window = question->period.window;
	source->captured = question->now;
	intern_add_all(&source->filter.names[FACET_CLUSTER],
		       &question->filter.names[FACET_CLUSTER]);

	capacity_ask_ahead(query);
	lookup_ahead(query);
	if (query->cache)
		result = fetch_through_cache(query, source, &is_done, err);
	if (!is_done)
		result = fetch_directly(query, source, err);
	if (query->progress)
		query->progress("");
	return result;
}

/* A dump must say which cluster was the local one, or it would seem to cover them all. */
static void name_local_cluster(struct dataset *data, struct intern *clusters)
{
	intern_add_all(clusters, &data->runs.values[FIELD_CLUSTER]);
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		if (clusters->count == 0)
			intern_add(clusters, intern_span(&data->capacity.names, snapshot->cluster));
}

void query_complete(struct query *query)
{
	struct dataset *data = query->data;

	capacity_complete(query);
	lookup_accounts(query);
	if (!query->source)
		return;
	lookup_names(query);
	lookup_forgotten(query);
	if (!query->all_clusters && query->question->filter.names[FACET_CLUSTER].count == 0)
		name_local_cluster(data, &query->source->filter.names[FACET_CLUSTER]);
}

void query_release(struct query *query)
{
	slurm_release(&query->slurm);
	filter_release(&query->names);
}
