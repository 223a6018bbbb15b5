/* The usual report needs no pieces, since a run's labels alone decide its row. */
#include "ledger/count/stages.h"

struct label_sum {
	int64_t gpu_seconds, runs;
};

bool label_sums_suffice(const struct tally *tally)
{
	const struct tally_request *request = &tally->request;

	return tally->label_rows && !(request->needs & ~(unsigned)TALLY_FOLDING) &&
	       !request->is_unclipped && !request->conditions->count && !request->watch &&
	       !request->add && !request->gaps && tally->selection.eras.count == 1;
}

/* No branch depends on a run: whether a job has GPUs is a toss-up that no processor predicts. */
static int sum_by_labels(const struct tally *tally, struct label_sum *sums, struct error *err)
{
	const struct run_set *set = &tally->data->runs;
	const struct window so_far = question_so_far(tally->question);
	int64_t *gpus = memory_zeroed(set->allocations.count + 1, sizeof(*gpus)), total = 0;

	for (uint32_t id = 1; id <= set->allocations.count; id++)
		gpus[id] = selection_count(&tally->selection, &(struct run){ .allocation = id },
					   RESOURCE_GPU);
	for (size_t i = 0; i < set->runs.count && total <= MOST_GPU_SECONDS; i++) {
		const struct run *run = &set->runs.items[i];
		struct window held = window_overlap(run_window(run), so_far);
		int64_t gpu_seconds = GREATER(held.until - held.since, 0) * gpus[run->allocation];

		sums[run->labels].gpu_seconds += gpu_seconds;
		sums[run->labels].runs += gpu_seconds > 0;
		total += gpu_seconds;
	}
	free(gpus);
	return total > MOST_GPU_SECONDS ? error_set(err, "the GPU time " TOO_MUCH_TO_ADD) : 0;
}

int label_sums_add_up(struct tally *tally, struct error *err)
{
	uint32_t count = tally->data->runs.labels.count;
	OWNED struct label_sum *sums = memory_zeroed((size_t)count + 1, sizeof(*sums));
	int result = sum_by_labels(tally, sums, err);

	for (uint32_t id = 0; id <= count && result == 0; id++) {
		const struct piece example = { &(struct run){ .labels = id },
					       .step = tally->steps.items };
		struct row *row;

		if (!sums[id].runs || !tally->selection.labels[id])
			continue;
		row = rows_find_for(tally, &example);
		row->gpu_seconds[PIECE_HELD] += sums[id].gpu_seconds;
		row->runs += sums[id].runs;
		tally->total.gpu_seconds[PIECE_HELD] += sums[id].gpu_seconds;
		tally->total.runs += sums[id].runs;
	}
	return result;
}
