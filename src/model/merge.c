/*
 * Rows that share cluster, job and Start form a chain: the stretches of a
 * resized job, and any repeats of them. Nearly every chain is one row, so a
 * Bloom filter picks out the few rows that may be in a longer one, and only those are sorted.
 */
#include "gpuacct/model/merge.h"

#define DROPPED UINT32_MAX /* as a run's `begin` */

#define ROWS_IN_A_WORD 4

/* qsort() passes no context, so each link brings its own. */
struct chain_row {
	uint64_t job;
	struct run *run;
	const struct run_set *set;
	uint32_t cluster;
};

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

static int by_chain(const void *left, const void *right)
{
	const struct chain_row *a = left, *b = right;

	if (a->job != b->job)
		return COMPARE(a->job, b->job);
	if (a->run->start != b->run->start)
		return COMPARE(a->run->start, b->run->start);
	return COMPARE(a->cluster, b->cluster);
}

/* Text decides what nothing else does, so that the order of the files never matters. */
static int by_text(const struct chain_row *a, const struct chain_row *b)
{
	const struct run_set *set = a->set;
	int order = 0;

	/* Reversed, so that a known name comes before an empty one. */
	for (enum field label = 0; label < LABEL_COUNT && order == 0; label++)
		order = strcmp(run_label(set, b->run, label), run_label(set, a->run, label));
	if (order == 0)
		order = strcmp(intern_string(&set->allocations.keys, b->run->allocation),
			       intern_string(&set->allocations.keys, a->run->allocation));
	if (order == 0)
		order = COMPARE(b->run->eligible, a->run->eligible);
	if (order == 0)
		order = strcmp(intern_string(&set->names, b->run->name),
			       intern_string(&set->names, a->run->name));
	return order;
}

/* Among equal Ends, the row to keep comes first. Unsigned, so no Submit sorts last. */
static int by_end(const void *left, const void *right)
{
	const struct chain_row *a = left, *b = right;
	uint32_t a_gpus = run_allocation(a->set, a->run)->gpus;
	uint32_t b_gpus = run_allocation(b->set, b->run)->gpus;

	if (a->run->end != b->run->end)
		return COMPARE(a->run->end, b->run->end);
	if (a->run->submit != b->run->submit)
		return COMPARE(a->run->submit - 1, b->run->submit - 1);
	if (a_gpus != b_gpus)
		return COMPARE(b_gpus, a_gpus);
	if (a->run->ending != b->run->ending)
		return COMPARE(a->run->ending, b->run->ending);
	return by_text(a, b);
}

/* The most final row comes first: finished ones, then unfinished ones from the latest back. */
static int by_finality(const struct chain_row *a, const struct chain_row *b)
{
	bool a_finished = a->run->ending == RUN_FINISHED;
	bool b_finished = b->run->ending == RUN_FINISHED;

	if (a_finished != b_finished)
		return a_finished ? -1 : 1;
	return a->run->end != b->run->end ? COMPARE(b->run->end, a->run->end) : by_end(a, b);
}

/* Slurm adds energy to AllocTRES when the job ends, so it does not tell runs apart. */
static bool take_held(struct span *tres, struct span *entry)
{
	while (span_split(tres, ',', entry))
		if (!span_starts(*entry, "energy="))
			return true;
	return false;
}

static int by_held(const struct chain_row *a, const struct chain_row *b)
{
	struct span a_rest = intern_span(&a->set->allocations.keys, a->run->allocation), a_entry;
	struct span b_rest = intern_span(&b->set->allocations.keys, b->run->allocation), b_entry;
	int order = 0;

	while (order == 0) {
		bool a_has_more = take_held(&a_rest, &a_entry);
		bool b_has_more = take_held(&b_rest, &b_entry);

		if (!a_has_more || !b_has_more)
			return COMPARE(a_has_more, b_has_more);
		order = a_entry.len == b_entry.len ? memcmp(a_entry.ptr, b_entry.ptr, a_entry.len)
						   : COMPARE(a_entry.len, b_entry.len);
	}
	return order;
}

static int by_allocation(const void *left, const void *right)
{
	const struct chain_row *a = left, *b = right;
	int order = by_held(a, b);

	return order ? order : by_finality(a, b);
}

static int by_submit(const void *left, const void *right)
{
	const struct chain_row *a = left, *b = right;
	int order = COMPARE(a->run->submit, b->run->submit);

	return order ? order : by_finality(a, b);
}

/* Where either row lacks Submit, the same AllocTRES is what shows them to be one run. */
static void drop_unfinished_by_allocation(struct chain_row *chain, size_t count)
{
	bool better = false, better_lacks_submit = false;

	memory_sort(chain, count, sizeof(*chain), by_allocation);
	for (size_t i = 0; i < count; i++) {
		struct run *run = chain[i].run;

		if (i > 0 && by_held(&chain[i], &chain[i - 1]) != 0)
			better = better_lacks_submit = false;
		if (run->ending != RUN_FINISHED && (run->submit ? better_lacks_submit : better))
			run->begin = DROPPED;
		better = true;
		better_lacks_submit |= run->submit == 0;
	}
}

/* An unfinished row that stays ends no later than the chain's next Submit. */
static void drop_unfinished_by_submit(struct chain_row *chain, size_t count)
{
	uint32_t next_submit = 0;

	memory_sort(chain, count, sizeof(*chain), by_submit);
	for (size_t i = count; i-- > 0 && chain[i].run->submit;) {
		struct run *run = chain[i].run;

		if (i > 0 && run->submit == chain[i - 1].run->submit) {
			if (run->ending != RUN_FINISHED)
				run->begin = DROPPED;
			continue;
		}
		if (run->ending != RUN_FINISHED && next_submit) {
			run->end = LESSER(run->end, next_submit);
			run->is_overtaken = true;
		}
		next_submit = run->submit;
	}
}

static void set_begin(struct run *run, uint32_t end_before)
{
	uint32_t begin = GREATER(run->start, run->submit);

	begin = GREATER(begin, end_before);
	run->begin = LESSER(begin, run->end);
}

static void merge_chain(struct chain_row *chain, size_t count)
{
	struct run *before = NULL;
	bool has_unfinished = false;

	for (size_t i = 0; i < count; i++)
		has_unfinished |= chain[i].run->ending != RUN_FINISHED;
	if (has_unfinished) {
		drop_unfinished_by_allocation(chain, count);
		drop_unfinished_by_submit(chain, count);
	}

	memory_sort(chain, count, sizeof(*chain), by_end);
	for (size_t i = 0; i < count; i++) {
		struct run *run = chain[i].run;

		if (run->begin == DROPPED)
			continue;
		/*
		 * A row with a later Submit stays, with no length: in a dump it
		 * still overrules an unfinished row of the same run that is read later.
		 */
		if (before && run->end == before->end &&
		    (run->submit == before->submit || run->submit == 0)) {
			run->begin = DROPPED;
			continue;
		}
		if (before && before->end < run->end)
			before->is_overtaken = true;
		set_begin(run, before ? before->end : 0);
		before = run;
	}
}

/* Each chain owns three bits of one word. A row that finds them all set may share its chain. */
struct repeat_filter {
	uint64_t *seen, *repeated;
	size_t words; /* a power of two */
};

/* Rows come roughly in the order of their ids, so near ids share a word that is in the cache. */
static inline size_t filter_word(const struct repeat_filter *filter, const struct run *run,
				 uint64_t *bits)
{
	uint64_t hash = (run->job + ((uint64_t)run->start << 27)) * 0x9e3779b97f4a7c15U;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
	*bits = UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) |
		UINT64_C(1) << (hash >> 46 & 63);
	return (size_t)((run->job + (run->job >> 32)) / ROWS_IN_A_WORD) & (filter->words - 1);
}

/*
 * Also settles each row as if it were alone, while it is at hand. Returns whether any may repeat
 * another, which none can whose id is higher than all before it.
 */
static bool filter_fill(struct repeat_filter *filter, struct run_set *set, uint32_t now)
{
	uint64_t highest = 0;
	bool any = false;

	VECTOR_EACH(run, &set->runs) {
		uint64_t bits, number_first = run->job << 32 | run->job >> 32;
		size_t word = filter_word(filter, run, &bits);

		if (run->ending == RUN_OPEN)
			run->end = now;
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

int merge_runs(struct run_set *set, int64_t now, struct error *err)
{
	struct repeat_filter filter = { .words = 1 };
	VECTOR(struct chain_row) rows = { 0 };
	bool may_repeat, any_chain = false;

	if (name_the_cluster(set, err) < 0)
		return -1;

	while (filter.words < set->runs.count / ROWS_IN_A_WORD)
		filter.words *= 2;
	/* Written at once: a fresh page that is read first would fault twice. */
	filter.seen = memory_resize(NULL, filter.words, sizeof(*filter.seen));
	memset(filter.seen, 0, filter.words * sizeof(*filter.seen));
	filter.repeated = memory_zeroed(filter.words, sizeof(*filter.repeated));
	now = GREATER(now, 0);
	may_repeat = filter_fill(&filter, set, (uint32_t)LESSER(now, DROPPED - 1));
	for (size_t i = 0; may_repeat && i < set->runs.count; i++) {
		struct run *run = &set->runs.items[i];
		uint64_t bits;
		size_t word = filter_word(&filter, run, &bits);

		if (filter.repeated[word] && (filter.repeated[word] & bits) == bits && run->job)
			*VECTOR_PUSH(&rows) = (struct chain_row){
				run->job, run, set,
				run_set_labels(set, run->labels)->of[FIELD_CLUSTER]
			};
	}
	free(filter.seen);
	free(filter.repeated);

	VECTOR_SORT(&rows, by_chain);
	for (size_t first = 0, next = 1; first < rows.count; first = next++) {
		while (next < rows.count && by_chain(&rows.items[first], &rows.items[next]) == 0)
			next++;
		if (next - first > 1) {
			merge_chain(&rows.items[first], next - first);
			any_chain = true;
		}
	}
	free(rows.items);
	if (any_chain)
		remove_dropped(set);
	return 0;
}
