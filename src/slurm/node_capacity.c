/*
 * The events have the cluster's true size at every time, but no partitions, and no node's GPUs
 * unless it was away. So a node is as it is today, for as long as the events list it.
 */
#include "gpuacct/slurm/node_capacity.h"

#include <strings.h>

#include "gpuacct/base/search.h"
#include "gpuacct/slurm/hostlist.h"
#include "slurm/cluster_nodes.h"
#include "slurm/gpu_counts.h"

struct builder {
	struct capacity *capacity;
	const struct history *history;
	const struct inventory *inventory;
	struct capacity_snapshot frame;

	/* Of one cluster. */
	struct cluster_nodes nodes;
	struct gpu_counts counts;
	MAP(bool) marks; /* the spans of no GPUs that were added */

	/* Of one stretch. */
	size_t stretch, next_member;
	bool lists_hidden;
	struct holding tracked; /* the cluster's GPUs by its event; empty if none */
};

static const struct holding_share *find_type(const struct holding *holding, struct span type)
{
	for (size_t i = 0; i < holding->count; i++)
		if (holding->shares[i].type.len == type.len &&
		    holding->shares[i].count[RESOURCE_GPU] &&
		    strncasecmp(holding->shares[i].type.ptr, type.ptr, type.len) == 0)
			return &holding->shares[i];
	return NULL;
}

/* Jobs show only the types that Slurm tracks, so capacity must not be finer than that. */
static uint32_t type_as_tracked(struct builder *builder, struct span type)
{
	const struct holding_share *tracked = find_type(&builder->tracked, type);

	if (!tracked && find_type(&builder->tracked, span_of("")))
		return 0;
	return intern_add(&builder->capacity->names, tracked ? tracked->type : type);
}

/* A mark is a span of no GPUs, and is added only once. */
static void add_mark(struct builder *builder, enum span_kind kind, struct window window,
		     uint32_t type, uint32_t partitions)
{
	int64_t key[] = { kind, window.since, window.until, type, partitions };
	bool is_new;

	*MAP_ADD(&builder->marks, BYTES_OF(key), &is_new) = true;
	if (is_new)
		capacity_add_span(builder->capacity,
				  (struct capacity_span){ window, .kind = kind, .type = type,
							  .partitions = partitions });
}

static bool has_gpus_but_no_shards(const struct holding *tracked)
{
	return holding_total(tracked, RESOURCE_GPU) && !holding_total(tracked, RESOURCE_SHARD);
}

/* A partition with no GPUs has a span of 0, since none is not the same as unknown. */
static void add_presence(struct builder *builder, const struct member *member, struct window window)
{
	struct capacity_span span = { window, .node = member->name,
				      .partitions = member->partitions, .cpus = member->cpus,
				      .memory_mb = member->memory_mb };
	struct holding holding;

	holding_of(member->gpus, &holding);
	if (!capacity_span_is_detail(&span) || window_length(window) == 0)
		return;
	span.shards = (uint32_t)LESSER(holding_total(&holding, RESOURCE_SHARD), UINT32_MAX);
	span.hides_shards = span.shards && has_gpus_but_no_shards(&builder->tracked);
	if (holding_total(&holding, RESOURCE_GPU) == 0 && member->partitions)
		add_mark(builder, SPAN_PRESENT, ALL_TIME, 0, member->partitions);
	for (size_t i = 0; i < holding.count; i++) {
		span.gpus = holding.shares[i].count[RESOURCE_GPU] * member->count;
		span.type = type_as_tracked(builder, holding.shares[i].type);
		if (span.gpus)
			capacity_add_span(builder->capacity, span);
		if (span.gpus && member->partitions)
			gpu_counts_add(&builder->counts, span.type, window, 0, span.gpus);
	}
}

/* Add a member's spans up to `until`, less the times in which it was absent. */
static void end_listing(struct builder *builder, struct member *member, int64_t until)
{
	struct window left = { member->listed_since, until };

	if (member->listed_since == NOT_LISTED)
		return;
	for (size_t i = 0; i < member->outage_count; i++) {
		const struct event *outage = &member->outages[i];

		if (outage->kind != SPAN_ABSENT || !windows_meet(outage->window, left))
			continue;
		add_presence(builder, member, (struct window){ left.since, outage->window.since });
		left.since = outage->window.until;
	}
	add_presence(builder, member, left);
	member->listed_since = NOT_LISTED;
}

static void end_listings(struct builder *builder, int64_t until)
{
	VECTOR_EACH(member, &builder->nodes.members)
		end_listing(builder, member, until);
}

/* What a stretch's event does not tell of a node that it lists, today's node stands in for. */
static void add_untracked(struct builder *builder, const struct member *member,
			  struct window window, bool has_total, bool is_usable)
{
	struct holding holding;

	holding_of(member->gpus, &holding);
	for (size_t i = 0; i < holding.count; i++) {
		const struct holding_share *share = &holding.shares[i];
		const bool is_tracked = find_type(&builder->tracked, share->type);
		uint32_t type = intern_add(&builder->capacity->names, share->type);

		if (share->count[RESOURCE_GPU] == 0)
			continue;
		if (!is_tracked && builder->history && (type || !has_total))
			add_mark(builder, has_total ? SPAN_UNTYPED : SPAN_UNTRACKED, window, type,
				 member->partitions);
		if (is_usable && (has_total || is_tracked))
			continue;
		type = type_as_tracked(builder, share->type);
		gpu_counts_add(&builder->counts, type, window,
			       share->count[RESOURCE_GPU] * member->count, 0);
		if (builder->frame.origin != CAPACITY_SINFO_FILE)
			add_mark(builder, SPAN_GUESS, window, type, member->partitions);
	}
}

/* Lists and sinfo mostly have the same order, so the member after the last is tried first. */
static void list_member(void *context, struct span name)
{
	struct builder *builder = context;
	size_t next = builder->next_member;
	struct member *member =
		next < builder->nodes.members.count ? &builder->nodes.members.items[next] : NULL;

	if (!member || !span_equal(MAP_KEY(&builder->nodes.members, member), name))
		member = MAP_FIND(&builder->nodes.members, name);
	if (member) {
		member->listed_in = builder->stretch;
		builder->next_member = (size_t)(member - builder->nodes.members.items) + 1;
	}
	builder->lists_hidden |=
		builder->nodes.hidden.count && intern_find(&builder->nodes.hidden, name);
}

static bool has_same_types(const struct holding *a, const struct holding *b)
{
	bool has = a->count == b->count;

	for (size_t i = 0; has && i < a->count; i++)
		has = span_equal(a->shares[i].type, b->shares[i].type);
	return has;
}

/* The stretches of a cluster come in order, with no gaps. An empty host list is all nodes. */
static void add_stretch(struct builder *builder, struct span tres, struct span nodes,
			struct window window)
{
	const bool has_total = span_contains(tres, "gres/gpu=");
	struct holding tracked;
	struct error unused;
	bool lists_all, is_usable, tells_all;

	window = window_overlap(window, builder->frame.window);
	if (window_length(window) == 0)
		return;
	holding_of(tres, &tracked);
	if (!has_same_types(&tracked, &builder->tracked) ||
	    has_gpus_but_no_shards(&tracked) != has_gpus_but_no_shards(&builder->tracked))
		end_listings(builder, window.since);
	builder->tracked = tracked;
	builder->stretch++;
	builder->lists_hidden = false;
	lists_all = builder->nodes.members.count == 0 || nodes.len == 0 ||
		    hostlist_each(nodes, list_member, builder, &unused) < 0;
	is_usable = holding_total(&tracked, RESOURCE_GPU) > 0 && !builder->lists_hidden;
	tells_all = is_usable && has_total && !find_type(&tracked, span_of(""));

	gpu_counts_add(&builder->counts, 0, window, 0, 0);
	for (size_t i = 0; is_usable && i < tracked.count; i++)
		if (tracked.shares[i].count[RESOURCE_GPU])
			gpu_counts_add(&builder->counts,
				       type_as_tracked(builder, tracked.shares[i].type), window,
				       tracked.shares[i].count[RESOURCE_GPU], 0);
	if (builder->lists_hidden || (!builder->nodes.has_sinfo && !is_usable))
		add_mark(builder, SPAN_GUESS, window, 0, 0);
	if (!builder->nodes.has_sinfo && !has_total)
		add_mark(builder, SPAN_UNTRACKED, window, 0, 0);

	VECTOR_EACH(member, &builder->nodes.members) {
		if (lists_all ? !member->is_in_sinfo : member->listed_in != builder->stretch) {
			end_listing(builder, member, window.since);
			continue;
		}
		if (member->listed_since == NOT_LISTED)
			member->listed_since = window.since;
		if (member->is_in_sinfo && !tells_all)
			add_untracked(builder, member, window, has_total, is_usable);
	}
}

/* Each size stands until the next begins. A gap is shared by its two neighbours, as a guess. */
static void add_sizes(struct builder *builder, const struct event *sizes, size_t count,
		      bool is_deleted)
{
	const struct history *history = builder->history;
	struct window reach = ALL_TIME;

	for (size_t i = 0; i < count; i++, reach.since = reach.until) {
		struct window own = window_overlap(sizes[i].window, ALL_TIME);
		int64_t next = i + 1 < count ? sizes[i + 1].window.since : ALL_TIME.until;

		own.until = LESSER(own.until, next);
		reach.until = own.until + (i + 1 < count ? (next - own.until) / 2 : 0);
		add_stretch(builder, intern_span(&history->texts, sizes[i].gpus),
			    intern_span(&history->texts, sizes[i].nodes), reach);
		add_mark(builder, SPAN_GUESS, (struct window){ reach.since, own.since }, 0, 0);
		add_mark(builder, SPAN_GUESS, (struct window){ own.until, reach.until }, 0, 0);

		/* A purged outage leaves no trace, nor in Slurm 26.05 a cluster's deletion. */
		if (!is_deleted || sizes[i].window.until < INT64_MAX)
			own.until = LESSER(own.until, history->purged_until);
		if (window_length(own))
			add_mark(builder, SPAN_GUESS, own, 0, 0);
	}
	end_listings(builder, LESSER(reach.since, builder->frame.window.until));
}

static void add_outage(struct builder *builder, const struct member *member,
		       const struct event *outage, struct window window)
{
	const struct intern *texts = &builder->history->texts;
	struct capacity_span whole = { window, .kind = outage->kind }, detail;
	struct holding holding;

	holding_of(intern_span(texts, outage->gpus), &holding);
	if (holding_total(&holding, RESOURCE_GPU) == 0 &&
	    holding_total(&builder->tracked, RESOURCE_GPU) == 0)
		holding_of(member->gpus, &holding);
	for (size_t i = 0; i < holding.count; i++) {
		whole.gpus = holding.shares[i].count[RESOURCE_GPU];
		whole.type = type_as_tracked(builder, holding.shares[i].type);
		if (whole.gpus == 0)
			continue;
		capacity_add_span(builder->capacity, whole);
		if (outage->kind == SPAN_ABSENT) {
			gpu_counts_add(&builder->counts, whole.type, window, -whole.gpus, 0);
			continue;
		}
		detail = whole;
		detail.node = member->name;
		detail.partitions = member->partitions;
		detail.is_asleep = outage->is_asleep;
		detail.reason =
			intern_add(&builder->capacity->names, intern_span(texts, outage->reason));
		capacity_add_span(builder->capacity, detail);
	}
}

/* A node's outages may overlap. One that goes on is cut at now, but an absence is foreseen. */
static void add_outages(struct builder *builder, const struct event *sizes, size_t count)
{
	const struct event *parsed = NULL;

	VECTOR_EACH(member, &builder->nodes.members) {
		int64_t counted_until = sizes->window.since;

		for (size_t i = 0; i < member->outage_count; i++) {
			const struct event *outage = &member->outages[i];
			struct window window =
				window_overlap(outage->window, builder->frame.window);
			const struct event *size;

			window.since = GREATER(window.since, counted_until);
			if (outage->kind != SPAN_ABSENT)
				window.until = LESSER(window.until, builder->frame.seen_until);
			if (window_length(window) == 0)
				continue;
			counted_until = window.until;
			size = &sizes[LAST_BEGUN(sizes, count, window.since, window.since)];
			if (!parsed || size->gpus != parsed->gpus)
				holding_of(intern_span(&builder->history->texts, size->gpus),
					   &builder->tracked);
			parsed = size;
			add_outage(builder, member, outage, window);
		}
	}
}

static void add_retirement(struct builder *builder, const char *cluster)
{
	const int64_t end = history_end(builder->history, cluster);
	struct capacity_snapshot after = builder->frame;

	after.window.since = GREATER(after.window.since, end);
	capacity_add_nothing(builder->capacity, cluster, after);
	builder->frame.window.until = LESSER(builder->frame.window.until, end);
}

/* With no sizes, today's nodes stand for all of the time. */
static void add_cluster(struct builder builder, const char *cluster, const struct event *sizes,
			size_t count)
{
	cluster_nodes_find(&builder.nodes, cluster, builder.inventory, builder.history,
			   &builder.capacity->names);
	builder.frame.facets = builder.nodes.facets;
	builder.frame.cluster = intern_add_string(&builder.capacity->names, cluster);
	if (count)
		add_retirement(&builder, cluster);
	if (window_length(builder.frame.window) &&
	    (builder.frame.origin == CAPACITY_EVENTS || builder.nodes.has_sinfo)) {
		capacity_add_snapshot(builder.capacity, builder.frame);
		if (count) {
			cluster_nodes_find_hidden(&builder.nodes, builder.history,
						  &sizes[count - 1]);
			add_sizes(&builder, sizes, count,
				  intern_has(&builder.history->deleted_clusters, cluster));
			add_outages(&builder, sizes, count);
		} else {
			add_stretch(&builder, span_of(""), span_of(""), ALL_TIME);
			end_listings(&builder, builder.frame.window.until);
		}
		gpu_counts_add_spans(&builder.counts, builder.nodes.has_partitions,
				     builder.capacity);
	}
	cluster_nodes_release(&builder.nodes);
	MAP_RELEASE(&builder.marks);
	gpu_counts_release(&builder.counts);
}

/* Add each cluster of the inventory that is not in `done`. */
static void add_other_clusters(struct builder builder, struct intern *done)
{
	bool has_nameless = false;

	VECTOR_EACH(node, &builder.inventory->nodes) {
		const char *cluster = intern_string(&builder.inventory->texts, node->cluster);

		if (*cluster ? !intern_has(done, cluster) : !has_nameless)
			add_cluster(builder, cluster, NULL, 0);
		has_nameless |= !intern_add_string(done, cluster);
	}
	intern_release(done);
}

void capacity_add_inventory(struct capacity *capacity, const struct inventory *inventory,
			    struct capacity_snapshot frame)
{
	add_other_clusters((struct builder){ capacity, NULL, inventory, .frame = frame },
			   &(struct intern){ 0 });
}

static int by_cluster_then_time(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	if (a->cluster != b->cluster)
		return COMPARE(a->cluster, b->cluster);
	return a->window.since != b->window.since ? COMPARE(a->window.since, b->window.since)
						  : COMPARE(a->window.until, b->window.until);
}

static int by_node_then_time(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->nodes != b->nodes ? COMPARE(a->nodes, b->nodes) : by_cluster_then_time(a, b);
}

/* Whether the events of the window list a GPU; or any do, if none is of the window. */
static bool lists_gpus(const struct history *history, const struct event *sizes, size_t count,
		       struct window window)
{
	bool meets = false, inside = false, anywhere = false;
	struct holding holding;

	for (size_t i = 0; i < count; i++) {
		holding_of(intern_span(&history->texts, sizes[i].gpus), &holding);
		meets |= windows_meet(sizes[i].window, window);
		anywhere |= holding_total(&holding, RESOURCE_GPU) > 0;
		inside |= holding_total(&holding, RESOURCE_GPU) > 0 &&
			  windows_meet(sizes[i].window, window);
	}
	return meets ? inside : anywhere;
}

bool capacity_add_history(struct capacity *capacity, struct history *history,
			  const struct inventory *inventory, struct capacity_snapshot frame)
{
	struct builder builder = { capacity, history, inventory, .frame = frame };
	struct intern done = { 0 };
	bool any_gpus = false;

	VECTOR_SORT(&history->sizes, by_cluster_then_time);
	VECTOR_SORT(&history->outages, by_node_then_time);
	for (size_t first = 0, next = 1; first < history->sizes.count; first = next++) {
		const struct event *sizes = &history->sizes.items[first];
		const char *cluster = intern_string(&history->texts, sizes->cluster);
		bool has_gpus;

		while (next < history->sizes.count &&
		       history->sizes.items[next].cluster == sizes->cluster)
			next++;
		has_gpus = lists_gpus(history, sizes, next - first, frame.window);
		any_gpus |= has_gpus;
		builder.frame.origin = has_gpus ? CAPACITY_EVENTS : CAPACITY_SINFO;
		add_cluster(builder, cluster, sizes, next - first);
		intern_add_string(&done, cluster);
	}
	builder.history = NULL;
	builder.frame.origin = CAPACITY_SINFO;
	add_other_clusters(builder, &done);
	return any_gpus;
}
