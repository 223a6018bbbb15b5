/*
 * Rows of one job that share a Start form a chain: the stretches of a resized job, and any repeats
 * of them. First a later capture overrules an earlier one, and rows that overlap get one Start.
 */
#include "model/merge_job.h"

/* Text decides what nothing else does, so that the order of the files never matters. */
static int by_text(const struct job_row *a, const struct job_row *b)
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
		order = strcmp(run_name(set, b->run).ptr, run_name(set, a->run).ptr);
	return order;
}

/* A row that stays takes from a row that goes whatever it lacks itself. */
static void supersede(const struct job_row *kept, const struct job_row *dropped)
{
	struct run_set *set = kept->set;
	struct run *run = kept->run;
	struct labels labels = *run_set_labels(set, run->labels);
	struct run_details more = run_details(set, dropped->run), *details;

	for (enum field label = 0; label < LABEL_COUNT; label++)
		if (!labels.of[label])
			labels.of[label] = run_set_labels(set, dropped->run->labels)->of[label];
	run->labels = intern_add(&set->labels, BYTES_OF(labels));
	if (!run->eligible && run->submit == dropped->run->submit &&
	    !run->start == !dropped->run->start)
		run->eligible = dropped->run->eligible;
	/* With --now, a later capture may have seen less of a run. */
	if (run->ending == RUN_SEEN_RUNNING && dropped->run->ending == RUN_SEEN_RUNNING &&
	    run->start && run->start == dropped->run->start) {
		run->end = GREATER(run->end, dropped->run->end);
		set_begin(run, 0);
	}
	dropped->run->begin = DROPPED;
	if (!dropped->run->details || !run->start != !dropped->run->start)
		return;
	details = run_set_details(set, run);
	details->name = details->name ? details->name : more.name;
	details->nodes = details->nodes ? details->nodes : more.nodes;
	details->raw_job = details->raw_job ? details->raw_job : more.raw_job;
}

static bool ends_at_its_resize(const struct run *run)
{
	return run->start && run->submit > run->start && run->submit >= run->end;
}

/* Among equal Ends, the row to keep comes first. Unsigned, so no Submit sorts last. */
static int by_end(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;
	uint32_t a_gpus = run_allocation(a->set, a->run)->gpus;
	uint32_t b_gpus = run_allocation(b->set, b->run)->gpus;

	if (a->run->end != b->run->end)
		return COMPARE(a->run->end, b->run->end);
	if (ends_at_its_resize(a->run) != ends_at_its_resize(b->run))
		return ends_at_its_resize(a->run) ? 1 : -1;
	if (a->run->submit != b->run->submit)
		return COMPARE(a->run->submit - 1, b->run->submit - 1);
	if (a_gpus != b_gpus)
		return COMPARE(b_gpus, a_gpus);
	if (a->run->ending != b->run->ending)
		return COMPARE(a->run->ending, b->run->ending);
	return by_text(a, b);
}

/* The most final row comes first: finished ones, then unfinished ones from the latest back. */
static int by_finality(const struct job_row *a, const struct job_row *b)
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

static int by_held(const struct job_row *a, const struct job_row *b)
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
	const struct job_row *a = left, *b = right;
	int order = by_held(a, b);

	return order ? order : by_finality(a, b);
}

static int by_submit(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;
	int order = COMPARE(a->run->submit, b->run->submit);

	return order ? order : by_finality(a, b);
}

/* Where either row lacks Submit, the same AllocTRES is what shows them to be one run. */
static void drop_unfinished_by_allocation(struct job_row *chain, size_t count)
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
static void drop_unfinished_by_submit(struct job_row *chain, size_t count)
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

static void merge_chain(struct job_row *chain, size_t count)
{
	const struct job_row *before = NULL;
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
		if (before && run->end == before->run->end &&
		    (run->submit == before->run->submit || run->submit == 0)) {
			supersede(before, &chain[i]);
			continue;
		}
		if (before && before->run->end < run->end)
			before->run->is_overtaken = true;
		set_begin(run, before ? before->run->end : 0);
		before = &chain[i];
	}
}

/* Within one Submit: the latest capture, then a job that started, then the most final row. */
static int by_record(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;

	if (a->run->submit != b->run->submit)
		return COMPARE(a->run->submit, b->run->submit);
	if (a->captured != b->captured)
		return COMPARE(b->captured, a->captured);
	if (!a->run->start != !b->run->start)
		return a->run->start ? -1 : 1;
	return by_finality(a, b);
}

/* The rows of one of Slurm's records, in that order. */
static void merge_record(struct job_row *rows, size_t count)
{
	const struct job_row *best = rows;

	for (size_t i = 1; i < count && rows->run->submit; i++)
		if (rows[i].captured && rows[i].captured < rows->captured)
			supersede(rows, &rows[i]);

	/* A job that waited in one row has started, or was cancelled, by the next. */
	for (size_t i = 1; i < count && !best->run->start; i++)
		if (rows[i].run->begin != DROPPED &&
		    (rows[i].run->start || by_finality(&rows[i], best) < 0))
			best = &rows[i];
	for (size_t i = 0; i < count; i++)
		if (&rows[i] != best && !rows[i].run->start && rows[i].run->begin != DROPPED)
			supersede(best, &rows[i]);
}

static int by_start(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;

	return a->run->start != b->run->start ? COMPARE(a->run->start, b->run->start)
					      : by_finality(a, b);
}

static bool agree_on(uint32_t a, uint32_t b)
{
	return a == b || !a || !b;
}

/* Files with no Cluster may be from two, where one id is two jobs; but hardly of one user. */
static bool may_be_one_run(const struct job_row *a, const struct job_row *b)
{
	return agree_on(a->run->submit, b->run->submit) &&
	       agree_on(run_set_labels(a->set, a->run->labels)->of[FIELD_USER],
			run_set_labels(b->set, b->run->labels)->of[FIELD_USER]) &&
	       by_held(a, b) == 0;
}

/* sacct -T cuts a run to its window, and another zone moves it. The rows come in order of Start. */
static void join_overlaps(struct job_row *rows, size_t count)
{
	const struct job_row *longest = NULL;

	for (const struct job_row *row = rows; row < rows + count; row++) {
		struct run *run = row->run;

		if (run->begin == DROPPED || !run->start)
			continue;
		if (longest && run->start < longest->run->end && may_be_one_run(longest, row)) {
			run->start = longest->run->start;
			if (run->ending == RUN_FINISHED && longest->run->ending == RUN_FINISHED) {
				const struct job_row *kept =
					by_finality(longest, row) <= 0 ? longest : row;

				kept->run->submit = GREATER(longest->run->submit, run->submit);
				supersede(kept, kept == row ? longest : row);
			}
		}
		if (run->begin != DROPPED && (!longest || run->end >= longest->run->end))
			longest = row;
	}
}

/* The stretches of a resized job share their Start, and differ in what they hold. */
static bool is_same_stretch(const struct job_row *old, const struct job_row *row)
{
	const struct run *run = row->run;

	if ((run->start != old->run->start &&
	     !windows_meet(run_window(run), run_window(old->run))) ||
	    (run->submit > run->start && old->run->end <= run->submit))
		return false;
	return run->end == old->run->end || by_held(old, row) == 0 ||
	       (run->submit && strcmp(run_label(row->set, run, FIELD_STATE), "RESIZING") != 0 &&
		run_allocation(row->set, run)->gpus == run_allocation(old->set, old->run)->gpus);
}

/* An imported row may have a capture but no Submit to tell its record by. */
static void drop_outdated_without_submit(struct job_row *rows, size_t count)
{
	for (struct job_row *old = rows; old < rows + count; old++) {
		if (old->run->submit || !old->captured || !old->run->start)
			continue;
		for (struct job_row *row = rows; row < rows + count && old->run->begin != DROPPED;
		     row++)
			if (row->captured > old->captured && row->run->begin != DROPPED &&
			    is_same_stretch(old, row))
				supersede(row, old);
	}
}

void merge_job(struct job_row *rows, size_t count)
{
	size_t kept = 0;

	memory_sort(rows, count, sizeof(*rows), by_record);
	for (size_t first = 0, next = 1; first < count; first = next++) {
		while (next < count && rows[next].run->submit == rows[first].run->submit)
			next++;
		merge_record(&rows[first], next - first);
	}
	drop_outdated_without_submit(rows, count);
	memory_sort(rows, count, sizeof(*rows), by_start);
	join_overlaps(rows, count);

	for (size_t i = 0; i < count; i++)
		if (rows[i].run->begin != DROPPED && rows[i].run->start)
			rows[kept++] = rows[i];
	memory_sort(rows, kept, sizeof(*rows), by_start);
	for (size_t first = 0, next = 1; first < kept; first = next++) {
		while (next < kept && rows[next].run->start == rows[first].run->start)
			next++;
		merge_chain(&rows[first], next - first);
	}
}
