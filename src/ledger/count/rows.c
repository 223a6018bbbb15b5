/* Cutting runs into pieces, and adding those up into rows. */
#include "gpuacct/base/search.h"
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
		row->window = step->dates;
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
	const struct step *steps = ledger->steps.items;

	return &steps[LAST_BEGUN(steps, ledger->steps.count, window.since, instant)];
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
	bool keeps_pieces, counts_fractions, splits_by_node;
	int64_t waiting_jobs; /* not 0 while a wait is cut into pieces, and not a run */
};

static uint32_t row_by_keys(struct ledger *ledger, const struct piece *piece)
{
	row_cells_fill_keys(ledger, piece, ledger->piece_keys);
	return rows_find(ledger, ledger->piece_keys, piece->step, piece->run);
}

/* A wait has no price. */
static int add_waiting_piece(const struct summing *summing, struct piece *piece, struct error *err)
{
	struct ledger *ledger = summing->ledger;

	if (!piece->share->count[RESOURCE_GPU] || !where_passes(ledger, piece, STAGE_PIECE) ||
	    !where_passes(ledger, piece, STAGE_PRICE))
		return 0;
	piece->row = row_by_keys(ledger, piece);
	return queue_add_piece(ledger, piece, summing->waiting_jobs, err);
}

static int add_piece(const struct summing *summing, struct piece *piece, struct error *err)
{
	struct ledger *ledger = summing->ledger;

	if (summing->waiting_jobs)
		return add_waiting_piece(summing, piece, err);
	if (ledger->granting && !budget_takes_piece(ledger, piece))
		return 0;
	if (ledger->is_run_counted && !where_passes(ledger, piece, STAGE_PIECE))
		return 0;
	if (ledger->plan->tables.rates.path && price_piece(ledger, piece, err) < 0)
		return -1;
	if (ledger->is_run_counted) {
		if (!where_passes(ledger, piece, STAGE_PRICE))
			return 0;
		ledger->is_run_counted[piece->run - ledger->data->runs.runs.items] = true;
	}
	if (!piece->share->count[RESOURCE_GPU] && !summing->counts_fractions)
		return 0;
	if (ledger->report->run_list) {
		run_list_add(ledger, piece);
	} else {
		piece->row = row_by_keys(ledger, piece);
		count_piece(&ledger->rows.items[piece->row], piece);
	}
	count_piece(&ledger->total, piece);
	if (summing->keeps_pieces)
		*VECTOR_PUSH(&ledger->pieces) = *piece;
	return check_total(ledger->total.gpu_seconds, err);
}

/* Time outside the window, which only --no-correction leaves, joins the nearest step. */
static int add_steps(const struct summing *summing, const struct piece *whole, struct error *err)
{
	const struct ledger *ledger = summing->ledger;
	const struct step *last = &ledger->steps.items[ledger->steps.count - 1];
	struct window left = whole->window;

	for (const struct step *step = step_at(ledger, left.since); window_length(left); step++) {
		struct piece piece = *whole;

		piece.step = step;
		piece.window = left;
		if (step < last)
			piece.window.until = LESSER(left.until, step->window.until);
		if (step->is_counted &&
		    selection_passes(&ledger->selection, piece.run->labels, step->era) &&
		    add_piece(summing, &piece, err) < 0)
			return -1;
		left.since = piece.window.until;
	}
	return 0;
}

static int add_nodes(const struct summing *summing, struct piece whole, struct error *err)
{
	const struct node_share *shares = NULL;
	int count = nodes_share(summing->ledger, whole.run, whole.share, &shares, err);

	for (int i = 0; i < count; i++) {
		whole.share = shares[i].share;
		whole.node = shares[i].node;
		if (add_steps(summing, &whole, err) < 0)
			return -1;
		whole.first_gpu += whole.share->count[RESOURCE_GPU];
	}
	return LESSER(count, 0);
}

static int add_shares(const struct summing *summing, struct piece whole, struct error *err)
{
	const struct ledger *ledger = summing->ledger;
	const struct run_set *set = &ledger->data->runs;
	const struct allocation *allocation = run_allocation(set, whole.run);

	for (uint32_t i = 0; i < allocation->share_count; i++) {
		whole.share = &set->shares.items[allocation->first_share + i];
		if (ledger->selection.gpu_types[whole.share->type] &&
		    (summing->splits_by_node ? add_nodes(summing, whole, err)
					     : add_steps(summing, &whole, err)) < 0)
			return -1;
		whole.first_gpu += whole.share->count[RESOURCE_GPU];
	}
	return 0;
}

static int add_run(const struct summing *summing, const struct run *run, struct window so_far,
		   struct error *err)
{
	struct ledger *ledger = summing->ledger;
	const int64_t before = ledger->total.gpu_seconds;
	struct piece whole = { run, .window = window_overlap(run_window(run), so_far) };

	if (!run_allocation(&ledger->data->runs, run)->share_count ||
	    !window_length(whole.window) || !ledger->selection.labels[run->labels])
		return 0;
	if (ledger->plan->is_unclipped)
		whole.window = run_window(run);
	ledger->has_unfinished_run |= run_is_unfinished(run);
	ledger->has_guessed_nodes = false;
	if (add_shares(summing, whole, err) < 0)
		return -1;
	if (ledger->has_guessed_nodes && ledger_takes_run(ledger, run))
		warn_about_run(ledger, run, WARNING_NODES_UNKNOWN,
			       ledger->total.gpu_seconds - before, "");
	return 0;
}

static int add_waits(struct summing summing, struct window so_far, struct error *err)
{
	struct ledger *ledger = summing.ledger;

	queue_prepare(ledger);
	VECTOR_EACH(run, &ledger->data->runs.runs) {
		struct piece whole = { run, .window = window_overlap(run_wait(run), so_far) };

		summing.waiting_jobs = queue_count_jobs(ledger, run);
		if (!summing.waiting_jobs || !window_length(whole.window) ||
		    !ledger->selection.labels[run->labels])
			continue;
		ledger->has_guessed_nodes = false;
		if (add_shares(&summing, whole, err) < 0)
			return -1;
		if (ledger->has_guessed_nodes && !windows_meet(run_window(run), so_far))
			warn_about_run(ledger, run, WARNING_NODES_UNKNOWN, 0, "");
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
	struct summing summing = { ledger, plan->wants_trend && plan->condition_count,
				   chosen & BIT(MEASURE_SHARDS),
				   .splits_by_node = plan_needs_nodes(plan) };
	bool labels_decide =
		!plan->is_unclipped && ledger->selection.eras.count == 1 && !plan->condition_count;

	for (size_t i = 0; i < MEASURE_COUNT; i++)
		summing.keeps_pieces |= (chosen & BIT(i)) && measures[i].needs_pieces;
	for (size_t i = 0; i < plan->key_count; i++)
		labels_decide &= plan->keys[i]->is_label;
	ledger->total.window = ledger->question->period.window;
	if (labels_decide && !summing.keeps_pieces)
		return add_up_by_labels(ledger, err);

	/* A run may be in several of the rows that are folded, and counts once in their sum. */
	summing.keeps_pieces |= (plan->top || plan->over.name.ptr) && !ledger->report->run_list;
	if (plan->condition_count)
		ledger->is_run_counted = memory_zeroed(ledger->data->runs.runs.count, sizeof(bool));

	VECTOR_EACH(run, &ledger->data->runs.runs)
		if (add_run(&summing, run, so_far, err) < 0)
			return -1;
	return chosen & BIT(MEASURE_QUEUE) ? add_waits(summing, so_far, err) : 0;
}

/* In place, since pieces take most of the memory. They keep their order within a row. */
void rows_group_pieces(struct ledger *ledger, struct piece *pieces)
{
	const size_t count = ledger->pieces.count;
	uint32_t *next, *places, used = 0;

	if (count == 0)
		return;
	if (count > UINT32_MAX)
		memory_exhausted();
	next = memory_zeroed(ledger->rows.count, sizeof(*next));
	places = memory_resize(NULL, count, sizeof(*places));
	for (size_t i = 0; i < ledger->rows.count; i++) {
		ledger->rows.items[i].pieces = pieces + used;
		next[i] = used;
		used += (uint32_t)ledger->rows.items[i].piece_count;
	}
	for (size_t i = 0; i < count; i++)
		places[i] = next[pieces[i].row]++;
	for (uint32_t i = 0; i < count; i++) {
		while (places[i] != i) {
			const uint32_t place = places[i];
			const struct piece displaced = pieces[place];

			pieces[place] = pieces[i];
			pieces[i] = displaced;
			places[i] = places[place];
			places[place] = place;
		}
	}
	free(next);
	free(places);
}

struct piece *rows_copy_pieces(const struct ledger *ledger)
{
	struct piece *copy = memory_resize(NULL, ledger->pieces.count, sizeof(*copy));

	for (size_t i = 0; i < ledger->pieces.count; i++)
		copy[i] = ledger->pieces.items[i];
	return copy;
}

void rows_move_pieces(struct ledger *ledger, const uint32_t *places)
{
	struct piece *pieces = ledger->pieces.items;
	bool splits_a_run = false;

	for (size_t i = 0; i < ledger->pieces.count; i++) {
		struct row *row = &ledger->rows.items[places[pieces[i].row]];

		pieces[i].row = places[pieces[i].row];
		if (row->is_others)
			count_piece(row, &pieces[i]);
		splits_a_run |= i && pieces[i].run == pieces[i - 1].run &&
				pieces[i].row != pieces[i - 1].row;
	}
	if (splits_a_run)
		ledger->pieces_by_run = rows_copy_pieces(ledger);
	ledger->total.pieces = splits_a_run ? ledger->pieces_by_run : pieces;
	rows_group_pieces(ledger, pieces);
}
