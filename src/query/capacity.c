#include "query/capacity.h"

#include "gpuacct/input/sheet.h"
#include "gpuacct/model/node_sizes.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/slurm/events.h"
#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/sinfo.h"
#include "gpuacct/tables/capacity_table.h"
#include "query/capacity_facts.h"

static bool capacity_is_given(const struct query *query)
{
	return query->gpus || query->sinfo || query->capacity_table;
}

/* What is given now must be later than all that was given before, even within a second. */
static struct capacity_snapshot frame_for(const struct query *query, enum capacity_origin origin)
{
	struct capacity_snapshot frame = { origin, .window = query->question->period.window,
					   .taken = query->taken, .seen_until = query_now(query) };

	frame.is_on_command_line = capacity_snapshot_is_given(&frame);
	VECTOR_EACH(other, &query->data->capacity.snapshots)
		if (frame.is_on_command_line && capacity_snapshot_is_given(other))
			frame.taken = GREATER(frame.taken, other->taken + 1);
	return frame;
}

static int read_sinfo_file(struct query *query, struct error *err)
{
	SCOPED(inventory) inventory = { 0 };
	SCOPED(buffer) text = { 0 };

	if (sheet_load_text(query->sinfo, &text, err) < 0 ||
	    sinfo_read(buffer_span(&text), query->sinfo, &query->question->filter, &inventory,
		       err) < 0)
		return -1;
	capacity_add_inventory(&query->data->capacity, &inventory,
			       frame_for(query, CAPACITY_SINFO_FILE));
	return 0;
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
			return error_set(err,
					 "%s: it shows no partitions under a header, so -p cannot "
					 "narrow it; " SINFO_ADVICE,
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

/* Only the events tell what was tracked, so a live query needs them whatever was given. */
static bool is_lacking(const struct query *query)
{
	const struct question *question = query->question;
	const struct dataset *data = query->data;
	struct capacity_question asked = { &question->filter, question->period.window,
					   query->capacity_facets,
					   .ignores_given = query->is_live };
	bool has_slurm_rows = query->is_live;
	SCOPED(resolved_capacity) resolved = { 0 };

	VECTOR_EACH(source, &data->sources)
		has_slurm_rows |= source->kind != SOURCE_METER;
	if (!has_slurm_rows || question->has_no_period || window_length(asked.window) == 0 ||
	    (!query->is_live && capacity_is_given(query)))
		return false;
	capacity_resolve(&data->capacity, asked, &resolved);
	return !resolved.is_known || resolved.has_gaps ||
	       (query->is_live && query_wants_causes(query) &&
		node_sizes_are_lacking(&data->capacity, asked.window)) ||
	       (query->is_live && (asked.facets & DETAIL_FACETS & ~resolved.facets)) ||
	       resolved_capacity_missing_cluster(&resolved, &question->filter,
						 &data->runs.values[FIELD_CLUSTER]);
}

bool capacity_wants_nodes(const struct query *query)
{
	const unsigned facets = query->capacity_facets | filter_facets(&query->question->filter);

	return query->reading.keep_all || query->needs_causes || (facets & BY_NODE) ||
	       (!capacity_is_given(query) && (facets & DETAIL_FACETS));
}

void capacity_complete(struct query *query)
{
	const struct capacity_snapshot frame = frame_for(query, CAPACITY_EVENTS);
	SCOPED(capacity_facts) facts = { query, .wants_nodes = capacity_wants_nodes(query),
					 .wants_sizes = query_wants_causes(query) };
	struct dataset *data = query->data;
	bool tracks_gpus;

	if (!is_lacking(query))
		return;
	intern_add_all(&facts.clusters, query->is_live
						? &query->clusters
						: &query->question->filter.names[FACET_CLUSTER]);
	/* A file may be from any cluster. */
	if (facts.clusters.count == 0 && !query->all_clusters && !query->is_live)
		intern_add_all(&facts.clusters, &data->runs.values[FIELD_CLUSTER]);

	capacity_facts_ask(&facts, frame.window, &data->runs.values[FIELD_CLUSTER]);
	tracks_gpus = capacity_facts_add(&facts, &facts.inventory, frame, &data->capacity);
	node_sizes_share(&data->capacity);
	query->has_asked_capacity = true;
	VECTOR_EACH(source, &data->sources)
		source->tracks_gpus |= tracks_gpus && (query->is_live || !source->is_in_dump ||
						       source->kind != SOURCE_SLURM);
}
