/*
 * Counting, as a function: from a dataset, a question, keys, conditions and prices to rows, pieces
 * and doubts. The report, its comparison, grants and the chart each only call it.
 */
#pragma once

#include "gpuacct/model/selection.h"
#include "ledger/count/cents.h"
#include "ledger/count/conditions.h"
#include "ledger/count/gaps.h"
#include "ledger/count/nodes.h"

/* What is wanted beside each row's held GPU time and runs. */
enum {
	TALLY_PIECES = BIT(0),	  /* the held ones, for row_piece() */
	TALLY_FOLDING = BIT(1),	  /* tally_fold() may be called */
	TALLY_FRACTIONS = BIT(2), /* pieces that hold only shards or MPS too */
	TALLY_WAITS = BIT(3),
	TALLY_COSTS = BIT(4),
	TALLY_STARTS = BIT(5), /* a piece of no length for a job that ended as it began */
};

/* The values of a key that each get one row, in which the other keys are unknown. */
struct undivided {
	const struct key *key;
	const struct intern *values;
};

/* What it points to must outlast the tally. */
struct tally_request {
	struct keys keys;
	const struct conditions *conditions;
	const struct tables *tables;
	struct intern *texts;	       /* takes the text that the dataset does not hold */
	const struct node_gpus *nodes; /* if a key or a condition is the node */
	const struct gaps *gaps;       /* NULL for none */
	struct window budget_period;   /* if not empty, its budgets stand for those of the period */
	unsigned needs;
	unsigned fields;   /* BIT(field) of what else the sources must have */
	bool is_unclipped; /* count whole every run that touches the period */
	int year_starts;   /* as in a period_clock */

	/* Optional. Filled with the cents of the first key's values; or with a payer, only read. */
	struct allotments *allotments;
	const char *payer;

	struct undivided undivided; /* optional. Without a payer, its key is the first */
	bool has_closed_rates;	    /* past mending, so a piece that has no price is free */

	/* Optional. Other pieces may lack a price. add() gets all in place of the rows. */
	bool (*needs_price)(void *context, struct key_reader *reader, const struct piece *piece);
	void (*add)(void *context, const struct piece *piece);
	/* It sees each piece once that has its row, with what it pays or NULL. */
	void (*watch)(void *context, const struct piece *piece, const struct charge *charge);
	void *context;
};

struct row {
	struct cell *keys;    /* NULL in the total, and in the others */
	struct window window; /* the period, or the part of it that the keys name */
	int64_t gpu_seconds[PIECE_KIND_COUNT];
	int64_t held_in_gaps_s;
	int64_t runs;
	int64_t abandoned; /* jobs that were cancelled while they waited */
	int64_t cost;	   /* in hundredths; see cents.h */
	const struct run *last_run;
	uint32_t *places; /* of its pieces, in the order of their runs; NULL in the total */
	uint32_t piece_count;
	bool is_folded;
};

struct tally {
	const struct dataset *data;
	const struct question *question;
	struct tally_request request;
	size_t width;	      /* of the keys, in cells */
	size_t quantity_cell; /* the one of them that is a sum, or 0 */

	MAP(struct row) rows; /* in no order */
	struct row total, others;
	VECTOR(struct piece) pieces;
	VECTOR(struct step) steps;
	struct windows counted; /* the steps that pass the conditions, joined */
	struct warnings doubts;
	bool lacks_abandoned; /* some source cannot tell of such jobs */

	const struct source **sources; /* those that matter */
	struct selection selection;
	struct matches matches;
	bool *is_run_counted; /* some piece of it passed; NULL if there is no condition */
	bool *is_run_charged; /* NULL unless runs with no GPU may be */
	struct key_reader reader;
	struct charges charges;
	struct cents cents;
	struct node_dealer dealer;
	uint32_t *places;
	uint32_t *label_rows; /* if every key is a label: the row of each combination, from 1 */
};

/* tally.c */

/* The runs must be merged. The tally must not move. Release it after a failure too. */
int tally_make(struct tally *tally, const struct dataset *data, const struct question *question,
	       const struct tally_request *request, struct error *err);
void tally_release(struct tally *tally); /* all zero too */

/* Make `others` of the rows that were marked as folded. A run counts once in it. */
void tally_fold(struct tally *tally);

/* What a request needs of the sources: BIT(field), those used if they are there, and GPU types. */
unsigned tally_fields(const struct tally_request *request);
unsigned tally_optional_fields(const struct tally_request *request);
bool tally_needs_types(const struct tally_request *request);

/* rows.c. The cells may be those of another tally with the same `texts`. They name no run. */
const struct row *tally_find_row(const struct tally *tally, const struct cell *keys); /* or NULL */
void tally_add_row(struct tally *tally, const struct cell *keys, const struct step *step);

/* The gaps that concern a row: its cluster's, if that is one of the keys. */
const struct windows *tally_gaps_of(const struct tally *tally, const struct row *row);

static inline int64_t row_held(const struct row *row)
{
	return row->gpu_seconds[PIECE_HELD];
}

static inline const struct piece *row_piece(const struct tally *tally, const struct row *row,
					    size_t index)
{
	return &tally->pieces.items[row->places ? row->places[index] : index];
}

static inline bool tally_charges_run(const struct tally *tally, const struct run *run)
{
	return tally->is_run_charged && tally->is_run_charged[run - tally->data->runs.runs.items];
}

/* Whether the filters and the conditions leave any of a run. */
static inline bool tally_takes_run(const struct tally *tally, const struct run *run)
{
	return tally->is_run_counted ? tally->is_run_counted[run - tally->data->runs.runs.items]
				     : tally->selection.labels[run->labels];
}
