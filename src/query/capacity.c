/* Which source tells the capacity: what was given, the dumps, Slurm's events, or sinfo. */
#include "gpuacct/input/sheet.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/events.h"
#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/sinfo.h"
#include "gpuacct/tables/capacity_table.h"
#include "query/parts.h"

bool capacity_is_given(const struct query *query)
{
	return query->gpus || query->sinfo || query->capacity_table;
}

static struct capacity_snapshot frame_for(const struct query *query, enum capacity_origin origin)
{
	return (struct capacity_snapshot){ origin, .window = query->question->period.window,
					   .taken = query->question->now };
}

static int read_sinfo_file(struct query *query, struct error *err)
{
	struct inventory inventory = { 0 };
	struct buffer text = { 0 };
	int result = sheet_load_text(query->sinfo, &text, err);

	if (result == 0)
		result = sinfo_read(buffer_span(&text), query->sinfo, "", &query->question->filter,
				    &inventory, err);
	if (result == 0)
		capacity_add_inventory(&query->data->capacity, &inventory,
				       frame_for(query, CAPACITY_SINFO_FILE));
	inventory_release(&inventory);
	buffer_release(&text);
	return result;
}

int query_given_capacity(struct query *query, struct error *err)
{
	const struct question *question = query->question;
	struct capacity *capacity = &query->data->capacity;
	unsigned narrowed =
		filter_facets(&question->filter) & CAPACITY_FACETS & ~BIT(FACET_CLUSTER);

	if (!capacity_is_given(query))
		return 0;
	capacity_release(capacity);
	if (query->gpus) {
		capacity_add_number(capacity, query->gpus, &question->filter,
				    question->period.window, question->now);
		return 0;
	}
	if ((query->capacity_table ? capacity_add_table(capacity, query->capacity_table,
							frame_for(query, CAPACITY_TABLE), err)
				   : read_sinfo_file(query, err)) < 0)
		return -1;

	VECTOR_EACH(snapshot, &capacity->snapshots) {
		unsigned missing = narrowed & ~snapshot->facets;

		if (missing && !query->capacity_table)
			return error_set(
				err,
				"%s: it shows no partitions, so -p cannot narrow it; " SINFO_ADVICE,
				query->sinfo);
		if (missing)
			return error_set(err,
					 "%s: the filter cannot narrow it; name a %s in every row",
					 query->capacity_table->path,
					 facet_name_at((size_t)__builtin_ctz(missing)));
	}
	return 0;
}

void capacity_ask_ahead(struct query *query)
{
	if (!capacity_is_given(query) && !query->cache)
		slurm_ask_ahead(&query->slurm,
				events_command(&query->question->filter.names[FACET_CLUSTER],
					       query->all_clusters, query->question->period.window,
					       false));
}

/* What Slurm says about some clusters, or with no names about the local one. */
struct capacity_query {
	struct query *query;
	struct capacity *capacity;
	bool wants_partitions;
	struct intern clusters;
	struct history history;
	struct inventory inventory;
	struct buffer reply;
};

static void note_failure(struct capacity_query *asking, const struct error *err)
{
	struct error *failure = &asking->capacity->failure;

	if (!failure->text[0])
		*failure = *err;
}

static bool ask_events(struct capacity_query *asking, struct window window, bool only_sizes)
{
	struct query *query = asking->query;
	struct history *history = &asking->history;
	size_t sizes = history->sizes.count, outages = history->outages.count;
	struct error err;

	if (slurm_ask(&query->slurm,
		      events_command(&asking->clusters, query->all_clusters, window, only_sizes),
		      &asking->reply, &err) == 0 &&
	    events_parse(buffer_span(&asking->reply), query->question->zone, history, &err) == 0)
		return true;
	history->sizes.count = sizes;
	history->outages.count = outages;
	note_failure(asking, &err);
	return false;
}

/* Whether the events are too few to reach over the window for every cluster. */
static bool leaves_gaps(const struct capacity_query *asking, struct window window)
{
	struct intern clusters = { 0 };
	int64_t covered_s = 0, needed_s;

	intern_add_all(&clusters, &asking->clusters);
	VECTOR_EACH(size, &asking->history.sizes) {
		intern_add(&clusters, intern_span(&asking->history.texts, size->cluster));
		covered_s += window_length(window_overlap(size->window, window));
	}
	needed_s = window_length(window) * GREATER(clusters.count, 1);
	intern_release(&clusters);
	return covered_s < needed_s;
}

static bool events_suffice(const struct capacity_query *asking)
{
	const struct history *history = &asking->history;

	VECTOR_EACH(size, &history->sizes)
		if (!strstr(intern_string(&history->texts, size->gpus), "gres/gpu="))
			return false;
	return history->sizes.count >= GREATER(asking->clusters.count, 1) &&
	       !asking->wants_partitions;
}

static void ask_sinfo(struct capacity_query *asking, const char *cluster, bool is_local)
{
	struct error err;

	if (controller_nodes(&asking->query->slurm, is_local ? "" : cluster, cluster,
			     &asking->inventory, &err) < 0)
		note_failure(asking, &err);
}

static void ask_nodes(struct capacity_query *asking)
{
	const struct intern *seen = &asking->query->data->runs.values[FIELD_CLUSTER];
	bool is_local = asking->clusters.count == 0 && !asking->query->all_clusters;
	struct intern clusters = { 0 };

	intern_add_all(&clusters, &asking->clusters);
	VECTOR_EACH(size, &asking->history.sizes)
		if (asking->clusters.count == 0)
			intern_add(&clusters, intern_span(&asking->history.texts, size->cluster));
	if (clusters.count == 0 && (asking->query->all_clusters || seen->count == 1))
		intern_add_all(&clusters, seen);

	if (is_local)
		ask_sinfo(asking, intern_string(&clusters, LESSER(clusters.count, 1)), true);
	for (uint32_t id = 1; id <= clusters.count && !is_local; id++)
		ask_sinfo(asking, intern_string(&clusters, id), false);
	intern_release(&clusters);
}

/* Returns whether an event lists a GPU. */
static bool ask_slurm(struct capacity_query *asking, struct capacity_snapshot frame)
{
	bool tracks_gpus;

	if (ask_events(asking, frame.window, false) && leaves_gaps(asking, frame.window))
		ask_events(asking, (struct window){ 0, INT32_MAX }, true);
	if (!events_suffice(asking))
		ask_nodes(asking);
	tracks_gpus = capacity_add_history(asking->capacity, &asking->history, &asking->inventory,
					   frame, asking->query->question->now);

	intern_release(&asking->clusters);
	history_release(&asking->history);
	inventory_release(&asking->inventory);
	buffer_release(&asking->reply);
	return tracks_gpus;
}

bool capacity_for_cache(struct query *query, const char *cluster, struct window window,
			struct capacity *capacity)
{
	struct capacity_query asking = { query, capacity, .wants_partitions = true };
	struct capacity_snapshot frame = frame_for(query, CAPACITY_EVENTS);
	bool tracks_gpus;

	frame.window = window;
	intern_add_string(&asking.clusters, cluster);
	tracks_gpus = ask_slurm(&asking, frame);
	if (!tracks_gpus || capacity->failure.text[0])
		capacity_release(capacity);
	return tracks_gpus;
}

void capacity_ask_events(struct query *query, struct capacity *capacity)
{
	struct capacity_query asking = { query, .capacity = capacity };

	intern_add_all(&asking.clusters, &query->source->filter.names[FACET_CLUSTER]);
	ask_slurm(&asking, frame_for(query, CAPACITY_EVENTS));
}

static bool is_lacking(const struct query *query)
{
	const struct question *question = query->question;
	const struct dataset *data = query->data;
	bool has_slurm_rows = false, lacks;
	struct resolved_capacity resolved;

	VECTOR_EACH(source, &data->sources)
		has_slurm_rows |= source->kind != SOURCE_METER;
	capacity_resolve(&data->capacity, &question->filter, question->period.window, &resolved);
	lacks = !resolved.is_known || resolved.has_gaps ||
		resolved_capacity_missing_cluster(&resolved, &question->filter,
						  &data->runs.values[FIELD_CLUSTER]);
	resolved_capacity_release(&resolved);
	return lacks && has_slurm_rows && !question->has_no_period;
}

/* With a given capacity, only the events can tell a quiet month from GPUs that are not tracked. */
static bool tracking_is_unknown(const struct query *query)
{
	return query->source && query->source->has_jobs && !query->source->tracks_gpus;
}

void capacity_complete(struct query *query)
{
	const struct filter *filter = &query->question->filter;
	const struct intern *seen = &query->data->runs.values[FIELD_CLUSTER];
	struct capacity_snapshot frame = frame_for(query, CAPACITY_EVENTS);
	struct capacity unwanted = { 0 };
	struct capacity_query asking = { query, .capacity = &unwanted };
	bool tracks_gpus;

	if (window_length(frame.window) == 0 ||
	    !(capacity_is_given(query) ? tracking_is_unknown(query) : is_lacking(query)))
		return;
	if (!capacity_is_given(query)) {
		asking.capacity = &query->data->capacity;
		asking.wants_partitions =
			query->reading.keep_all ||
			((query->capacity_facets | filter_facets(filter)) & BIT(FACET_PARTITION));
	}
	if (!query->source)
		frame.taken = 0; /* what a dump stored comes first */

	/* A file may be from any cluster, and in a federation sacct shows them all. */
	intern_add_all(&asking.clusters, &filter->names[FACET_CLUSTER]);
	if (asking.clusters.count == 0 && !query->all_clusters &&
	    (!query->source || seen->count > 1))
		intern_add_all(&asking.clusters, seen);

	tracks_gpus = ask_slurm(&asking, frame);
	VECTOR_EACH(source, &query->data->sources)
		source->tracks_gpus |=
			tracks_gpus && !(source->is_in_dump && source->kind == SOURCE_SLURM);
	capacity_release(&unwanted);
}
