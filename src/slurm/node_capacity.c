/*
 * The events have the cluster's true size at
 * every time, but no partitions. So a partition is today's members, each only
 * while the events list it.
 */
#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/resources.h"
#include "slurm/hostlist.h"

struct builder {
	struct capacity *capacity;
	const struct history *history;
	const struct inventory *inventory;
	const char *cluster;
	bool has_nodes, has_partitions;
	struct holding tracked; /* the cluster's GPUs by the event at hand; empty if none */
	VECTOR(struct capacity_span) sums; /* spans of one stretch, being added up */
};

/* Parsing cannot fail: the TRES was checked when it was read. */
static void holding_of(const struct intern *texts, uint32_t gpus, struct holding *holding)
{
	struct error unused;

	tres_parse(intern_span(texts, gpus), holding, &unused);
}

static void sum_gpus(struct builder *builder, struct span type, struct span partitions,
		     int64_t gpus)
{
	struct intern *names = &builder->capacity->names;
	struct capacity_span span = { .type = intern_add(names, type),
				      .partitions = intern_add(names, partitions) };
	size_t at = 0;

	while (at < builder->sums.count && (builder->sums.items[at].type != span.type ||
					    builder->sums.items[at].partitions != span.partitions))
		at++;
	if (at == builder->sums.count)
		*VECTOR_PUSH(&builder->sums) = span;
	builder->sums.items[at].gpus += gpus;
}

/* Jobs show only the types that Slurm tracks, so capacity must not be finer than that. */
static struct span type_as_tracked(const struct builder *builder, struct span type)
{
	char *name = span_copy(type);
	struct span tracked = holding_total(&builder->tracked, RESOURCE_GPU) ? span_of("") : type;

	for (size_t i = 0; i < builder->tracked.count; i++)
		if (span_is_any_case(builder->tracked.shares[i].type, name))
			tracked = builder->tracked.shares[i].type;
	free(name);
	return tracked;
}

/* With no GPUs it adds a span of 0, since none is not the same as unknown. */
static void sum_holding(struct builder *builder, const struct holding *holding,
			struct span partitions, int64_t times)
{
	for (size_t i = 0; i < holding->count; i++)
		if (holding->shares[i].count[RESOURCE_GPU])
			sum_gpus(builder, type_as_tracked(builder, holding->shares[i].type),
				 partitions, holding->shares[i].count[RESOURCE_GPU] * times);
	if (holding_total(holding, RESOURCE_GPU) == 0)
		sum_gpus(builder, span_of(""), partitions, 0);
}

static void add_sums(struct builder *builder, struct capacity_span pattern)
{
	VECTOR_EACH(span, &builder->sums) {
		pattern.type = span->type;
		pattern.partitions = span->partitions;
		pattern.gpus = span->gpus;
		if (pattern.gpus || !pattern.is_down)
			capacity_add_span(builder->capacity, pattern);
	}
	builder->sums.count = 0;
}

/* Add up today's nodes: those in `members`, or all if it is empty. Returns their GPUs. */
static int64_t sum_nodes(struct builder *builder, const struct intern *members, bool by_partition)
{
	const struct intern *texts = &builder->inventory->texts;
	struct holding holding = { 0 };
	uint32_t parsed = 0;
	int64_t total = 0;

	VECTOR_EACH(node, &builder->inventory->nodes) {
		bool is_member =
			!members->count || intern_find(members, intern_span(texts, node->name));

		if (!span_is(intern_span(texts, node->cluster), builder->cluster) ||
		    (by_partition && !node->partitions))
			continue;
		if (node->gpus != parsed)
			holding_of(texts, parsed = node->gpus, &holding);
		sum_holding(builder, &holding,
			    intern_span(texts, by_partition ? node->partitions : 0),
			    is_member ? node->count : 0);
		total += is_member ? holding_total(&holding, RESOURCE_GPU) * node->count : 0;
	}
	return total;
}

static void begin_snapshot(struct builder *builder, struct capacity_snapshot frame)
{
	frame.cluster = intern_add_string(&builder->capacity->names, builder->cluster);
	frame.facets = BIT(FACET_GPU_TYPE) | (builder->has_partitions ? BIT(FACET_PARTITION) : 0);
	capacity_add_snapshot(builder->capacity, frame);
}

static void choose_cluster(struct builder *builder, const char *cluster)
{
	const struct inventory *inventory = builder->inventory;

	builder->cluster = cluster;
	builder->has_nodes = builder->has_partitions = false;
	builder->tracked.count = 0;
	VECTOR_EACH(node, &inventory->nodes) {
		if (span_is(intern_span(&inventory->texts, node->cluster), cluster)) {
			builder->has_nodes = true;
			builder->has_partitions |= node->partitions != 0;
		}
	}
}

static void add_todays_nodes(struct builder *builder, struct capacity_snapshot frame)
{
	const struct capacity_span pattern = { frame.window,
					       .is_guess = frame.origin == CAPACITY_SINFO };
	const struct intern everyone = { 0 };

	begin_snapshot(builder, frame);
	sum_nodes(builder, &everyone, false);
	sum_nodes(builder, &everyone, true);
	add_sums(builder, pattern);
}

/* Add each cluster of the inventory that is not in `done`. */
static void add_other_clusters(struct builder *builder, const struct intern *done,
			       struct capacity_snapshot frame)
{
	const struct inventory *inventory = builder->inventory;
	bool *is_met = memory_zeroed((size_t)inventory->texts.count + 1, sizeof(*is_met));

	VECTOR_EACH(node, &inventory->nodes) {
		const char *cluster = intern_string(&inventory->texts, node->cluster);

		if (!is_met[node->cluster] && !intern_has(done, cluster)) {
			choose_cluster(builder, cluster);
			add_todays_nodes(builder, frame);
		}
		is_met[node->cluster] = true;
	}
	free(is_met);
}

void capacity_add_inventory(struct capacity *capacity, const struct inventory *inventory,
			    struct capacity_snapshot frame)
{
	struct builder builder = { capacity, .inventory = inventory };

	add_other_clusters(&builder, &(struct intern){ 0 }, frame);
	free(builder.sums.items);
}

static void add_size(struct builder *builder, const struct event *size, struct window window,
		     bool is_guess)
{
	const struct intern *texts = &builder->history->texts;
	struct capacity_span pattern = { window, .is_guess = is_guess };
	struct intern members = { 0 };
	struct error unused;
	int64_t recorded;

	if (window_length(window) == 0)
		return;
	holding_of(texts, size->gpus, &builder->tracked);
	recorded = holding_total(&builder->tracked, RESOURCE_GPU);
	if (builder->has_nodes &&
	    hostlist_expand(intern_span(texts, size->nodes), &members, &unused) < 0)
		intern_release(&members);

	/* An event with no GPUs may be from before they were tracked. */
	if (recorded == 0 && builder->has_nodes) {
		pattern.is_guess |= sum_nodes(builder, &members, false) > 0;
	} else {
		sum_holding(builder, &builder->tracked, span_of(""), 1);
		pattern.is_guess |= recorded == 0;
	}
	add_sums(builder, pattern);

	pattern.is_guess |= sum_nodes(builder, &members, true) != recorded;
	add_sums(builder, pattern);
	intern_release(&members);
}

/* The outages are in order of node, then time, and `outage` may overlap the one before. */
static void add_outages(struct builder *builder, uint32_t cluster, struct window during)
{
	const struct history *history = builder->history;
	const struct intern *texts = &builder->inventory->texts;
	int64_t counted_until = INT64_MIN;

	VECTOR_EACH(outage, &history->outages) {
		struct capacity_span pattern = { window_overlap(outage->window, during),
						 .is_down = true };
		const struct node *node;
		struct holding holding;

		if (outage > history->outages.items && outage[-1].nodes != outage->nodes)
			counted_until = INT64_MIN;
		pattern.window.since = GREATER(pattern.window.since, counted_until);
		if (outage->cluster != cluster || window_length(pattern.window) == 0)
			continue;
		counted_until = pattern.window.until;

		node = inventory_find(builder->inventory, builder->cluster,
				      intern_string(&history->texts, outage->nodes));
		holding_of(&history->texts, outage->gpus, &holding);
		if (node && holding_total(&builder->tracked, RESOURCE_GPU) == 0)
			holding_of(texts, node->gpus, &holding);
		sum_holding(builder, &holding, span_of(""), 1);
		if (node && node->partitions)
			sum_holding(builder, &holding, intern_span(texts, node->partitions), 1);
		add_sums(builder, pattern);
	}
}

/* Each size stands until the next begins. A gap is shared by its two neighbours. */
static void add_sizes(struct builder *builder, const struct event *sizes, size_t count,
		      struct window window, int64_t now)
{
	int64_t reached = INT64_MIN;

	for (size_t i = 0; i < count; i++) {
		struct window own = sizes[i].window;
		int64_t reach = INT64_MAX;

		if (i + 1 < count) {
			int64_t next = sizes[i + 1].window.since;

			own.until = LESSER(own.until, next);
			reach = own.until + (next - own.until) / 2;
		}
		add_size(builder, &sizes[i],
			 window_overlap((struct window){ reached, own.since }, window), true);
		add_size(builder, &sizes[i], window_overlap(own, window), false);
		add_size(builder, &sizes[i],
			 window_overlap((struct window){ own.until, reach }, window), true);
		reached = reach;

		own.until = LESSER(own.until, now);
		if (windows_meet(own, window))
			add_outages(builder, sizes[i].cluster, window_overlap(own, window));
	}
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
		holding_of(&history->texts, sizes[i].gpus, &holding);
		meets |= windows_meet(sizes[i].window, window);
		anywhere |= holding_total(&holding, RESOURCE_GPU) > 0;
		inside |= holding_total(&holding, RESOURCE_GPU) > 0 &&
			  windows_meet(sizes[i].window, window);
	}
	return meets ? inside : anywhere;
}

bool capacity_add_history(struct capacity *capacity, struct history *history,
			  const struct inventory *inventory, struct capacity_snapshot frame,
			  int64_t now)
{
	struct builder builder = { capacity, history, .inventory = inventory };
	struct intern done = { 0 };
	bool any_gpus = false;

	VECTOR_SORT(&history->sizes, by_cluster_then_time);
	VECTOR_SORT(&history->outages, by_node_then_time);
	for (size_t first = 0, next = 1; first < history->sizes.count; first = next++) {
		const struct event *sizes = &history->sizes.items[first];
		bool has_gpus;

		while (next < history->sizes.count &&
		       history->sizes.items[next].cluster == sizes->cluster)
			next++;
		choose_cluster(&builder, intern_string(&history->texts, sizes->cluster));
		has_gpus = lists_gpus(history, sizes, next - first, frame.window);
		any_gpus |= has_gpus;
		if (!has_gpus && !builder.has_nodes)
			continue;
		frame.origin = has_gpus ? CAPACITY_EVENTS : CAPACITY_SINFO;
		begin_snapshot(&builder, frame);
		add_sizes(&builder, sizes, next - first, frame.window, now);
		intern_add_string(&done, builder.cluster);
	}

	frame.origin = CAPACITY_SINFO;
	add_other_clusters(&builder, &done, frame);
	intern_release(&done);
	free(builder.sums.items);
	return any_gpus;
}
