/*
 * The ledger's working state, shared by its files and by nothing else.
 *
 * Each run is cut into pieces: by GPU type, where a time key changes, and where
 * its price does. Every key has one value on a piece, so each piece goes to one
 * row, and the rows add up whatever the keys are.
 */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/model/selection.h"
#include "ledger/level.h"
#include "ledger/stints.h"

#define MOST_KEY_CELLS (MOST_KEYS + 8)
#define MOST_MEASURES 32
#define MOST_MEASURE_COLUMNS 8

/* A stretch of the window in which no time key and no rate changes. */
struct step {
	struct window window;
	struct {
		struct window window;
		const char *label;
	} within[PERIOD_MONTH + 1]; /* its day, week and month, as far as they are keys */
	int64_t priced_since;
	size_t era; /* of the account tree */
};

struct piece {
	const struct run *run;
	const struct share *share;
	const struct step *step;
	struct window window;
	uint32_t price; /* in book.price_texts */
	uint32_t row;
};

struct row {
	const struct cell *keys; /* NULL in the totals, and in the row of the others */
	struct window window;
	int64_t gpu_seconds, runs;
	int64_t cost; /* in hundredths */
	const struct run *last_run;
	const struct piece *pieces; /* in order of run; kept only for measures and --top */
	size_t piece_count;
	bool is_others;
};

struct price {
	struct decimal per_hour;
	const char *text;
	int64_t gpu_seconds; /* of the row that is being priced */
};

/* What one combination of cluster, partition and type has, of each kind that counts GPUs. */
struct span_group {
	bool is_known;
	struct level levels[SPAN_ABSENT];
};

/* A second ledger, which adds up the use of the grants that the first one shows. */
struct grant_use;

struct ledger {
	const struct dataset *data;
	const struct question *question;
	const struct plan *plan;
	struct report *report;
	const struct source **sources; /* those that matter */
	struct selection selection;
	struct resolved_capacity resolved;
	VECTOR(struct step) steps;

	size_t key_width, measure_widths[MOST_MEASURES]; /* in cells */

	bool is_per_run;
	struct cell piece_keys[MOST_KEY_CELLS];

	VECTOR(struct cell) key_cells;
	MAP(struct row) rows; /* by their keys, until they are put in order */
	VECTOR(struct piece) pieces;
	struct piece *grouped_pieces; /* the same, row by row */
	struct row total;

	const char **groups;	   /* by era and number of labels, as they are needed */
	MAP(struct price) prices;  /* by their text */
	MAP(uint32_t) case_prices; /* by all that a rule can see of a piece */

	MAP(const char *) budget_holders; /* by cluster, account and step */
	struct grant_use *grant_use;	  /* NULL if no grant is shown */
	const struct ledger *granting;	  /* in the second ledger, the first */

	struct stints stints;
	MAP(struct span_group) span_groups;
	bool has_unfinished_run, has_time_without_budget, has_time_without_group;
	const struct run *examples[WARNING_COUNT];
	struct buffer scratch;
};

struct key {
	const char *name;
	/* Text must be interned: rows are told apart by the pointer. */
	void (*fill)(struct ledger *ledger, const struct key *key, const struct piece *piece,
		     struct cell *cells);
	struct column column;
	const struct column *columns; /* in place of `column`, for a key with several */
	size_t column_count;
	unsigned fields;   /* BIT(field) of what a source must have */
	unsigned optional; /* and of what is shown if it has it */
	unsigned facet;	   /* BIT(facet), if a filter has the same meaning */
	bool is_label;	   /* its value is this label of the run */
	enum field label;
	bool is_per_run; /* no two runs share a row, however alike they are */
	bool is_integer;
	bool is_time;
	enum period_unit unit;
};

struct measure {
	const char *name; /* for --show */
	/* `cells` follow the row's earlier measures, and start out unknown. */
	int (*fill)(struct ledger *ledger, const struct row *row, struct cell *cells,
		    struct error *err);
	struct column columns[MOST_MEASURE_COLUMNS];
	/* If its columns depend on the tables: change a copy of them. */
	void (*adapt)(const struct plan *plan, struct column *columns);
	unsigned fields;
	unsigned optional; /* BIT(field) of what is used if a source has it */
	bool needs_pieces;
};

enum {
	MEASURE_CAPACITY,
	MEASURE_PEAK,
	MEASURE_WAIT,
	MEASURE_FAILED,
	MEASURE_SHARDS,
	MEASURE_COST,
	MEASURE_BUDGET,
	MEASURE_BUSY,
	MEASURE_MEMORY,
	MEASURE_ENERGY,
	MEASURE_COUNT
};

#define READING_MEASURES (BIT(MEASURE_BUSY) | BIT(MEASURE_MEMORY) | BIT(MEASURE_ENERGY))

extern const struct measure measures[MEASURE_COUNT];

/* measures.c: the columns that a measure has under a plan. Returns their number. */
size_t measure_columns(const struct measure *measure, const struct plan *plan,
		       struct column columns[MOST_MEASURE_COLUMNS]);

/* ledger.c: from the runs to rows that are in order and priced. */
int ledger_add_up(struct ledger *ledger, struct error *err);
void ledger_release(struct ledger *ledger);

/* plan.c */
const struct key *key_at(size_t index);
const struct key *key_named(const char *name);
bool plan_has_key(const struct plan *plan, const char *name);
unsigned plan_measures(const struct plan *plan);
unsigned plan_required_fields(const struct plan *plan);

static inline size_t key_width(const struct key *key)
{
	return key->columns ? key->column_count : 1;
}

/* Only for a key that has one. */
static inline enum facet key_facet(const struct key *key)
{
	return (enum facet)__builtin_ctz(key->facet);
}

/* keys.c: the one pointer that a key's cells hold for a name. */
const char *key_text(struct ledger *ledger, const struct key *key, const char *name);

/* steps.c and trend.c */
void steps_make(struct ledger *ledger);
void trend_make(struct ledger *ledger);

/* rows.c */
uint32_t rows_find(struct ledger *ledger, const struct cell *keys, const struct step *step,
		   const struct run *run);
int rows_add_up(struct ledger *ledger, struct error *err);
void rows_arrange(struct ledger *ledger);

/* idle.c: rows that no run fills. */
void idle_add_rows(struct ledger *ledger);
void idle_add_budget_row(struct ledger *ledger, const char *name);

/* price.c */
int price_piece(struct ledger *ledger, struct piece *piece, struct error *err);
int price_rows(struct ledger *ledger, struct error *err);

/* budget.c */
extern const struct key budget_account_key;
/* The budget that the report shows for a key, or NULL. */
const struct rule *budget_for(struct ledger *ledger, const struct cell *key);
void budget_adapt_columns(const struct plan *plan, struct column *columns);
int budget_fill(struct ledger *ledger, const struct row *row, struct cell *cells,
		struct error *err);
void budget_make_trend(struct ledger *ledger);

/* grants.c */
int grants_add_up(struct ledger *ledger, struct error *err);
bool grants_take_piece(struct ledger *ledger, const struct piece *piece);
/* The use of a row's grant, and the ledger that has its prices. */
const struct row *grants_use_of(struct ledger *ledger, const struct row *row,
				const struct ledger **priced_by);
void grants_warn(struct ledger *ledger);
void grants_release(struct ledger *ledger);

/* busy.c */
int busy_prepare(struct ledger *ledger, struct error *err);
int busy_fill_time(struct ledger *ledger, const struct row *row, struct cell *cells,
		   struct error *err);
int busy_fill_memory(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err);
int busy_fill_energy(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err);
void busy_add_to_trend(struct ledger *ledger);
void warn_of_unmeasured(struct ledger *ledger);

/* available.c */
void available_resolve(struct ledger *ledger);
struct report_capacity available_in(struct ledger *ledger, struct window window);
int available_in_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err);

/* The warnings: warnings.c, and a file for each of the larger ones. */
void ledger_warn(struct ledger *ledger);
void warn_of_unmatched(struct ledger *ledger);
void warn_about_run(struct ledger *ledger, const struct run *run, enum warning_code code,
		    int64_t gpu_seconds, const char *why);
void warn_of_untracked(struct ledger *ledger);
void warn_of_duplicates(struct ledger *ledger);
void warn_of_gaps(struct ledger *ledger);
