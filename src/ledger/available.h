/* How much GPU time there was in a period: in all, and for each cluster, partition, type or node.
 */
#pragma once

#include "gpuacct/ledger/report.h"
#include "ledger/count/tally.h"
#include "ledger/level.h"

/* What capacity is split by: the facets, and then the node. */
#define SPLIT_COUNT (FACET_COUNT + 1)

/* What one combination of names has, of each kind of span that counts GPUs. */
struct span_group {
	const char *names[SPLIT_COUNT]; /* as the capacity spells them; NULL for any */
	const struct capacity_span *last_span;
	struct level levels[SPAN_ABSENT];
};

/* All zero is unknown, with nothing to say about that. */
struct available {
	struct resolved_capacity resolved;
	unsigned splits;      /* those that were asked for, which it may not have */
	bool matches_no_node; /* and so it is not known */
	struct warnings doubts;
	struct span_group whole;
	MAP(struct span_group) groups;	/* by the numbers of their names */
	struct intern names, spellings; /* the first in lower case */
};

/* `nodes` is NULL for all. */
void available_make(struct available *available, const struct dataset *data,
		    const struct question *question, unsigned splits, const struct intern *nodes);
void available_release(struct available *available);

/*
 * Within a window, during `times`. `names` is NULL for the whole, and each of them for any. A name
 * that no span has is unknown, which is not the same as none.
 */
struct report_capacity available_in(const struct available *available,
				    const char *const names[SPLIT_COUNT],
				    const struct windows *times, struct window window);

/* For all the time that a tally counts, with the number of GPUs. */
struct report_capacity available_for(const struct available *available, const struct tally *tally);
