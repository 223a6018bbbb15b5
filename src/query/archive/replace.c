#include "query/archive/replace.h"

#include "gpuacct/model/run_index.h"
#include "gpuacct/model/runaways.h"

void replace_clear(struct dataset *entry, struct window week, struct window period,
		   const char *cluster)
{
	const struct window sides[] = { { week.since, period.since },
					{ period.until, week.until } };
	struct dataset kept = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
		capacity_add_all(&kept.capacity, &entry->capacity, sides[i]);
		account_tree_add_all(&kept.accounts, &entry->accounts, NULL, sides[i]);
		reading_set_add(&kept.runs.readings, &entry->runs.readings, sides[i]);
		VECTOR_EACH(source, &entry->sources)
			if (windows_meet(source->window, sides[i]))
				dataset_copy_source(&kept, source,
						    window_overlap(source->window, sides[i]),
						    cluster);
	}
	while (entry->sources.count)
		dataset_remove_source(entry, entry->sources.items);
	capacity_release(&entry->capacity);
	account_tree_release(&entry->accounts);
	reading_set_release(&entry->runs.readings);
	dataset_move(entry, &kept);
}

/* What is left before the period. Even with no length, it overrules the other weeks' copies. */
static void cut_at_start(struct run *run, struct window period)
{
	const int64_t since = run->start ? run->begin : run_reach(run).since;

	if (run->start && run->submit && run_reach(run).since >= period.since)
		run->allocation = 0;
	run->end = (uint32_t)GREATER(since, period.since);
	run->ending = RUN_FINISHED;
}

/* What is left after it goes on as a resized job does, under a Submit of its own. */
static void add_rest(struct run_set *rests, const struct run_set *set, const struct run *run,
		     struct window period)
{
	struct run *rest = run_set_copy(rests, set, run);

	rest->submit = rest->eligible = (uint32_t)period.until;
}

void replace_cut_runs(struct dataset *entry, struct window week, struct window period,
		      int64_t taken)
{
	struct run_set *set = &entry->runs;
	struct dataset rests = { 0 };
	struct buffer capture = { 0 };
	size_t kept = 0;

	buffer_add_number(&capture, (uint64_t)taken, 1);
	buffer_add_string(&capture, CUT_MARK);
	VECTOR_EACH(run, &set->runs) {
		const struct window held = { run->begin, runaway_end(entry, run) };
		const bool is_gone = run_captured(set, run) < taken &&
				     (windows_meet(held, period) || window_has(period, held.since));

		if (is_gone && window_holds(window_overlap(week, period), run_reach(run)))
			continue;
		if (is_gone) {
			run_set_label(set, run, FIELD_CAPTURED, buffer_span(&capture));
			if (held.until > period.until)
				add_rest(&rests.runs, set, run, period);
			cut_at_start(run, period);
		}
		set->runs.items[kept++] = *run;
	}
	set->runs.count = kept;
	dataset_move(entry, &rests);
	buffer_release(&capture);
}
