/* Cutting runs and their waits into pieces, and adding each to its row. */
#include "gpuacct/base/search.h"
#include "ledger/count/run_doubts.h"
#include "ledger/count/stages.h"
#include "ledger/count/waits.h"

struct cutter {
	struct tally *tally;
	struct run_doubts doubts;
	int64_t jobs;	/* how many the record at hand stands for */
	uint32_t nodes; /* how many pieces share a run that holds no GPU */
	const struct run *last_abandoned;
};

/* A job is abandoned in its last second of waiting, and in one row, whatever it asked for. */
static bool abandons(struct cutter *cutter, const struct piece *piece)
{
	const struct run *run = piece->run;

	if (run->start || piece->window.until != run->end || run == cutter->last_abandoned ||
	    strcmp(run_label(&cutter->tally->data->runs, run, FIELD_STATE), "CANCELLED") != 0)
		return false;
	cutter->last_abandoned = run;
	return true;
}

static void count_held(const struct tally *tally, struct row *row, const struct piece *piece)
{
	row_count_run(row, piece);
	if (tally->request.gaps)
		row->held_in_gaps_s += windows_seconds(tally_gaps_of(tally, row), piece->window) *
				       piece->share->count[RESOURCE_GPU];
}

static int count_piece(struct cutter *cutter, struct piece *piece, struct error *err)
{
	struct tally *tally = cutter->tally;
	struct row *total = &tally->total, *row;
	int64_t gpu_seconds;

	if (__builtin_mul_overflow(piece_seconds(piece, RESOURCE_GPU), cutter->jobs,
				   &gpu_seconds) ||
	    gpu_seconds > MOST_GPU_SECONDS - total->gpu_seconds[piece->kind])
		return error_set(err, "the %s " TOO_MUCH_TO_ADD,
				 piece->kind == PIECE_WAITING ? "time in the queue" : "GPU time");
	total->gpu_seconds[piece->kind] += gpu_seconds;
	if (piece->kind == PIECE_HELD)
		count_held(tally, total, piece);
	if (tally->request.add) {
		tally->request.add(tally->request.context, piece);
		return 0;
	}
	row = rows_find_for(tally, piece);
	row->gpu_seconds[piece->kind] += gpu_seconds;
	piece->row = (uint32_t)(row - tally->rows.items);
	if (piece->kind == PIECE_HELD) {
		count_held(tally, row, piece);
		if (tally->request.needs & (TALLY_PIECES | TALLY_FOLDING)) {
			*VECTOR_PUSH(&tally->pieces) = *piece;
			row->piece_count++;
		}
	} else if (piece->kind == PIECE_WAITING && abandons(cutter, piece)) {
		row->abandoned += cutter->jobs;
		total->abandoned += cutter->jobs;
	}
	return 0;
}

static bool passes(struct tally *tally, const struct piece *piece, enum key_stage stage)
{
	return !tally->is_run_counted || matches_try(&tally->matches, &tally->reader, piece, stage);
}

static int add_line(struct cutter *cutter, struct piece *piece, const struct charge *charge,
		    struct error *err)
{
	struct tally *tally = cutter->tally;
	const unsigned needs = tally->request.needs;
	const size_t run = (size_t)(piece->run - tally->data->runs.runs.items);
	const bool is_paid = charge && (needs & TALLY_COSTS);
	const bool has_time = piece->kind != PIECE_CHARGE &&
			      (piece->share->count[RESOURCE_GPU] || (needs & TALLY_FRACTIONS));

	if (!passes(tally, piece, STAGE_PRICE))
		return 0;
	if (piece->kind != PIECE_WAITING && tally->is_run_counted)
		tally->is_run_counted[run] = true;
	if (!has_time && !is_paid)
		return 0;
	if (!has_time)
		piece->kind = PIECE_CHARGE;
	if (is_paid && tally->is_run_charged)
		tally->is_run_charged[run] = true;
	if (count_piece(cutter, piece, err) < 0)
		return -1;
	if (tally->request.watch)
		tally->request.watch(tally->request.context, piece, charge);
	return is_paid ? cents_add(tally, piece, charge, err) : 0;
}

static int add_piece(struct cutter *cutter, struct piece *piece, struct error *err)
{
	struct tally *tally = cutter->tally;
	const struct tally_request *request = &tally->request;
	struct charges *charges = &tally->charges;

	if ((piece->kind == PIECE_WAITING && !piece->share->count[RESOURCE_GPU]) ||
	    !passes(tally, piece, STAGE_PIECE))
		return 0;
	if (piece->kind == PIECE_WAITING || !charges->prices.rates)
		return add_line(cutter, piece, NULL, err);
	if (charges_find(charges, piece, cutter->nodes, err) < 0 && !request->has_closed_rates &&
	    (!request->needs_price ||
	     request->needs_price(request->context, &tally->reader, piece)))
		return -1;
	if (charges->result.count == 0)
		return piece->kind == PIECE_HELD ? add_line(cutter, piece, NULL, err) : 0;
	VECTOR_EACH(charge, &charges->result) {
		piece->line = charge->line->name % BIT(LINE_BITS);
		if (add_line(cutter, piece, charge, err) < 0)
			return -1;
		piece->kind = PIECE_CHARGE;
	}
	return 0;
}

/* Time outside the period, which only an unclipped run has, joins the nearest step. */
static int cut_by_steps(struct cutter *cutter, const struct piece *whole, struct error *err)
{
	const struct tally *tally = cutter->tally;
	const struct step *step = tally->steps.items, *last = step + tally->steps.count - 1;
	struct window left = whole->window;

	step += LAST_BEGUN(step, tally->steps.count, window.since, left.since);
	do {
		struct piece piece = *whole;

		piece.step = step;
		piece.window = left;
		if (step < last)
			piece.window.until = LESSER(left.until, step->window.until);
		if (step->is_counted &&
		    selection_passes(&tally->selection, piece.run->labels, step->era) &&
		    add_piece(cutter, &piece, err) < 0)
			return -1;
		left.since = piece.window.until;
		step++;
	} while (window_length(left));
	return 0;
}

static int cut_by_nodes(struct cutter *cutter, const struct piece *whole, struct error *err)
{
	struct node_dealer *dealer = &cutter->tally->dealer;
	struct piece part;

	if (!dealer->sizes)
		return cut_by_steps(cutter, whole, err);
	if (node_dealer_deal(dealer, whole->run, whole->share, err) < 0)
		return -1;
	part = *whole;
	cutter->nodes = share_is_empty(whole->share) ? (uint32_t)dealer->result.count : 1;
	VECTOR_EACH(dealt, &dealer->result) {
		part.share = dealt->share;
		part.node = dealt->node;
		if (cut_by_steps(cutter, &part, err) < 0)
			return -1;
		part.first_gpu += part.share->count[RESOURCE_GPU];
	}
	return 0;
}

static int cut_by_types(struct cutter *cutter, struct piece *whole, struct error *err)
{
	struct tally *tally = cutter->tally;
	const struct run_set *set = &tally->data->runs;
	const struct allocation *allocation = run_allocation(set, whole->run);
	static const struct share nothing;

	tally->dealer.has_guessed = false;
	for (uint32_t i = 0; i < allocation->share_count; i++) {
		whole->share = &set->shares.items[allocation->first_share + i];
		if (tally->selection.gpu_types[whole->share->type] &&
		    cut_by_nodes(cutter, whole, err) < 0)
			return -1;
		whole->first_gpu += whole->share->count[RESOURCE_GPU];
	}
	if (allocation->share_count || whole->kind == PIECE_WAITING || !tally->selection.no_type)
		return 0;
	whole->share = &nothing;
	whole->kind = PIECE_CHARGE;
	return cut_by_nodes(cutter, whole, err);
}

/* Not the first stretch of a job that was resized as it began: the next one has its start. */
static bool is_instant_job(const struct tally *tally, const struct run *run, struct window so_far)
{
	return (tally->request.needs & TALLY_STARTS) && run->start && run->end == run->start &&
	       !run->is_overtaken && window_has(so_far, run->start) &&
	       strcmp(run_label(&tally->data->runs, run, FIELD_STATE), "RESIZING") != 0;
}

static int add_held(struct cutter *cutter, struct window so_far, struct error *err)
{
	struct tally *tally = cutter->tally;
	const bool takes_any_run =
		tally->is_run_charged && rates_are_for_any_run(tally->charges.prices.rates);

	VECTOR_EACH(run, &tally->data->runs.runs) {
		const int64_t before = row_held(&tally->total);
		struct piece whole = { run, .window = window_overlap(run_window(run), so_far) };

		if (!(takes_any_run || run_allocation(&tally->data->runs, run)->share_count) ||
		    !tally->selection.labels[run->labels] ||
		    (!window_length(whole.window) && !is_instant_job(tally, run, so_far)))
			continue;
		if (tally->request.is_unclipped)
			whole.window = run_window(run);
		if (cut_by_types(cutter, &whole, err) < 0)
			return -1;
		if (tally->dealer.has_guessed && window_length(whole.window) &&
		    tally_takes_run(tally, run))
			run_doubts_add(&cutter->doubts, run, WARNING_NODES_UNKNOWN,
				       row_held(&tally->total) - before, "");
	}
	return 0;
}

static int add_waiting(struct cutter *cutter, struct window so_far, struct error *err)
{
	struct tally *tally = cutter->tally;
	SCOPED(waits) waits = { 0 };

	waits_begin(&waits, tally);
	VECTOR_EACH(run, &tally->data->runs.runs) {
		struct piece whole = { run, .window = window_overlap(run_wait(run), so_far),
				       .kind = PIECE_WAITING };

		cutter->jobs = waits_count_jobs(&waits, run, true);
		if (!cutter->jobs || !window_length(whole.window) ||
		    !tally->selection.labels[run->labels])
			continue;
		if (cut_by_types(cutter, &whole, err) < 0)
			return -1;
		if (tally->dealer.has_guessed && !windows_meet(run_window(run), so_far))
			run_doubts_add(&cutter->doubts, run, WARNING_NODES_UNKNOWN, 0, "");
	}
	return 0;
}

int cut_runs(struct tally *tally, struct error *err)
{
	const struct window so_far = question_so_far(tally->question);
	struct cutter cutter = {
		tally, { tally, .warnings = &tally->doubts }, .jobs = 1, .nodes = 1
	};
	const struct rules *rates = tally->charges.prices.rates;

	if (tally->request.conditions->count)
		tally->is_run_counted = memory_zeroed(tally->data->runs.runs.count, sizeof(bool));
	if (rates && rates->has_per)
		tally->is_run_charged = memory_zeroed(tally->data->runs.runs.count, sizeof(bool));
	if (add_held(&cutter, so_far, err) < 0)
		return -1;
	return tally->request.needs & TALLY_WAITS ? add_waiting(&cutter, so_far, err) : 0;
}
