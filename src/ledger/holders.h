/* How many users held a GPU in some pieces. The runs that name none count as one user. */
#pragma once

#include "ledger/count/piece.h"

/* Set `set`, and leave the rest zero. */
struct holders {
	const struct run_set *set;
	uint64_t *seen; /* a bit for each user */
	int64_t count;
};

static inline void holders_add(struct holders *holders, const struct piece *piece)
{
	const uint32_t user = run_set_labels(holders->set, piece->run->labels)->of[FIELD_USER];
	const uint64_t bit = UINT64_C(1) << user % 64;

	if (!holders->seen)
		holders->seen = memory_zeroed(holders->set->values[FIELD_USER].count / 64 + 1,
					      sizeof(*holders->seen));
	if (!piece_seconds(piece, RESOURCE_GPU) || (holders->seen[user / 64] & bit))
		return;
	holders->seen[user / 64] |= bit;
	holders->count++;
}

static inline void holders_release(struct holders *holders)
{
	free(holders->seen);
}
