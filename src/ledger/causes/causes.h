/*
 * Why GPUs were unused: each cluster is swept once, with all its nodes and jobs, so that no key or
 * filter changes a GPU's cause. gpuacct-unused(7) has the rules.
 */
#pragma once

#include "ledger/available.h"
#include "ledger/causes/bookings.h"

/* Counted time whose jobs are known, within one step of the tally and one of the chart. */
struct cause_slot {
	const struct step *step;
	size_t trend_step;
	bool is_in_any_gap; /* of another cluster */
};

/* The unused time of some GPUs. */
struct cause_part {
	const char *names[SPLIT_COUNT]; /* the partitions have commas; the node may be NULL */
	size_t number;			/* from 0, the same in every slot */
	const int64_t *seconds; /* by cause; without a node, a correction that may be negative */
};

typedef void cause_taker(void *context, const struct cause_slot *slot,
			 const struct cause_part *part);

/* All zero is valid. */
struct causes {
	unsigned known; /* BIT(cause) */
	struct warnings doubts;
	struct reservation_uses uses;
};

/* take() gets each part that the tally's filters and conditions take in, for each slot. */
int causes_count(struct causes *causes, const struct tally *tally,
		 const struct available *available, cause_taker *take, void *context,
		 struct error *err);
void causes_release(struct causes *causes);
