#include "query/archive_read.h"

#include "gpuacct/slurm/controller.h"
#include "query/lookup.h"
#include "query/store.h"

int archive_find_clusters(struct query *query, struct error *err)
{
	const bool is_named = query->question->filter.names[FACET_CLUSTER].count > 0;
	struct intern stored = { 0 };
	int result = store_list_clusters(query->archive, &stored, err);

	if (result < 0)
		return error_advise(err, "\"gpuacct archive\" makes one");
	if (is_named || (query->all_clusters && slurm_is_installed(&query->slurm)))
		result = lookup_clusters(query, err);
	else if (slurm_is_installed(&query->slurm) && !controller_name_in_file(&query->clusters) &&
		 stored.count != 1)
		result = lookup_local_clusters(query, err);
	if (query->clusters.count == 0 || query->all_clusters)
		intern_add_all(&query->clusters, &stored);
	intern_release(&stored);
	if (result == 0 && query->clusters.count == 0)
		return error_set(
			err,
			"%s: this is no archive, or an empty one; \"gpuacct archive\" fills it",
			query->archive);
	return result;
}

/* Returns up to when the entry knows its week. */
static int64_t add_entry(struct store *store, const struct period *week, struct dataset *data)
{
	struct query *query = store->query;
	int64_t known_until = week->window.since;
	struct dataset entry = { 0 };
	struct error err;
	enum entry_state state = store_load(store, week, query->reading.keep_all, &entry, &err);

	if (state == ENTRY_DAMAGED || state == ENTRY_CLOSED) {
		intern_add_string(&query->damaged_entries, err.text);
		error_prefix(&err, "an entry of the archive is not used");
		if (query->notice)
			query->notice(err.text);
	}
	VECTOR_EACH(source, &entry.sources)
		known_until = GREATER(known_until, source_seen(source).until);
	dataset_move(data, &entry);
	return known_until;
}

/* The correction of a long run may stand only in the week of its Start. */
static void add_weeks_of_starts(struct store *store, struct window weeks)
{
	struct run_set *set = &store->query->data->runs;
	MAP(struct period) earlier = { 0 };
	struct dataset entry = { 0 };

	VECTOR_EACH(run, &set->runs) {
		struct period week;

		if (!run->start || run->start >= weeks.since ||
		    !run_allocation(set, run)->share_count ||
		    strcmp(run_label(set, run, FIELD_CLUSTER), store->cluster) != 0)
			continue;
		week = store_week(store, run->start);
		*MAP_ADD(&earlier, span_of(week.label), NULL) = week;
	}
	VECTOR_EACH(week, &earlier) {
		add_entry(store, week, &entry);
		dataset_move(store->query->data, &entry);
	}
	MAP_RELEASE(&earlier);
}

static int ask_for(struct store *store, struct window lacking, struct error *err)
{
	struct query *query = store->query;
	struct fetch fetch =
		fetch_begin(query, store->cluster, store->fetch.whole, query->reading.keep_all);
	struct dataset fetched = { 0 };
	bool has_failed = window_length(lacking) && slurm_is_installed(&query->slurm) &&
			  !fetch_window(&fetch, lacking, &fetched, err);

	dataset_move(query->data, &fetched);
	return has_failed ? error_prefix(err, "the archive lacks some of the period") : 0;
}

int archive_read(struct query *query, const char *cluster, struct error *err)
{
	const struct window asked = question_so_far(query->question);
	struct window lacking = { 0 };
	struct store store;
	int result = 0;

	intern_add_string(&query->data->archived_clusters, cluster);
	store_open(&store, query, true, cluster, asked);
	for (int64_t since = asked.since; result == 0 && since < asked.until;) {
		struct period week = store_week(&store, since);
		struct window unknown = { add_entry(&store, &week, query->data),
					  week.window.until };

		unknown = window_overlap(unknown, asked);
		if (unknown.since != lacking.until) {
			result = ask_for(&store, lacking, err);
			lacking.since = unknown.since;
		}
		lacking.until = unknown.until;
		since = week.window.until;
	}
	if (result == 0)
		result = ask_for(&store, lacking, err);
	add_weeks_of_starts(&store, store_week(&store, asked.since).window);
	store_close(&store);
	return result;
}
