#include "ledger/measures/starts.h"

/* Of a resized job's runs, only the first begins at Start. */
struct durations starts_measure(const struct tally *tally, const struct row *row,
				job_duration *duration_of, const void *context)
{
	struct durations durations = { 0 };
	const struct run *last = NULL;

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);
		const struct run *run = piece->run;
		int64_t seconds;

		if (run == last || piece->window.since != run->start ||
		    run->start < tally->question->period.window.since ||
		    !piece->share->count[RESOURCE_GPU])
			continue;
		seconds = duration_of(context, run);
		if (seconds >= 0)
			*VECTOR_PUSH(&durations) = seconds;
		last = run;
	}
	memory_sort_numbers((uint64_t *)durations.items, durations.count);
	return durations;
}

struct cell durations_median(const struct durations *durations)
{
	const int64_t *items = durations->items;
	const size_t count = durations->count;

	return count ? cell_integer((items[(count - 1) / 2] + items[count / 2]) / 2)
		     : (struct cell){ 0 };
}

void durations_release(struct durations *durations)
{
	free(durations->items);
}
