/* How much GPU time there was in a period: in all, and for each cluster, partition, type or node.
 */
#pragma once

#include "gpuacct/ledger/report.h"
#include "ledger/count/tally.h"
#include "ledger/level.h"

/* What capacity is split by: the facets, and then the node. */
#define SPLIT_COUNT (FACET_COUNT + 1)

struct gpus_of_type {
	uint32_t type; /* in the capacity's names */
	struct level present;
};

/* What one combination of names has, of each kind of span that counts GPUs. */
struct span_group {
	const char *names[SPLIT_COUNT]; /* as the capacity spells them; NULL for any */
	const struct capacity_span *last_span;
	struct level levels[SPAN_ABSENT];
	VECTOR(struct gpus_of_type) types;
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

/* A source that can be split by `needs` too is preferred. `nodes` is NULL for all. */
void available_make(struct available *available, const struct dataset *data,
		    const struct question *question, unsigned splits, unsigned needs,
		    const struct intern *nodes);
void available_release(struct available *available);

/* The time and the GPUs that a row is set against. */
struct extent {
	struct window window;
	const struct windows *times;	/* within it; NULL for all that the tally counts */
	const char *names[SPLIT_COUNT]; /* NULL for any */
};

/* A name that no span has is unknown, which is not the same as none. */
struct report_capacity available_in(const struct available *available, const struct tally *tally,
				    const struct row *row, const struct extent *extent);

/* The spans that have an extent's names, or NULL. */
const struct span_group *available_group(const struct available *available,
					 const struct extent *extent);

/* A level's GPU-seconds in an extent, outside the row's gaps. */
int64_t available_known_seconds(const struct level *level, const struct tally *tally,
				const struct row *row, const struct extent *extent);

/* For the total of a tally, with the number of GPUs. */
struct report_capacity available_for(const struct available *available, const struct tally *tally);

/* Unknown time is not idle time, so this is the use outside the gaps over their capacity. */
static inline struct cell used_percent(const struct row *row,
				       const struct report_capacity *capacity)
{
	return cell_percent(row_held(row) - row->held_in_gaps_s, capacity->known_s);
}

/* Warn if a row held more than there was. `about` is added to the figures. Returns the excess. */
int64_t available_warn_if_over(const struct row *row, const struct report_capacity *capacity,
			       const char *about, struct warnings *warnings);
