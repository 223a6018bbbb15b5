#include "query/archive_read.h"

#include "gpuacct/dump/dump.h"
#include "gpuacct/input/ordered_pool.h"
#include "gpuacct/slurm/controller.h"
#include "query/long_runs.h"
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

struct week_slot {
	struct period week;
	struct dataset entry;
	enum entry_state state;
	struct error error;
};

/* Inflating takes most of the time, so weeks are read side by side. */
struct week_reading {
	struct store *store;
	VECTOR(struct period) weeks;
	size_t next;
	struct week_slot slots[POOL_SLOTS(MOST_THREADS)];
	VECTOR(struct window) lacking; /* of the time that was asked for */
};

static bool take_week(void *context, size_t slot)
{
	struct week_reading *reading = context;

	if (reading->next == reading->weeks.count)
		return false;
	reading->slots[slot].week = reading->weeks.items[reading->next++];
	return true;
}

static void load_week(void *context, size_t number)
{
	struct week_reading *reading = context;
	struct week_slot *slot = &reading->slots[number];

	slot->state =
		store_load(reading->store, &slot->week, reading->store->query->reading.keep_all,
			   &slot->entry, &slot->error);
}

static bool add_week(void *context, size_t number)
{
	struct week_reading *reading = context;
	struct week_slot *slot = &reading->slots[number];
	struct query *query = reading->store->query;
	struct window unknown = window_overlap(slot->week.window, reading->store->fetch.whole);
	const size_t count = reading->lacking.count;

	if (slot->state == ENTRY_DAMAGED || slot->state == ENTRY_CLOSED) {
		intern_add_string(&query->damaged_entries, slot->error.text);
		error_prefix(&slot->error, "an entry of the archive is not used");
		if (query->notice)
			query->notice(slot->error.text);
	}
	VECTOR_EACH(source, &slot->entry.sources)
		unknown.since = GREATER(unknown.since, source_seen(source).until);
	if (count && reading->lacking.items[count - 1].until == unknown.since)
		reading->lacking.items[count - 1].until = unknown.until;
	else if (window_length(unknown))
		*VECTOR_PUSH(&reading->lacking) = unknown;
	dataset_move(query->data, &slot->entry);
	return true;
}

static void read_weeks(struct week_reading *reading)
{
	const size_t count = reading->weeks.count - reading->next;
	/* With one for each processor, the last of a month's five weeks would be read alone. */
	const size_t threads = LESSER(3 * ordered_pool_threads() - 1, MOST_THREADS);

	reading->store->loads_side_by_side = count > 1;
	if (count)
		ordered_pool_run(&(struct ordered_pool){ reading, take_week, load_week, add_week },
				 LESSER(threads, count));
}

/* The correction of a long run may stand only in the week of its Start. */
static void list_earlier_weeks(struct week_reading *reading)
{
	struct store *store = reading->store;
	struct period week = store_week(store, store->fetch.whole.since);
	struct long_runs runs = { 0 };

	long_runs_find(&runs, &store->query->data->runs, store->fetch.whole);
	while (week.window.since > runs.first) {
		struct dataset head = { 0 };

		week = store_week(store, week.window.since - 1);
		if (dump_read_head(store_path(store, &week), &head) &&
		    long_runs_may_change(&runs, &head))
			*VECTOR_PUSH(&reading->weeks) = week;
		dataset_release(&head);
	}
	free(runs.list.items);
}

static int ask_for(struct store *store, struct window lacking, struct error *err)
{
	struct query *query = store->query;
	struct fetch fetch =
		fetch_begin(query, store->cluster, store->fetch.whole, query->reading.keep_all);
	struct dataset fetched = { 0 };
	bool has_failed =
		slurm_is_installed(&query->slurm) && !fetch_window(&fetch, lacking, &fetched, err);

	dataset_move(query->data, &fetched);
	return has_failed ? error_prefix(err, "the archive lacks some of the period") : 0;
}

int archive_read(struct query *query, const char *cluster, struct error *err)
{
	const struct window asked = question_so_far(query->question);
	struct week_reading *reading = memory_zeroed(1, sizeof(*reading));
	struct store store;
	int result = 0;

	intern_add_string(&query->data->archived_clusters, cluster);
	store_open(&store, query, true, cluster, asked);
	reading->store = &store;
	for (int64_t since = asked.since; since < asked.until;) {
		struct period week = store_week(&store, since);

		*VECTOR_PUSH(&reading->weeks) = week;
		since = week.window.until;
	}
	read_weeks(reading);
	list_earlier_weeks(reading);
	read_weeks(reading);
	for (size_t i = 0; i < reading->lacking.count && result == 0; i++)
		result = ask_for(&store, reading->lacking.items[i], err);

	store_close(&store);
	free(reading->weeks.items);
	free(reading->lacking.items);
	free(reading);
	return result;
}
