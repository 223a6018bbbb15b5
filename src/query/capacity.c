#include "query/capacity.h"

#include "gpuacct/input/sheet.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/events.h"
#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/resources.h"
#include "gpuacct/slurm/sinfo.h"
#include "gpuacct/tables/capacity_table.h"

/* The first release that records FUTURE nodes, and cloud nodes that are off. */
#define FIRST_TO_RECORD_ABSENCE 2205

static bool capacity_is_given(const struct query *query)
{
	return query->gpus || query->sinfo || query->capacity_table;
}

/* What is given now must be later than all that was given before, even within a second. */
static struct capacity_snapshot frame_for(const struct query *query, enum capacity_origin origin)
{
	struct capacity_snapshot frame = { origin, .window = query->question->period.window,
					   .taken = query->taken,
					   .seen_until =
						   LESSER(query->question->now, query->taken) };

	frame.is_on_command_line = capacity_snapshot_is_given(&frame);
	VECTOR_EACH(other, &query->data->capacity.snapshots)
		if (frame.is_on_command_line && capacity_snapshot_is_given(other))
			frame.taken = GREATER(frame.taken, other->taken + 1);
	return frame;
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
	if (query->gpus) {
		capacity_add_number(capacity, query->gpus, &question->filter,
				    frame_for(query, CAPACITY_GIVEN));
		return 0;
	}
	if ((query->capacity_table ? capacity_add_table(capacity, query->capacity_table,
							frame_for(query, CAPACITY_TABLE), err)
				   : read_sinfo_file(query, err)) < 0)
		return -1;

	VECTOR_EACH(snapshot, &capacity->snapshots) {
		unsigned missing = snapshot->is_on_command_line ? narrowed & ~snapshot->facets : 0;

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
	slurm_ask_ahead(&query->slurm, events_command(&query->clusters, false,
						      query->question->period.window, false));
}

/* What Slurm says about some clusters, or with no names about the local one. */
struct capacity_query {
	struct query *query;
	struct capacity *capacity;
	bool wants_nodes;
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
		      events_command(&asking->clusters,
				     query->all_clusters && asking->clusters.count == 0, window,
				     only_sizes),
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

static bool lacks_types(struct span tres)
{
	struct holding holding;
	struct error unused;
	bool lacks = false;

	tres_parse(tres, &holding, &unused);
	for (size_t i = 0; i < holding.count; i++)
		lacks |= holding.shares[i].type.len == 0 && holding.shares[i].count[RESOURCE_GPU];
	return lacks;
}

static bool events_suffice(const struct capacity_query *asking)
{
	const struct history *history = &asking->history;

	VECTOR_EACH(size, &history->sizes) {
		struct span tres = intern_span(&history->texts, size->gpus);

		if (!span_contains(tres, "gres/gpu=") ||
		    (asking->query->needs_types && lacks_types(tres)))
			return false;
	}
	return history->sizes.count >= GREATER(asking->clusters.count, 1) && !asking->wants_nodes &&
	       !history->hides_absence;
}

/* Slurm 26.05 leaves a deleted cluster's last size open. With no jobs either, it is gone. */
static void describe_history(struct capacity_query *asking)
{
	struct query *query = asking->query;
	struct history *history = &asking->history;
	int release = history->sizes.count ? accounting_release(&query->slurm) : 0;

	history->hides_absence = release && release < FIRST_TO_RECORD_ABSENCE;
	history->purged_until =
		release ? accounting_purged_until(&query->slurm, "PurgeEventAfter") : 0;
	intern_add_all(&history->deleted_clusters, &query->deleted_clusters);
	VECTOR_EACH(size, &history->sizes) {
		const char *cluster = intern_string(&history->texts, size->cluster);

		if (size->window.until == INT64_MAX &&
		    intern_has(&query->deleted_clusters, cluster) &&
		    asking->capacity == &query->data->capacity &&
		    !intern_has(&query->data->runs.values[FIELD_CLUSTER], cluster))
			size->window.until = size->window.since;
	}
}

static void ask_sinfo(struct capacity_query *asking, const char *cluster, bool is_local)
{
	struct error err;

	if (!intern_has(&asking->query->deleted_clusters, cluster) &&
	    controller_nodes(&asking->query->slurm, is_local ? "" : cluster, cluster,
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
	describe_history(asking);
	if (!events_suffice(asking))
		ask_nodes(asking);
	tracks_gpus =
		capacity_add_history(asking->capacity, &asking->history, &asking->inventory, frame);

	intern_release(&asking->clusters);
	history_release(&asking->history);
	inventory_release(&asking->inventory);
	buffer_release(&asking->reply);
	return tracks_gpus;
}

bool capacity_ask_cluster(struct query *query, const char *cluster, struct window window,
			  struct capacity *capacity)
{
	struct capacity_query asking = { query, capacity, .wants_nodes = true };
	struct capacity_snapshot frame = frame_for(query, CAPACITY_EVENTS);

	frame.window = window;
	intern_add_string(&asking.clusters, cluster);
	return ask_slurm(&asking, frame);
}

/* Only the events tell what was tracked, so a live query needs them whatever was given. */
static bool is_lacking(const struct query *query)
{
	const struct question *question = query->question;
	const struct dataset *data = query->data;
	struct capacity_question asked = { &question->filter, question->period.window,
					   query->capacity_facets,
					   .ignores_given = query->is_live };
	bool has_slurm_rows = query->is_live, lacks;
	struct resolved_capacity resolved;

	VECTOR_EACH(source, &data->sources)
		has_slurm_rows |= source->kind != SOURCE_METER;
	if (!has_slurm_rows || question->has_no_period || window_length(asked.window) == 0 ||
	    (!query->is_live && capacity_is_given(query)))
		return false;
	/* An archive only foresees the capacity of the time that it lacks. */
	if (query->archive && query->has_asked)
		return true;
	capacity_resolve(&data->capacity, asked, &resolved);
	lacks = !resolved.is_known || resolved.has_gaps || query->has_old_capacity ||
		(query->is_live && (asked.facets & DETAIL_FACETS & ~resolved.facets)) ||
		resolved_capacity_missing_cluster(&resolved, &question->filter,
						  &data->runs.values[FIELD_CLUSTER]);
	resolved_capacity_release(&resolved);
	return lacks;
}

void capacity_complete(struct query *query)
{
	const struct filter *filter = &query->question->filter;
	struct capacity_query asking = { query, .capacity = &query->data->capacity };
	bool tracks_gpus;

	if (!is_lacking(query))
		return;
	asking.wants_nodes = query->reading.keep_all || (query->capacity_facets & BY_NODE) ||
			     (!capacity_is_given(query) &&
			      ((query->capacity_facets | filter_facets(filter)) & DETAIL_FACETS));
	intern_add_all(&asking.clusters,
		       query->is_live ? &query->clusters : &filter->names[FACET_CLUSTER]);
	/* A file may be from any cluster. */
	if (asking.clusters.count == 0 && !query->all_clusters && !query->is_live)
		intern_add_all(&asking.clusters, &query->data->runs.values[FIELD_CLUSTER]);

	tracks_gpus = ask_slurm(&asking, frame_for(query, CAPACITY_EVENTS));
	VECTOR_EACH(source, &query->data->sources)
		source->tracks_gpus |= tracks_gpus && (query->is_live || !source->is_in_dump ||
						       source->kind != SOURCE_SLURM);
}
