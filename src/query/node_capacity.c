/*
 * From nodes and events to capacity. The events have the cluster's true size at
 * every time, but no partitions. So a partition is today's members, each only
 * while the events list it.
 */
#include "gpuacct/query/parts.h"
#include "gpuacct/slurm/hostlist.h"
#include "gpuacct/slurm/resources.h"

struct surveyor {
	struct capacity *capacity;
	const struct history *history;
	const struct inventory *inventory;
	const char *cluster;
	bool has_nodes, has_partitions;
	struct holding tracked;	   /* the cluster's GPUs by the event at hand; empty if none */
	VECTOR(struct stock) heap; /* stocks of one stretch, being added up */
};

/* The text was checked when it was read. */
static void holding_of(const struct intern *texts, uint32_t gpus, struct holding *holding)
{
	struct error unused;

	tres_parse(intern_span(texts, gpus), holding, &unused);
}

static void heap_add(struct surveyor *surveyor, struct span type, struct span partitions,
		     int64_t gpus)
{
	struct intern *names = &surveyor->capacity->names;
	struct stock stock = { .type = intern_add(names, type),
			       .partitions = intern_add(names, partitions) };
	size_t at = 0;

	while (at < surveyor->heap.count &&
	       (surveyor->heap.items[at].type != stock.type ||
		surveyor->heap.items[at].partitions != stock.partitions))
		at++;
	if (at == surveyor->heap.count)
		*VECTOR_PUSH(&surveyor->heap) = stock;
	surveyor->heap.items[at].gpus += gpus;
}

/* Jobs show only the types that Slurm tracks, so capacity must not be finer than that. */
static struct span type_as_tracked(const struct surveyor *surveyor, struct span type)
{
	char *name = span_copy(type);
	struct span tracked = holding_total(&surveyor->tracked, RESOURCE_GPU) ? span_of("") : type;

	for (size_t i = 0; i < surveyor->tracked.count; i++)
		if (span_is_any_case(surveyor->tracked.shares[i].type, name))
			tracked = surveyor->tracked.shares[i].type;
	free(name);
	return tracked;
}

/* With no GPUs it adds a stock of 0, since none is not the same as unknown. */
static void heap_add_holding(struct surveyor *surveyor, const struct holding *holding,
			     struct span partitions, int64_t times)
{
	for (size_t i = 0; i < holding->count; i++)
		if (holding->shares[i].count[RESOURCE_GPU])
			heap_add(surveyor, type_as_tracked(surveyor, holding->shares[i].type),
				 partitions, holding->shares[i].count[RESOURCE_GPU] * times);
	if (holding_total(holding, RESOURCE_GPU) == 0)
		heap_add(surveyor, span_of(""), partitions, 0);
}

static void heap_flush(struct surveyor *surveyor, struct stock pattern)
{
	VECTOR_EACH(stock, &surveyor->heap) {
		pattern.type = stock->type;
		pattern.partitions = stock->partitions;
		pattern.gpus = stock->gpus;
		if (pattern.gpus || !pattern.is_down)
			capacity_add_stock(surveyor->capacity, pattern);
	}
	surveyor->heap.count = 0;
}

/* Heap up today's nodes: those in `members`, or all if it is empty. Returns their GPUs. */
static int64_t heap_nodes(struct surveyor *surveyor, const struct intern *members,
			  bool by_partition)
{
	const struct intern *texts = &surveyor->inventory->texts;
	struct holding holding = { 0 };
	uint32_t parsed = 0;
	int64_t total = 0;

	VECTOR_EACH(node, &surveyor->inventory->nodes) {
		bool is_member =
			!members->count || intern_find(members, intern_span(texts, node->name));

		if (!span_is(intern_span(texts, node->cluster), surveyor->cluster) ||
		    (by_partition && !node->partitions))
			continue;
		if (node->gpus != parsed)
			holding_of(texts, parsed = node->gpus, &holding);
		heap_add_holding(surveyor, &holding,
				 intern_span(texts, by_partition ? node->partitions : 0),
				 is_member ? node->count : 0);
		total += is_member ? holding_total(&holding, RESOURCE_GPU) * node->count : 0;
	}
	return total;
}

static void begin_survey(struct surveyor *surveyor, struct survey frame)
{
	frame.cluster = intern_add_string(&surveyor->capacity->names, surveyor->cluster);
	frame.facets = BIT(FACET_GPU_TYPE) | (surveyor->has_partitions ? BIT(FACET_PARTITION) : 0);
	capacity_add_survey(surveyor->capacity, frame);
}

static void choose_cluster(struct surveyor *surveyor, const char *cluster)
{
	const struct inventory *inventory = surveyor->inventory;

	surveyor->cluster = cluster;
	surveyor->has_nodes = surveyor->has_partitions = false;
	surveyor->tracked.count = 0;
	VECTOR_EACH(node, &inventory->nodes) {
		if (span_is(intern_span(&inventory->texts, node->cluster), cluster)) {
			surveyor->has_nodes = true;
			surveyor->has_partitions |= node->partitions != 0;
		}
	}
}

static void survey_nodes(struct surveyor *surveyor, struct survey frame)
{
	const struct stock pattern = { frame.window, .is_guess = frame.origin == CAPACITY_SINFO };
	const struct intern everyone = { 0 };

	begin_survey(surveyor, frame);
	heap_nodes(surveyor, &everyone, false);
	heap_nodes(surveyor, &everyone, true);
	heap_flush(surveyor, pattern);
}

/* Survey each cluster of the inventory that is not in `done`. */
static void survey_other_clusters(struct surveyor *surveyor, const struct intern *done,
				  struct survey frame)
{
	const struct inventory *inventory = surveyor->inventory;
	bool *is_met = memory_zeroed((size_t)inventory->texts.count + 1, sizeof(*is_met));

	VECTOR_EACH(node, &inventory->nodes) {
		const char *cluster = intern_string(&inventory->texts, node->cluster);

		if (!is_met[node->cluster] && !intern_has(done, cluster)) {
			choose_cluster(surveyor, cluster);
			survey_nodes(surveyor, frame);
		}
		is_met[node->cluster] = true;
	}
	free(is_met);
}

void survey_inventory(struct capacity *capacity, const struct inventory *inventory,
		      struct survey frame)
{
	struct surveyor surveyor = { capacity, .inventory = inventory };

	survey_other_clusters(&surveyor, &(struct intern){ 0 }, frame);
	free(surveyor.heap.items);
}

static void survey_size(struct surveyor *surveyor, const struct event *size, struct window window,
			bool is_guess)
{
	const struct intern *texts = &surveyor->history->texts;
	struct stock pattern = { window, .is_guess = is_guess };
	struct intern members = { 0 };
	struct error unused;
	int64_t recorded;

	if (window_length(window) == 0)
		return;
	holding_of(texts, size->gpus, &surveyor->tracked);
	recorded = holding_total(&surveyor->tracked, RESOURCE_GPU);
	if (surveyor->has_nodes &&
	    hostlist_expand(intern_span(texts, size->nodes), &members, &unused) < 0)
		intern_release(&members);

	/* An event with no GPUs may be from before they were tracked. */
	if (recorded == 0 && surveyor->has_nodes) {
		pattern.is_guess |= heap_nodes(surveyor, &members, false) > 0;
	} else {
		heap_add_holding(surveyor, &surveyor->tracked, span_of(""), 1);
		pattern.is_guess |= recorded == 0;
	}
	heap_flush(surveyor, pattern);

	pattern.is_guess |= heap_nodes(surveyor, &members, true) != recorded;
	heap_flush(surveyor, pattern);
	intern_release(&members);
}

/* The outages are in order of node, then time, and `outage` may overlap the one before. */
static void survey_outages(struct surveyor *surveyor, uint32_t cluster, struct window during)
{
	const struct history *history = surveyor->history;
	const struct intern *texts = &surveyor->inventory->texts;
	int64_t counted_until = INT64_MIN;

	VECTOR_EACH(outage, &history->outages) {
		struct stock pattern = { window_overlap(outage->window, during), .is_down = true };
		const struct node *node;
		struct holding holding;

		if (outage > history->outages.items && outage[-1].nodes != outage->nodes)
			counted_until = INT64_MIN;
		pattern.window.since = GREATER(pattern.window.since, counted_until);
		if (outage->cluster != cluster || window_length(pattern.window) == 0)
			continue;
		counted_until = pattern.window.until;

		node = inventory_find(surveyor->inventory, surveyor->cluster,
				      intern_string(&history->texts, outage->nodes));
		holding_of(&history->texts, outage->gpus, &holding);
		if (node && holding_total(&surveyor->tracked, RESOURCE_GPU) == 0)
			holding_of(texts, node->gpus, &holding);
		heap_add_holding(surveyor, &holding, span_of(""), 1);
		if (node && node->partitions)
			heap_add_holding(surveyor, &holding, intern_span(texts, node->partitions),
					 1);
		heap_flush(surveyor, pattern);
	}
}

/* Each size stands until the next begins. A gap is shared by its two neighbours. */
static void survey_sizes(struct surveyor *surveyor, const struct event *sizes, size_t count,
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
		survey_size(surveyor, &sizes[i],
			    window_overlap((struct window){ reached, own.since }, window), true);
		survey_size(surveyor, &sizes[i], window_overlap(own, window), false);
		survey_size(surveyor, &sizes[i],
			    window_overlap((struct window){ own.until, reach }, window), true);
		reached = reach;

		own.until = LESSER(own.until, now);
		if (windows_meet(own, window))
			survey_outages(surveyor, sizes[i].cluster, window_overlap(own, window));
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

bool survey_history(struct capacity *capacity, struct history *history,
		    const struct inventory *inventory, struct survey frame, int64_t now)
{
	struct surveyor surveyor = { capacity, history, .inventory = inventory };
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
		choose_cluster(&surveyor, intern_string(&history->texts, sizes->cluster));
		has_gpus = lists_gpus(history, sizes, next - first, frame.window);
		any_gpus |= has_gpus;
		if (!has_gpus && !surveyor.has_nodes)
			continue;
		frame.origin = has_gpus ? CAPACITY_EVENTS : CAPACITY_SINFO;
		begin_survey(&surveyor, frame);
		survey_sizes(&surveyor, sizes, next - first, frame.window, now);
		intern_add_string(&done, surveyor.cluster);
	}

	frame.origin = CAPACITY_SINFO;
	survey_other_clusters(&surveyor, &done, frame);
	intern_release(&done);
	free(surveyor.heap.items);
	return any_gpus;
}
