/* Adding pieces up into rows, and putting the rows in order. */
#include "ledger/ledger.h"

/* Far above any real total, and low enough that one more piece cannot overflow it. */
#define MOST_GPU_SECONDS (INT64_C(1) << 62)

uint32_t rows_find(struct ledger *ledger, const struct cell *keys, const struct step *step,
		   const struct run *run)
{
	uint64_t identity[MOST_KEY_CELLS + 1];
	size_t width = ledger->key_width;
	struct row *row;
	bool is_new;

	for (size_t i = 0; i < ledger->key_width; i++)
		identity[i] = keys[i].kind == CELL_INTEGER ? (uint64_t)keys[i].integer
							   : (uintptr_t)keys[i].text;
	if (ledger->is_per_run)
		identity[width++] = (uintptr_t)run;
	row = MAP_ADD(&ledger->rows,
		      ((struct span){ (const char *)identity, width * sizeof(*identity) }),
		      &is_new);
	if (is_new) {
		for (size_t i = 0; i < ledger->key_width; i++)
			*VECTOR_PUSH(&ledger->key_cells) = keys[i];
		row->window = ledger->question->period.window;
		for (size_t unit = 0; unit < ARRAY_LEN(step->within); unit++)
			if (step->within[unit].label)
				row->window =
					window_overlap(row->window, step->within[unit].window);
	}
	return (uint32_t)(row - ledger->rows.items);
}

static inline void count_piece(struct row *row, const struct piece *piece)
{
	int64_t gpu_seconds = window_length(piece->window) * piece->share->count[RESOURCE_GPU];

	row->gpu_seconds += gpu_seconds;
	row->piece_count++;
	if (gpu_seconds && row->last_run != piece->run) {
		row->last_run = piece->run;
		row->runs++;
	}
}

static const struct step *step_at(const struct ledger *ledger, int64_t instant)
{
	size_t low = 0, high = ledger->steps.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (ledger->steps.items[middle].window.since <= instant)
			low = middle;
		else
			high = middle;
	}
	return &ledger->steps.items[low];
}

static int check_total(int64_t gpu_seconds, struct error *err)
{
	if (gpu_seconds > MOST_GPU_SECONDS)
		return error_set(err,
				 "the GPU time is too large to add up; ask for a shorter period");
	return 0;
}

struct summing {
	struct ledger *ledger;
	bool keeps_pieces, counts_fractions;
};

static uint32_t row_by_keys(struct ledger *ledger, const struct piece *piece)
{
	const struct plan *plan = ledger->plan;
	struct cell *next = ledger->piece_keys;

	for (size_t i = 0; i < plan->key_count; i++) {
		plan->keys[i]->fill(ledger, plan->keys[i], piece, next);
		next += key_width(plan->keys[i]);
	}
	return rows_find(ledger, ledger->piece_keys, piece->step, piece->run);
}

static int add_piece(const struct summing *summing, struct piece *piece, struct error *err)
{
	struct ledger *ledger = summing->ledger;

	if (ledger->granting && !grants_take_piece(ledger, piece))
		return 0;
	if (ledger->plan->tables.rates.path && price_piece(ledger, piece, err) < 0)
		return -1;
	piece->row = row_by_keys(ledger, piece);
	count_piece(&ledger->rows.items[piece->row], piece);
	count_piece(&ledger->total, piece);
	if (summing->keeps_pieces)
		*VECTOR_PUSH(&ledger->pieces) = *piece;
	return check_total(ledger->total.gpu_seconds, err);
}

/* Time outside the window, which only --no-correction leaves, joins the nearest step. */
static int add_share(const struct summing *summing, const struct run *run,
		     const struct share *share, struct window left, struct error *err)
{
	const struct ledger *ledger = summing->ledger;
	const struct step *last = &ledger->steps.items[ledger->steps.count - 1];

	for (const struct step *step = step_at(ledger, left.since); window_length(left); step++) {
		struct piece piece = { run, share, step, .window = left };

		if (step < last)
			piece.window.until = LESSER(left.until, step->window.until);
		if (selection_passes(&ledger->selection, run->labels, step->era) &&
		    add_piece(summing, &piece, err) < 0)
			return -1;
		left.since = piece.window.until;
	}
	return 0;
}

static int add_run(const struct summing *summing, const struct run *run, struct window so_far,
		   struct error *err)
{
	struct ledger *ledger = summing->ledger;
	const struct run_set *set = &ledger->data->runs;
	const struct allocation *allocation = run_allocation(set, run);
	struct window held = window_overlap(run_window(run), so_far);

	if (!allocation->share_count || !window_length(held) ||
	    !ledger->selection.labels[run->labels])
		return 0;
	if (ledger->plan->is_unclipped)
		held = run_window(run);
	ledger->has_unfinished_run |= run_is_unfinished(run);
	for (uint32_t i = 0; i < allocation->share_count; i++) {
		const struct share *share = &set->shares.items[allocation->first_share + i];

		if (ledger->selection.gpu_types[share->type] &&
		    (share->count[RESOURCE_GPU] || summing->counts_fractions) &&
		    add_share(summing, run, share, held, err) < 0)
			return -1;
	}
	return 0;
}

struct label_sum {
	int64_t gpu_seconds, runs;
};

/* No branch depends on a run: whether a job has GPUs is a toss-up that no processor predicts. */
static int sum_by_labels(struct ledger *ledger, struct label_sum *sums, struct error *err)
{
	const struct run_set *set = &ledger->data->runs;
	const struct window so_far = question_so_far(ledger->question);
	int64_t *gpus = memory_zeroed(set->allocations.count + 1, sizeof(*gpus)), total = 0;
	unsigned endings = 0;

	for (uint32_t id = 1; id <= set->allocations.count; id++)
		gpus[id] = selection_count(&ledger->selection, &(struct run){ .allocation = id },
					   RESOURCE_GPU);
	for (size_t i = 0; i < set->runs.count && total <= MOST_GPU_SECONDS; i++) {
		const struct run *run = &set->runs.items[i];
		struct window held = window_overlap(run_window(run), so_far);
		int64_t gpu_seconds = GREATER(held.until - held.since, 0) * gpus[run->allocation];

		sums[run->labels].gpu_seconds += gpu_seconds;
		sums[run->labels].runs += gpu_seconds > 0;
		total += gpu_seconds;
		endings |= run->ending;
	}
	ledger->has_unfinished_run = endings != RUN_FINISHED;
	free(gpus);
	return check_total(total, err);
}

/* The usual report needs no pieces, since a run's labels alone decide its row. */
static int add_up_by_labels(struct ledger *ledger, struct error *err)
{
	uint32_t count = ledger->data->runs.labels.count;
	struct label_sum *sums = memory_zeroed((size_t)count + 1, sizeof(*sums));
	int result = sum_by_labels(ledger, sums, err);

	for (uint32_t id = 0; id <= count && result == 0; id++) {
		const struct piece example = { &(struct run){ .labels = id },
					       .step = ledger->steps.items };
		struct row *row;
		uint32_t place;

		if (!sums[id].runs || !ledger->selection.labels[id])
			continue;
		place = row_by_keys(ledger, &example);
		row = &ledger->rows.items[place];
		row->gpu_seconds += sums[id].gpu_seconds;
		row->runs += sums[id].runs;
		ledger->total.gpu_seconds += sums[id].gpu_seconds;
		ledger->total.runs += sums[id].runs;
	}
	free(sums);
	return result;
}

int rows_add_up(struct ledger *ledger, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const struct window so_far = question_so_far(ledger->question);
	const unsigned chosen = plan_measures(plan);
	struct summing summing = { ledger, plan->top > 0, chosen & BIT(MEASURE_SHARDS) };
	bool labels_decide = !plan->is_unclipped && ledger->selection.eras.count == 1;

	for (size_t i = 0; i < MEASURE_COUNT; i++)
		summing.keeps_pieces |= (chosen & BIT(i)) && measures[i].needs_pieces;
	for (size_t i = 0; i < plan->key_count; i++)
		labels_decide &= plan->keys[i]->is_label;
	ledger->total.window = ledger->question->period.window;
	if (labels_decide && !summing.keeps_pieces)
		return add_up_by_labels(ledger, err);

	VECTOR_EACH(run, &ledger->data->runs.runs)
		if (add_run(&summing, run, so_far, err) < 0)
			return -1;
	return 0;
}

/* qsort() passes no context, so each entry brings its own. */
struct ranked {
	const struct row *row;
	size_t width;
};

static int by_cell(const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind || a->kind == CELL_UNKNOWN)
		return COMPARE(a->kind, b->kind);
	return a->kind == CELL_INTEGER ? COMPARE(a->integer, b->integer) : strcmp(a->text, b->text);
}

static int by_size(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = COMPARE(b->row->gpu_seconds, a->row->gpu_seconds);

	for (size_t i = 0; i < a->width && order == 0; i++)
		order = by_cell(&a->row->keys[i], &b->row->keys[i]);
	return order;
}

static int by_time_then_size(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = COMPARE(a->row->window.since, b->row->window.since);

	return order ? order : by_size(a, b);
}

/* `places` gives each old row's new one. The pieces keep their order within a row. */
static void group_pieces_by_row(struct ledger *ledger, const uint32_t *places)
{
	struct piece *grouped = memory_resize(NULL, ledger->pieces.count, sizeof(*grouped));
	size_t *next = memory_zeroed(ledger->rows.count, sizeof(*next)), used = 0;
	struct row *last = &ledger->rows.items[ledger->rows.count - 1];

	VECTOR_EACH(piece, &ledger->pieces)
		if (last->is_others && places[piece->row] == ledger->rows.count - 1)
			count_piece(last, piece);
	for (size_t i = 0; i < ledger->rows.count; i++) {
		ledger->rows.items[i].pieces = grouped + used;
		next[i] = used;
		used += ledger->rows.items[i].piece_count;
	}
	VECTOR_EACH(piece, &ledger->pieces)
		grouped[next[places[piece->row]]++] = *piece;
	ledger->grouped_pieces = grouped;
	ledger->total.pieces = ledger->pieces.items;
	free(next);
}

void rows_arrange(struct ledger *ledger)
{
	size_t count = ledger->rows.count, kept = count;
	struct ranked *ranking = memory_zeroed(count, sizeof(*ranking));
	struct row *arranged = memory_zeroed(count, sizeof(*arranged));
	uint32_t *places = memory_zeroed(count, sizeof(*places));

	for (size_t i = 0; i < count; i++) {
		ledger->rows.items[i].keys = &ledger->key_cells.items[i * ledger->key_width];
		ranking[i] = (struct ranked){ &ledger->rows.items[i], ledger->key_width };
	}
	if (ledger->plan->top && (size_t)ledger->plan->top < count) {
		kept = (size_t)ledger->plan->top;
		memory_sort(ranking, count, sizeof(*ranking), by_size);
		arranged[kept] = (struct row){ .window = ledger->total.window, .is_others = true };
	}
	memory_sort(ranking, kept, sizeof(*ranking), by_time_then_size);
	for (size_t i = 0; i < count; i++) {
		places[ranking[i].row - ledger->rows.items] = (uint32_t)LESSER(i, kept);
		if (i < kept)
			arranged[i] = *ranking[i].row;
	}

	MAP_RELEASE(&ledger->rows);
	ledger->rows.items = arranged;
	ledger->rows.count = ledger->rows.room = LESSER(kept + 1, count);
	if (ledger->pieces.count)
		group_pieces_by_row(ledger, places);
	free(ranking);
	free(places);
}
