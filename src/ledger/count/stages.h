/* The stages of tally_make(), in their order. */
#pragma once

#include "ledger/count/tally.h"

/* Far above any real total, and low enough that one more piece cannot overflow it. */
#define MOST_GPU_SECONDS (INT64_C(1) << 62)
#define TOO_MUCH_TO_ADD "is too large to add up; ask for a shorter period"

void steps_make(struct tally *tally);

/* The rows are filled in one of two ways. */
int cut_runs(struct tally *tally, struct error *err);
bool label_sums_suffice(const struct tally *tally);
int label_sums_add_up(struct tally *tally, struct error *err);

/* The row that a piece goes to. It moves when another is added. */
struct row *rows_find_for(struct tally *tally, const struct piece *piece);
/* Tell each row which of the pieces that were kept are its own. */
void rows_place_pieces(struct tally *tally);
/* It is the same for the rows that have the same value of the first key. */
uint64_t rows_first_word(const struct tally *tally, uint32_t row);

static inline void row_count_run(struct row *row, const struct piece *piece)
{
	if (piece_seconds(piece, RESOURCE_GPU) && row->last_run != piece->run) {
		row->last_run = piece->run;
		row->runs++;
	}
}
