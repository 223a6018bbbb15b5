/*
 * A run is cut into pieces: by GPU type, by node, where a time key changes, where its price does,
 * and by the rates of that. Every key has one value on a piece, so each piece goes to one row, and
 * the rows add up whatever the keys are.
 */
#pragma once

#include "gpuacct/model/run.h"

/* The time keys are the period_units, and then those that come round again. */
enum {
	TIME_WEEKDAY = PERIOD_YEAR + 1,
	TIME_HOUR,
	TIME_UNIT_COUNT
};

/* A stretch of the period in which no time key, rate or grant changes, and no account moves. */
struct step {
	struct window window;
	struct window dates;		     /* as far as the keys that name dates stay the same */
	const char *labels[TIME_UNIT_COUNT]; /* as far as keys or conditions have them */
	int64_t priced_since;
	uint32_t month;	   /* its calendar month's first day, if there are prices */
	size_t era;	   /* of the account tree */
	bool is_counted;   /* it passes the conditions */
	uint32_t row;	   /* from 1, once it has a piece, if the only key is one of time */
	int64_t budget_at; /* the budgets of this instant are its own */
};

enum piece_kind {
	PIECE_HELD,
	PIECE_WAITING,
	PIECE_CHARGE, /* a line of a bill that has no GPU time on it */
	PIECE_KIND_COUNT
};

#define LINE_BITS 30

struct piece {
	const struct run *run;
	const struct share *share;
	const struct step *step;
	struct window window;
	unsigned kind : 2;
	unsigned line : LINE_BITS; /* the name of a struct line; 0 for none */
	uint32_t row;
	uint32_t node;	    /* in the tally's texts; 0 if not known, or not asked for */
	uint32_t first_gpu; /* its place among all of the run's GPUs, from 0 */
};

static inline bool share_is_empty(const struct share *share)
{
	return !(share->count[RESOURCE_GPU] | share->count[RESOURCE_SHARD] |
		 share->count[RESOURCE_MPS]);
}

static inline int64_t piece_seconds(const struct piece *piece, enum resource resource)
{
	return window_length(piece->window) * piece->share->count[resource];
}
