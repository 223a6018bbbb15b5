#include "query/archive/read.h"

#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/model/merge.h"
#include "gpuacct/model/run_index.h"
#include "query/archive/capture.h"
#include "query/archive/corrections.h"
#include "query/archive/flaws.h"
#include "query/long_runs.h"
#include "query/lookup.h"

struct week_slot {
	struct window week;
	struct dataset entry;
	enum entry_state state;
	struct error error;
};

/* Inflating takes most of the time, so weeks are read side by side. */
struct week_reading {
	struct folder folder;
	struct window period;
	struct dataset data;
	VECTOR(int64_t) weeks; /* an instant of each, in the order in which they are read */
	size_t next, entries;  /* of those: the next to read, and how many were whole */
	struct week_slot slots[POOL_SLOTS(MOST_THREADS)];
	struct windows lacking;	 /* of the period: what no entry has seen */
	struct windows doubtful; /* the same, and what is unsettled or a gap */
	struct window unsettled; /* around what nights found no evidence for */
};

bool archive_may_ask(struct query *query)
{
	return !query->archive_as_files && slurm_is_installed(&query->slurm);
}

static void tell(struct query *query, struct error *trouble, const char *outcome)
{
	intern_add_string(&query->damaged_entries, trouble->text);
	error_prefix(trouble, "%s", outcome);
	query->notice(trouble->text);
}

static bool take_week(void *context, size_t slot)
{
	struct week_reading *reading = context;

	if (reading->next == reading->weeks.count)
		return false;
	reading->slots[slot].week = week_around(reading->weeks.items[reading->next++]);
	return true;
}

static void load_week(void *context, size_t number)
{
	struct week_reading *reading = context;
	struct week_slot *slot = &reading->slots[number];

	slot->state = folder_load(&reading->folder, slot->week.since,
				  reading->folder.store.query->reading.keep_all, &slot->entry,
				  &slot->error);
}

static void note_doubts(struct week_reading *reading, const struct week_slot *slot)
{
	const bool has_settled = capture_has_settled(&slot->entry, slot->week);
	const bool is_first = !folder_neighbour(&reading->folder, slot->week.since, false);

	VECTOR_EACH(source, &slot->entry.sources) {
		struct window seen = source_seen(source), known = source_known(source);

		if (is_first && source->is_first)
			seen.since = known.since = ALL_TIME.since;
		if (slot->state == ENTRY_WHOLE)
			windows_remove(&reading->lacking, seen);
		if (has_settled || source->is_stated)
			windows_remove(&reading->doubtful, known);
		if (source->is_unsettled && !has_settled)
			reading->unsettled = window_around(reading->unsettled, seen);
	}
}

static bool add_week(void *context, size_t number)
{
	struct week_reading *reading = context;
	struct week_slot *slot = &reading->slots[number];

	if (slot->state == ENTRY_DAMAGED || slot->state == ENTRY_CLOSED)
		tell(reading->folder.store.query, &slot->error,
		     "an entry of the archive is not used");
	reading->entries += slot->state == ENTRY_WHOLE;
	note_doubts(reading, slot);
	dataset_move(&reading->data, &slot->entry);
	return true;
}

static void read_weeks(struct week_reading *reading)
{
	const size_t count = reading->weeks.count - reading->next;
	/* With one for each processor, the last of a month's five weeks would be read alone. */
	const size_t threads = LESSER(3 * ordered_pool_threads() - 1, MOST_THREADS);

	reading->folder.store.loads_side_by_side = count > 1;
	if (count)
		ordered_pool_run(&(struct ordered_pool){ reading, take_week, load_week, add_week },
				 LESSER(threads, count));
}

static bool is_listed(const struct week_reading *reading, int64_t since)
{
	VECTOR_EACH(listed, &reading->weeks)
		if (window_has(week_around(since), *listed))
			return true;
	return false;
}

/* Where the period's edge is missing, the nearest entry has its long runs and its capacity. */
static void list_neighbours(struct week_reading *reading)
{
	const int64_t edges[] = { reading->period.since, reading->period.until - 1 };

	for (size_t i = 0; i < ARRAY_LEN(edges); i++) {
		const struct week_state *nearest =
			folder_neighbour(&reading->folder, edges[i], i > 0);

		VECTOR_EACH(lacking, &reading->lacking)
			if (nearest && window_has(*lacking, edges[i]))
				*VECTOR_PUSH(&reading->weeks) = nearest->since;
	}
}

/* The last word on a run that reaches out of the period may stand in any of its weeks. */
static void list_weeks_of_long_runs(struct week_reading *reading)
{
	const struct store *store = &reading->folder.store;
	struct long_runs runs = { 0 };

	long_runs_find(&runs, &reading->data.runs, reading->period);
	VECTOR_EACH(state, &reading->folder.weeks) {
		SCOPED(dataset) head = { 0 };

		if (state->has_entry && windows_meet(week_around(state->since), runs.reach) &&
		    !is_listed(reading, state->since) &&
		    store_load_head(store, state->since, &head) &&
		    long_runs_may_change(&runs, &head))
			*VECTOR_PUSH(&reading->weeks) = state->since;
	}
	free(runs.list.items);
}

/* A period of which nothing is known is not 0% used, and takes nothing from other clusters. */
static void keep_only_long_runs(struct week_reading *reading)
{
	struct dataset *data = &reading->data;
	struct run_set kept = { 0 };
	struct error unused;

	merge_dataset(data, &unused);
	run_set_add_reaching(&kept, &data->runs, reading->period);
	run_set_release(&data->runs);
	data->runs = kept;
	capacity_release(&data->capacity);
}

/* After its end, a cluster that Slurm no longer lists had no jobs and no GPUs, unless -M asks. */
static void add_retirement(struct week_reading *reading)
{
	const struct folder *folder = &reading->folder;
	struct window after = { folder->notes.ended, reading->period.until };
	struct dataset *data = &reading->data;
	const struct source idle = { SOURCE_SLURM, folder->store.folder.data,
				     .captured = after.until, .is_in_dump = true };

	if (!after.since || folder->store.query->question->filter.names[FACET_CLUSTER].count)
		return;
	after.since = GREATER(after.since, folder->weeks.items[folder->weeks.count - 1].since);
	VECTOR_EACH(stored, &data->sources)
		after.since = GREATER(after.since, source_seen(stored).until);
	if (!window_length(after))
		return;
	dataset_copy_source(data, &idle, after, folder->store.cluster);
	reservation_set_add_known(&data->reservations, span_of(folder->store.cluster), after);
	windows_remove(&reading->lacking, after);
	windows_remove(&reading->doubtful, after);
	after.until = folder->store.query->question->period.window.until;
	if (data->capacity.snapshots.count)
		capacity_add_nothing(
			&data->capacity, folder->store.cluster,
			(struct capacity_snapshot){ .window = after, .seen_until = after.until });
}

static void read_period(struct week_reading *reading)
{
	struct error trouble;
	bool has_entry;

	if (corrections_read(&reading->folder, &reading->data, &trouble) < 0)
		tell(reading->folder.store.query, &trouble, "the archive's last edit is not used");
	windows_append(&reading->lacking, reading->period);
	windows_append(&reading->doubtful, reading->period);
	for (int64_t at = reading->period.since; at < reading->period.until;
	     at = week_around(at).until)
		*VECTOR_PUSH(&reading->weeks) = at;
	read_weeks(reading);
	has_entry = reading->entries > 0;
	list_neighbours(reading);
	read_weeks(reading);
	list_weeks_of_long_runs(reading);
	read_weeks(reading);
	if (!has_entry)
		keep_only_long_runs(reading);
	add_retirement(reading);
}

static int ask_for(struct week_reading *reading, struct asker *asker, struct window window,
		   bool is_needed, struct error *err)
{
	struct answer answer = { 0 };
	const struct capture capture = { &reading->folder, asker, .answer = &answer };
	const int64_t quiet_s = window_length(window_overlap(window, reading->unsettled));
	int result =
		asker_ask(asker, window, window_length(window) - quiet_s <= WEEK_S, &answer, err);

	if (result == 0 &&
	    (is_needed || !answer.data.sources.items->warnings.of[WARNING_PRIVATE_DATA].count) &&
	    (result = merge_dataset(&reading->data, err)) == 0)
		result = capture_add(&capture, window, &reading->data, err);
	dataset_release(&answer.data);
	return result;
}

static int ask_slurm(struct week_reading *reading, struct error *err)
{
	struct query *query = reading->folder.store.query;
	struct asker asker;
	int result = 0;

	asker_open(&asker, query, reading->folder.store.cluster, reading->period,
		   query->reading.keep_all);
	asker.sought_since = 0;
	asker.wants_reservations = query_wants_causes(query);
	VECTOR_EACH(source, &reading->data.sources)
		asker.fetch.taken = GREATER(asker.fetch.taken, source->taken + 1);
	VECTOR_EACH(window, &reading->doubtful) {
		bool is_needed = false;

		VECTOR_EACH(lacking, &reading->lacking)
			is_needed |= windows_meet(*lacking, *window);
		if (result < 0 || ask_for(reading, &asker, *window, is_needed, err) == 0)
			continue;
		if (is_needed) {
			result = error_prefix(err, "the archive lacks some of the period");
		} else {
			error_prefix(err,
				     "the archive's answer stands, though Slurm may know more");
			query->notice(err->text);
		}
	}
	asker_close(&asker);
	return result;
}

int archive_read(struct query *query, const char *cluster, struct error *err)
{
	OWNED struct week_reading *reading = memory_zeroed(1, sizeof(*reading));
	SCOPED(renames) renames = { 0 };
	struct error trouble;
	int result = 0;

	intern_add_string(&query->data->archived_clusters, cluster);
	if (renames_load(&renames, query->archive, &trouble) < 0)
		tell(query, &trouble, "the archive's list of new names is not used");
	if (folder_open(&reading->folder, query, &renames, cluster, &trouble) < 0)
		tell(query, &trouble, "a folder of the archive is not used");
	reading->period = question_so_far(query->question);
	if (window_length(reading->period))
		read_period(reading);
	if (archive_may_ask(query))
		result = ask_slurm(reading, err);
	flaws_add_imported(&reading->data, &reading->folder.store, reading->period,
			   query->reading.fields);
	dataset_move(query->data, &reading->data);

	folder_close(&reading->folder);
	free(reading->weeks.items);
	free(reading->lacking.items);
	free(reading->doubtful.items);
	return result;
}

void archive_look_for_names(struct query *query)
{
	const struct renames none = { 0 };
	struct error unused;

	for (uint32_t id = 1; id <= query->clusters.count && lookup_lacks_a_name(query); id++) {
		struct folder folder;

		folder_open(&folder, query, &none, intern_string(&query->clusters, id), &unused);
		for (size_t i = folder.weeks.count; i-- > 0 && lookup_lacks_a_name(query);) {
			SCOPED(dataset) entry = { 0 };

			folder_load(&folder, folder.weeks.items[i].since, false, &entry, &unused);
			for (enum facet facet = 0; facet < FACET_COUNT; facet++)
				dataset_list_known(&entry, facet, &query->data->known.names[facet]);
		}
		folder_close(&folder);
	}
}
