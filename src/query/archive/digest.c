#include "query/archive/digest.h"

#include "gpuacct/model/run_index.h"
#include "gpuacct/model/runaways.h"

uint64_t digest_of_run(const struct dataset *data, const struct run *run, int64_t seen_until)
{
	const struct run_set *set = &data->runs;
	const struct run_details details = run_details(set, run);
	const struct controller_word *word =
		runaway_is_forgotten(data, run) ? runaways_word_of(data, run) : NULL;
	const int64_t numbers[] = { job_id_name(run->job) ? 0 : (int64_t)run->job,
				    run->submit,
				    run->eligible,
				    run->start,
				    run->ending == RUN_FINISHED ? run->end
								: -LESSER(run->end, seen_until),
				    details.raw_job,
				    word ? word->alive : -1,
				    word ? word->suspended_s : -1 };
	const uint32_t names[] = { job_id_name(run->job), details.name, details.nodes };
	uint64_t digest = span_digest(0, BYTES_OF(numbers));

	for (enum field label = 0; label < LABEL_COUNT; label++)
		if (label != FIELD_CAPTURED)
			digest = span_digest(digest, span_of(run_label(set, run, label)));
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		digest = span_digest(digest, intern_span(&set->names, names[i]));
	return span_digest(digest, intern_span(&set->allocations.keys, run->allocation));
}

uint64_t digest_of_runs(const struct dataset *data, struct window week)
{
	uint64_t sum = 0;

	VECTOR_EACH(run, &data->runs.runs)
		if (windows_meet(run_reach(run), week))
			sum += digest_of_run(data, run, week.until);
	return sum;
}

uint64_t digest_of_reservations(const struct reservation_set *set, struct window week)
{
	uint64_t sum = 0;

	VECTOR_EACH(row, &set->rows) {
		const struct window part = window_overlap(row->window, week);
		const uint32_t texts[] = { row->id,   row->name,  row->nodes,
					   row->tres, row->flags, row->owners };
		uint64_t digest = span_digest(0, BYTES_OF(part));

		for (size_t i = 0; i < ARRAY_LEN(texts); i++)
			digest = span_digest(digest, intern_span(&set->texts, texts[i]));
		sum += window_length(part) ? digest : 0;
	}
	VECTOR_EACH(known, &set->known)
		sum += (uint64_t)window_length(window_overlap(known->window, week));
	return sum;
}

uint64_t digest_of_events(const struct capacity *capacity, const struct capacity_snapshot *snapshot,
			  struct window window)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];
		const struct window part = window_overlap(span->window, window);
		const uint32_t names[] = { span->type, span->node, span->reason };
		uint64_t digest = span->kind;

		if (!window_length(part) ||
		    (span->kind == SPAN_PRESENT && capacity_span_is_detail(span)))
			continue;
		for (size_t j = 0; j < ARRAY_LEN(names); j++)
			digest = span_digest(digest, intern_span(&capacity->names, names[j]));
		/* The edges of two spans that touch cancel out. */
		sum += (uint64_t)span->gpus * (span_digest(digest, BYTES_OF(part.until)) -
					       span_digest(digest, BYTES_OF(part.since)));
	}
	return sum;
}
