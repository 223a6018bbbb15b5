/*
 * Nearly every job has one row, so a Bloom filter picks out the few rows that may share their job,
 * and only those are sorted.
 */
#include "gpuacct/model/merge.h"

#include "gpuacct/model/node_sizes.h"
#include "model/merge_job.h"

#define ROWS_IN_A_WORD 4

static int name_the_cluster(struct run_set *set, struct error *err)
{
	const struct intern *clusters = &set->values[FIELD_CLUSTER];
	uint32_t first = run_set_next_cluster(set, 0), second = run_set_next_cluster(set, first);
	uint32_t count = set->labels.count, *renamed;
	int result = 0;

	if (!first)
		return 0;
	renamed = memory_zeroed((size_t)count + 1, sizeof(*renamed));
	VECTOR_EACH(run, &set->runs) {
		struct labels labels = *run_set_labels(set, run->labels);

		if (labels.of[FIELD_CLUSTER])
			continue;
		if (second) {
			result = error_set(
				err,
				"some rows name no cluster, and others name several (%s, "
				"%s); read them apart, or save them with a Cluster column",
				intern_string(clusters, first), intern_string(clusters, second));
			break;
		}
		labels.of[FIELD_CLUSTER] = first;
		if (!renamed[run->labels])
			renamed[run->labels] = intern_add(&set->labels, BYTES_OF(labels));
		run->labels = renamed[run->labels];
	}
	free(renamed);
	return result;
}

static int by_job(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;

	return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->cluster, b->cluster);
}

/* Each job owns three bits of one word. A row that finds them all set may share its job. */
struct repeat_filter {
	uint64_t *seen, *repeated;
	size_t words; /* a power of two */
};

/* Rows come roughly in the order of their ids, so near ids share a word that is in the cache. */
static inline size_t filter_word(const struct repeat_filter *filter, const struct run *run,
				 uint64_t *bits)
{
	uint64_t hash = run->job * 0x9e3779b97f4a7c15U;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
	*bits = UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) |
		UINT64_C(1) << (hash >> 46 & 63);
	return (size_t)((run->job + (run->job >> 32)) / ROWS_IN_A_WORD) & (filter->words - 1);
}

/*
 * Also settles each row as if it were alone, while it is at hand. Returns whether any may repeat
 * another, which none can whose id is higher than all before it.
 */
static bool filter_fill(struct repeat_filter *filter, struct run_set *set)
{
	uint64_t highest = 0;
	bool any = false;

	VECTOR_EACH(run, &set->runs) {
		uint64_t bits, number_first = run->job << 32 | run->job >> 32;
		size_t word = filter_word(filter, run, &bits);

		set_begin(run, 0);
		if (number_first <= highest && (filter->seen[word] & bits) == bits) {
			filter->repeated[word] |= bits;
			any = true;
		}
		filter->seen[word] |= bits;
		highest = GREATER(highest, number_first);
	}
	return any;
}

static void remove_dropped(struct run_set *set)
{
	size_t kept = 0;

	VECTOR_EACH(run, &set->runs)
		if (run->begin != DROPPED)
			set->runs.items[kept++] = *run;
	set->runs.count = kept;
}

int merge_runs(struct run_set *set, struct error *err)
{
	struct repeat_filter filter = { .words = 1 };
	VECTOR(struct job_row) rows = { 0 };
	bool may_repeat, any_merged = false;

	if (name_the_cluster(set, err) < 0)
		return -1;
	reading_set_tidy(&set->readings);

	while (filter.words < set->runs.count / ROWS_IN_A_WORD)
		filter.words *= 2;
	/* Written at once: a fresh page that is read first would fault twice. */
	filter.seen = memory_resize(NULL, filter.words, sizeof(*filter.seen));
	memset(filter.seen, 0, filter.words * sizeof(*filter.seen));
	filter.repeated = memory_zeroed(filter.words, sizeof(*filter.repeated));
	may_repeat = filter_fill(&filter, set);
	for (size_t i = 0; may_repeat && i < set->runs.count; i++) {
		struct run *run = &set->runs.items[i];
		uint64_t bits;
		size_t word = filter_word(&filter, run, &bits);

		if (filter.repeated[word] && (filter.repeated[word] & bits) == bits && run->job)
			*VECTOR_PUSH(&rows) = (struct job_row){
				run->job, run, set,
				run_set_labels(set, run->labels)->of[FIELD_CLUSTER],
				run_captured(set, run)
			};
	}
	free(filter.seen);
	free(filter.repeated);

	VECTOR_SORT(&rows, by_job);
	for (size_t first = 0, next = 1; first < rows.count; first = next++) {
		while (next < rows.count && by_job(&rows.items[first], &rows.items[next]) == 0)
			next++;
		if (next - first > 1) {
			merge_job(&rows.items[first], next - first);
			any_merged = true;
		}
	}
	free(rows.items);
	if (any_merged)
		remove_dropped(set);
	return 0;
}

/* What a file that has only JobIDRaw knows of a record. */
struct raw_record {
	uint32_t raw_job, time;
};

/* Rows that have both ids tell which task a bare JobIDRaw is. */
static void translate_raw_ids(struct run_set *set)
{
	MAP(uint64_t) jobs = { 0 };

	VECTOR_EACH(run, &set->runs) {
		struct raw_record records[] = { { run_details(set, run).raw_job, run->submit },
						{ run_details(set, run).raw_job, run->start } };

		for (size_t i = 0; i < ARRAY_LEN(records) && records[i].raw_job && run->start; i++)
			*MAP_ADD(&jobs, BYTES_OF(records[i]), NULL) = run->job;
	}
	VECTOR_EACH(run, &set->runs) {
		struct raw_record record = { (uint32_t)run->job,
					     run->submit ? run->submit : run->start };
		const uint64_t *job = job_id_is_plain(run->job) && run->start
					      ? MAP_FIND(&jobs, BYTES_OF(record))
					      : NULL;

		if (job) {
			run->job = *job;
			run_set_details(set, run)->raw_job = record.raw_job;
		}
	}
	MAP_RELEASE(&jobs);
}

static bool would_show(const struct dataset *data, const struct source *source,
		       const struct run *run)
{
	const struct run_set *set = &data->runs;
	struct account_place place = { &data->accounts, run_label(set, run, FIELD_CLUSTER),
				       run->end };
	struct window seen = source_known(source);
	bool would = source->kind == SOURCE_SLURM && source->taken > run_captured(set, run) &&
		     seen.since <= run->end && seen.until > run_ready(run) &&
		     !(source->lacks & BIT(FIELD_REQUEST)) &&
		     !source->warnings.of[WARNING_PRIVATE_DATA].count &&
		     source->filter.names[FACET_GPU_TYPE].count == 0;

	for (enum facet facet = 0; facet < FACET_COUNT && would; facet++)
		would = source->filter.names[facet].count == 0 ||
			filter_takes_in(&source->filter, facet,
					run_label(set, run, facet_kinds[facet].label), place);
	return would;
}

/* The range of a pending array shrinks, so its id does not last: a later capture has another. */
static void drop_stale_pending(struct dataset *data)
{
	bool any = false;

	VECTOR_EACH(run, &data->runs.runs) {
		if (run->start || run->ending == RUN_FINISHED || !run_captured(&data->runs, run))
			continue;
		for (size_t i = 0; i < data->sources.count && run->begin != DROPPED; i++)
			if (would_show(data, &data->sources.items[i], run))
				run->begin = DROPPED;
		any |= run->begin == DROPPED;
	}
	if (any)
		remove_dropped(&data->runs);
}

/* A run that was imported with no id gives way to one that looks the same and has one. */
static void drop_made_up_twins(struct run_set *set)
{
	MAP(int64_t) twins = { 0 };

	for (int wants_made_up = 0; wants_made_up < 2; wants_made_up++) {
		VECTOR_EACH(run, &set->runs) {
			const struct {
				uint32_t cluster;
				struct run_likeness likeness;
			} key = { run_set_labels(set, run->labels)->of[FIELD_CLUSTER],
				  run_likeness_of(set, run) };
			struct span id = intern_span(&set->names, job_id_name(run->job));
			int64_t *count, earlier;

			if (!run->start || span_skip(&id, MADE_UP_ID) != wants_made_up)
				continue;
			count = MAP_ADD(&twins, BYTES_OF(key), NULL);
			if (!wants_made_up)
				++*count;
			else if (span_take_digits(&id, 1, 10, &earlier) && earlier < *count)
				run->begin = DROPPED;
		}
	}
	MAP_RELEASE(&twins);
	remove_dropped(set);
}

int merge_dataset(struct dataset *data, struct error *err)
{
	bool has_raw_ids = false, has_made_up_ids = false;

	VECTOR_EACH(source, &data->sources) {
		has_raw_ids |= source->has_raw_ids;
		has_made_up_ids |= source->is_stated && (source->lacks & BIT(FIELD_JOB));
	}
	if (has_raw_ids)
		translate_raw_ids(&data->runs);
	if (merge_runs(&data->runs, err) < 0)
		return -1;
	if (has_made_up_ids)
		drop_made_up_twins(&data->runs);
	if (data->sources.count > 1 && data->runs.has_waiting_jobs)
		drop_stale_pending(data);
	reservation_set_merge(&data->reservations);
	node_sizes_share(&data->capacity);
	return 0;
}
