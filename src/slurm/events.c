#include "gpuacct/slurm/events.h"

#include "gpuacct/slurm/resources.h"

/* From slurm.h. */
enum {
	NODE_STATE_BASE = 0xf,
	NODE_STATE_DOWN = 1,
	NODE_STATE_FUTURE = 6,
	NODE_STATE_CLOUD = 0x80,
	NODE_STATE_DRAIN = 0x200,
	NODE_STATE_POWERED_DOWN = 0x1000,
	NODE_STATE_FAIL = 0x2000,
	NODE_STATE_MAINT = 0x8000,
};

/* Reason is free text that nothing escapes, so it comes last. */
struct words events_command(const struct intern *clusters, bool all_clusters, struct window window,
			    bool only_sizes)
{
	struct words command = words_of("sacctmgr -P show event");

	if (clusters->count)
		words_add_list(&command, "Clusters=", clusters);
	else if (all_clusters)
		words_add(&command, "All_Clusters");
	words_add_window(&command, "Start=", "End=", window);
	words_add(&command, "format=Cluster,NodeName,Start,End,StateRaw,TRES,ClusterNodes,Reason");
	if (only_sizes)
		words_add(&command, "Event=Cluster");
	return command;
}

/*
 * sreport books all that is not down here as Planned Down. Releases differ on a broken node that
 * is also switched off; it could not take a job, so it is down.
 */
static enum span_kind kind_of(int64_t state)
{
	int64_t base = state & NODE_STATE_BASE;
	bool is_broken = base == NODE_STATE_DOWN || (state & (NODE_STATE_DRAIN | NODE_STATE_FAIL));
	bool is_off = state & NODE_STATE_POWERED_DOWN;

	if (base == NODE_STATE_FUTURE || (is_off && (state & NODE_STATE_CLOUD)))
		return SPAN_ABSENT;
	return (state & NODE_STATE_MAINT) || (is_off && !is_broken) ? SPAN_PLANNED_DOWN : SPAN_DOWN;
}

static int add_event(const struct reply *reply, const struct zone *zone, struct history *history,
		     struct error *err)
{
	struct span node = reply_cell(reply, "NodeName"), tres = reply_cell(reply, "TRES");
	struct holding holding;
	struct event event;
	int64_t state = 0;

	if (reply_time(reply, "TimeStart", zone, &event.window.since, err) < 0 ||
	    reply_time(reply, "TimeEnd", zone, &event.window.until, err) < 0 ||
	    tres_parse(tres, &holding, err) < 0)
		return -1;
	if (holding_total(&holding, RESOURCE_GPU) > MOST_GPUS_IN_ALL)
		return error_set(err, "an event has over 100 million GPUs, which is the limit");
	span_to_number(reply_cell(reply, "StateRaw"), &state);

	if (window_length(event.window) == 0)
		return 0;
	event.cluster = intern_add(&history->texts, reply_cell(reply, "Cluster"));
	event.nodes =
		intern_add(&history->texts, node.len ? node : reply_cell(reply, "Cluster Nodes"));
	event.gpus = intern_add(&history->texts, tres);
	event.reason = intern_add(&history->texts, reply_cell(reply, "Reason"));
	event.kind = kind_of(state);
	event.is_asleep = event.kind == SPAN_PLANNED_DOWN && !(state & NODE_STATE_MAINT);

	/* A cluster's event that has a state is its controller being away, not a new size. */
	if (node.len)
		*VECTOR_PUSH(&history->outages) = event;
	else if (state == 0)
		*VECTOR_PUSH(&history->sizes) = event;
	else if (event.window.until == INT64_MAX)
		*VECTOR_PUSH(&history->silences) = event;
	return 0;
}

int events_parse(struct span text, const struct zone *zone, struct history *history,
		 struct error *err)
{
	struct reply reply;
	int result = reply_open(&reply, text, "TRES", err);

	while (result == 0 && (result = reply_next(&reply, err)) > 0)
		result = add_event(&reply, zone, history, err);
	return result < 0 ? error_prefix(err, "sacctmgr show event") : 0;
}
