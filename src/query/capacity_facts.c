#include "query/capacity_facts.h"

#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "gpuacct/slurm/events.h"
#include "gpuacct/slurm/node_capacity.h"
#include "gpuacct/slurm/resources.h"

/* The first release that records FUTURE nodes, and cloud nodes that are off. */
#define FIRST_TO_RECORD_ABSENCE 2205

/* A controller that has been away for longer than any maintenance is gone. */
#define LONGEST_SILENCE_S (4 * WEEK_S)

static const struct window ever = { 0, INT32_MAX };

static int ask_events(struct capacity_facts *facts, struct window window, bool only_sizes,
		      struct history *history, struct error *err)
{
	struct query *query = facts->query;
	const bool is_all = query->all_clusters && facts->clusters.count == 0;
	SCOPED(buffer) reply = { 0 };

	if (slurm_ask(&query->slurm, events_command(&facts->clusters, is_all, window, only_sizes),
		      &reply, err) < 0)
		return -1;
	return events_parse(buffer_span(&reply), query->question->zone, history, err);
}

/* Whether the events are too few to reach over the window for every cluster. */
static bool leaves_gaps(const struct capacity_facts *facts, struct window window)
{
	SCOPED(intern) clusters = { 0 };
	int64_t covered_s = 0, needed_s;

	intern_add_all(&clusters, &facts->clusters);
	VECTOR_EACH(size, &facts->history.sizes) {
		intern_add(&clusters, intern_span(&facts->history.texts, size->cluster));
		covered_s += window_length(window_overlap(size->window, window));
	}
	needed_s = window_length(window) * GREATER(clusters.count, 1);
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

static bool events_suffice(const struct capacity_facts *facts)
{
	const struct history *history = &facts->history;

	VECTOR_EACH(size, &history->sizes) {
		struct span tres = intern_span(&history->texts, size->gpus);

		if (!span_contains(tres, "gres/gpu=") ||
		    (facts->query->needs_types && lacks_types(tres)))
			return false;
	}
	return history->sizes.count >= GREATER(facts->clusters.count, 1) && !facts->wants_nodes &&
	       !history->hides_absence;
}

static bool is_local(const struct capacity_facts *facts)
{
	return facts->clusters.count == 0 && !facts->query->all_clusters;
}

/* Returns whether the controller answered, now or before. */
static bool ask_sinfo(struct capacity_facts *facts, const char *cluster)
{
	const struct span key = { cluster, strlen(cluster) + 1 }; /* the local one may be "" */
	const char *named = is_local(facts) ? "" : cluster;
	const uint32_t asked = facts->asked.count;
	struct slurm *slurm = &facts->query->slurm;
	struct error unused;

	if (intern_add(&facts->asked, key) <= asked)
		return !intern_find(&facts->silent, key);
	if (controller_nodes(slurm, named, cluster, &facts->inventory, &facts->nodes_failure) < 0)
		intern_add(&facts->silent, key);
	else if (facts->wants_sizes)
		facts->lacks_sizes |= controller_node_sizes(slurm, named, cluster,
							    &facts->inventory, &unused) < 0;
	return !intern_find(&facts->silent, key);
}

/*
 * Switching a cluster off leaves its last size open, and in Slurm 26.05 so does deleting it.
 */
static void find_retired(struct capacity_facts *facts, const struct intern *active)
{
	const struct query *query = facts->query;
	const int64_t now = query_now(query);
	struct history *history = &facts->history;

	for (uint32_t id = 1; id <= query->deleted_clusters.count; id++)
		if (!intern_find(active, intern_span(&query->deleted_clusters, id)))
			history_retire(history, intern_string(&query->deleted_clusters, id), 0);
	VECTOR_EACH(silence, &history->silences) {
		const char *cluster = intern_string(&history->texts, silence->cluster);

		if (silence->window.since < now - LONGEST_SILENCE_S && !ask_sinfo(facts, cluster))
			history_retire(history, cluster, silence->window.since);
	}
}

static void ask_nodes(struct capacity_facts *facts, struct window window)
{
	const struct query *query = facts->query;
	const struct intern *seen = &query->data->runs.values[FIELD_CLUSTER];
	SCOPED(intern) clusters = { 0 };

	intern_add_all(&clusters, &facts->clusters);
	VECTOR_EACH(size, &facts->history.sizes)
		if (facts->clusters.count == 0)
			intern_add(&clusters, intern_span(&facts->history.texts, size->cluster));
	if (clusters.count == 0 && (query->all_clusters || seen->count == 1))
		intern_add_all(&clusters, seen);

	for (uint32_t id = clusters.count > 0 || !is_local(facts);
	     id <= (is_local(facts) ? LESSER(clusters.count, 1) : clusters.count); id++) {
		const char *cluster = intern_string(&clusters, id);
		const int64_t end = history_end(&facts->history, cluster);

		if (!intern_has(&query->deleted_clusters, cluster) &&
		    (!end || end > window.since) && !ask_sinfo(facts, cluster) &&
		    !facts->failure.text[0])
			facts->failure = facts->nodes_failure;
	}
}

void capacity_facts_ask(struct capacity_facts *facts, struct window window,
			const struct intern *active)
{
	struct history *history = &facts->history;
	struct slurm *slurm = &facts->query->slurm;
	int release;

	history_release(history);
	facts->failure.text[0] = '\0';
	if (ask_events(facts, window, false, history, &facts->failure) < 0 ||
	    (leaves_gaps(facts, window) &&
	     ask_events(facts, ever, true, history, &facts->failure) < 0))
		history_release(history);

	release = history->sizes.count ? accounting_release(slurm) : 0;
	history->hides_absence = release && release < FIRST_TO_RECORD_ABSENCE;
	history->purged_until = release ? accounting_purged_until(slurm, "PurgeEventAfter") : 0;
	intern_add_all(&history->deleted_clusters, &facts->query->deleted_clusters);
	find_retired(facts, active);
	if (!events_suffice(facts))
		ask_nodes(facts, window);
}

bool capacity_facts_add(struct capacity_facts *facts, const struct inventory *inventory,
			struct capacity_snapshot frame, struct capacity *capacity)
{
	if (!capacity->failure.text[0])
		capacity->failure = facts->failure;
	return capacity_add_history(capacity, &facts->history, inventory, frame);
}

int64_t capacity_facts_ask_oldest(struct capacity_facts *facts)
{
	SCOPED(history) history = { 0 };
	int64_t oldest = INT64_MAX;
	struct error unused;

	if (ask_events(facts, ever, true, &history, &unused) == 0)
		VECTOR_EACH(size, &history.sizes)
			oldest = LESSER(oldest, size->window.since);
	return oldest;
}

void capacity_facts_release(struct capacity_facts *facts)
{
	intern_release(&facts->clusters);
	intern_release(&facts->asked);
	intern_release(&facts->silent);
	history_release(&facts->history);
	inventory_release(&facts->inventory);
}
