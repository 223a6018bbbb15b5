/*
 * The ledger's working state, shared by its files and by nothing else.
 *
 * Each run is cut into pieces: by GPU type, by node, where a time key changes, and where
 * its price does. Every key has one value on a piece, so each piece goes to one
 * row, and the rows add up whatever the keys are.
 */
#pragma once

#include "gpuacct/base/windows.h"
#include "gpuacct/ledger/plan.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/model/selection.h"
#include "gpuacct/model/tasks.h"
#include "ledger/count/keys.h"
#include "ledger/level.h"
#include "ledger/measures/measure.h"
#include "ledger/measures/stints.h"

#define MOST_KEY_CELLS (MOST_KEYS + 8)
#define MOST_MEASURES 32

/* A stretch of the window in which no time key and no rate changes. */
struct step {
	struct window window;
	struct window dates; /* as far as the keys of --by that name dates stay the same */
	const char *labels[TIME_UNIT_COUNT]; /* as far as they are keys */
	int64_t priced_since;
	size_t era;	 /* of the account tree */
	bool is_counted; /* it passes --where */
};

struct piece {
	const struct run *run;
	const struct share *share;
	const struct step *step;
	struct window window;
	uint32_t price; /* in book.price_texts */
	uint32_t row;
	uint32_t node;	    /* in report.texts; 0 if not known, or not asked for */
	uint32_t first_gpu; /* its place among all of the run's GPUs, from 0 */
};

/* The part of a share that one node held. */
struct node_share {
	const struct share *share;
	uint32_t node;
};

struct row {
	const struct cell *keys; /* NULL in the totals, and in the row of the others */
	struct window window;
	int64_t gpu_seconds, runs;
	int64_t cost;		     /* in hundredths */
	int64_t previous_s;	     /* GPU-seconds, in the earlier period */
	int64_t queued_s, abandoned; /* GPU-seconds of waiting, and jobs cancelled in it */
	const struct run *last_run;
	const struct piece *pieces; /* each run's together; kept only where needed */
	size_t piece_count;
	bool is_others;
};

struct price {
	struct decimal per_hour;
	const char *text;
	int64_t gpu_seconds; /* of the row that is being priced */
};

/* What capacity is split by: the facets, and then the node. */
#define SPLIT_COUNT (FACET_COUNT + 1)

/* What one combination of cluster, partition, type and node has, of each kind that counts GPUs. */
struct span_group {
	const char *names[SPLIT_COUNT]; /* as the capacity spells them; NULL for any */
	const struct capacity_span *last_span;
	struct level levels[SPAN_ABSENT];
};

struct ledger {
	const struct dataset *data;
	const struct question *question;
	const struct plan *plan;
	struct report *report;
	const struct source **sources; /* those that matter */
	struct selection selection;
	struct resolved_capacity resolved;
	VECTOR(struct step) steps;
	struct windows counted;	       /* the steps that pass --where, joined */
	MAP(struct windows) row_times; /* the same, by the cells of the time keys */

	bool *is_matched[MOST_KEYS]; /* for each condition, by the number of its value */
	bool *is_run_counted;	     /* some piece of it passed; NULL if there is no condition */
	struct nodes *nodes;
	bool has_guessed_nodes; /* of the run that was last shared */

	struct ledger *earlier; /* for --compare, else NULL */
	bool is_earlier;

	size_t key_width, measure_widths[MOST_MEASURES]; /* in cells */

	bool has_transient_texts; /* a run's id and times need last only until the next run's */
	struct time_text transient_times[2];

	bool is_per_run;
	struct cell piece_keys[MOST_KEY_CELLS];

	VECTOR(struct cell) key_cells;
	MAP(struct row) rows; /* by their keys, until they are put in order */
	VECTOR(struct piece) pieces;
	struct piece *pieces_by_run; /* a copy for the totals, if a run has several rows */
	struct row total;

	const char **groups;	   /* by era and number of labels, as they are needed */
	MAP(struct price) prices;  /* by their text */
	MAP(uint32_t) case_prices; /* by all that a rule can see of a piece */

	MAP(const char *) budget_holders; /* by cluster, account and step */
	struct grant_use *grant_use;	  /* a second ledger; NULL if no grant is shown */
	const struct ledger *granting;	  /* in the second ledger, the first */

	struct stints stints;
	struct {
		struct task_counts tasks;
		const struct run *last_abandoned;
		bool lacks_abandoned, has_raw_ids;
	} queue;

	struct span_group whole;
	MAP(struct span_group) span_groups; /* by the numbers of their names */
	struct intern span_names;	    /* in lower case */
	struct warnings ranking_warnings;   /* met while the rows were ranked */
	bool has_unfinished_run, has_time_without_budget, has_time_without_group;
	const struct run *examples[WARNING_COUNT];
	struct buffer scratch;
};

/* columns.c */
void columns_lay_out(const struct plan *plan, struct report *report,
		     size_t measure_widths[MEASURE_COUNT]);
int columns_find_named(struct plan *plan, struct error *err);

/* count.c: from the runs to rows, which are not yet in order or priced. */
int ledger_count(struct ledger *ledger, struct error *err);
void ledger_release(struct ledger *ledger); /* but not the second ledgers that it has */

/* row_cells.c */
void row_cells_fill_keys(struct ledger *ledger, const struct piece *piece, struct cell *cells);
int row_cells_fill_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		       struct error *err);
/* Fill at least one column of a row's cells. */
int row_cells_fill_column(struct ledger *ledger, const struct row *row, size_t column,
			  struct cell *cells, struct error *err);
int row_cells_compare(const struct cell *a, const struct cell *b, size_t count);
/* The text of a number lasts until the scratch buffer is next used. */
const char *row_cells_key_text(struct ledger *ledger, const struct cell *cell);

/* Whether the filters and --where leave any of a run. */
static inline bool ledger_takes_run(const struct ledger *ledger, const struct run *run)
{
	return ledger->is_run_counted ? ledger->is_run_counted[run - ledger->data->runs.runs.items]
				      : ledger->selection.labels[run->labels];
}

/* plan.c */
bool plan_has_key(const struct plan *plan, const char *name);
bool plan_uses_key(const struct plan *plan, const char *name); /* in --by or --where */
unsigned plan_measures(const struct plan *plan);
unsigned plan_required_fields(const struct plan *plan);

/* where.c */
bool where_passes(struct ledger *ledger, const struct piece *piece, enum key_stage stage);
void where_describe(const struct plan *plan, struct buffer *out);
void where_warn(struct ledger *ledger);
void where_release(struct ledger *ledger);

/* nodes.c: returns how many `shares` there are, which last until the next call. */
int nodes_share(struct ledger *ledger, const struct run *run, const struct share *share,
		const struct node_share **shares, struct error *err);
bool nodes_has(struct ledger *ledger, const char *name);
void nodes_release(struct ledger *ledger);

/* outages.c */
void outages_list(struct ledger *ledger);

/* compare.c */
int compare_add_up(struct ledger *ledger, struct error *err);
void compare_add_rows(struct ledger *ledger);
int compare_fill(struct ledger *ledger, const struct row *row, struct cell *cells,
		 struct error *err);
void compare_warn(struct ledger *ledger);
void compare_release(struct ledger *ledger);

/* For a chart: about as many steps as fit across a phone. */
static inline enum period_unit trend_unit_for(struct window window)
{
	int64_t days = window_length(window) / DAY_S;

	if (days <= 45)
		return PERIOD_DAY;
	if (days <= 250)
		return PERIOD_WEEK;
	return days <= 1500 ? PERIOD_MONTH : PERIOD_YEAR;
}

/* scope.c */
void scope_explain(struct ledger *ledger);
void scope_mark_columns(struct ledger *ledger);

/* steps.c and trend.c */
void steps_make(struct ledger *ledger);
/* The time that a row is about, and how much of a window --where leaves. */
const struct windows *steps_of_row(struct ledger *ledger, const struct row *row);
int64_t steps_counted_seconds(const struct ledger *ledger, struct window window);
void steps_release(struct ledger *ledger);
void trend_make(struct ledger *ledger);

/* rows.c */
uint32_t rows_find(struct ledger *ledger, const struct cell *keys, const struct step *step,
		   const struct run *run);
int rows_add_up(struct ledger *ledger, struct error *err);
/* Put `pieces`, the ledger's or a copy, row by row, and point the rows to them. */
void rows_group_pieces(struct ledger *ledger, struct piece *pieces);
struct piece *rows_copy_pieces(const struct ledger *ledger);
/* The rows were rearranged, and `places` has each old row's new one. */
void rows_move_pieces(struct ledger *ledger, const uint32_t *places);

/* statement_plan.c */
void statements_plan_whole(struct plan *plan);
void statement_describe(const struct ledger *ledger, struct buffer *out);

/* run_list.c: it takes the place of the rows if report.run_list is set. */
void run_list_begin(struct ledger *ledger);
void run_list_add(struct ledger *ledger, const struct piece *piece);
void run_list_finish(struct ledger *ledger);
void run_list_release(struct report *report);

/* order.c */
int order_rows(struct ledger *ledger, struct error *err);
bool order_is_over(const struct plan *plan, struct cell cell);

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
/* In the second ledger: whether a piece spends a grant that the first one shows. */
bool budget_takes_piece(struct ledger *ledger, const struct piece *piece);
void budget_adapt_columns(const struct plan *plan, struct column *columns);
int budget_fill(struct ledger *ledger, const struct row *row, struct cell *cells,
		struct error *err);
void budget_make_trend(struct ledger *ledger);

/* queue.c */
void queue_prepare(struct ledger *ledger);
/* How many jobs waited in a run's record. It warns if there may have been more. */
int64_t queue_count_jobs(struct ledger *ledger, const struct run *run);
int queue_add_piece(struct ledger *ledger, const struct piece *piece, int64_t jobs,
		    struct error *err);
int queue_fill_median(struct ledger *ledger, const struct row *row, struct cell *cells,
		      struct error *err);
int queue_fill(struct ledger *ledger, const struct row *row, struct cell *cells, struct error *err);

/* grants.c */
int grants_add_up(struct ledger *ledger, struct error *err);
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
void available_release(struct ledger *ledger);
struct report_capacity available_in(struct ledger *ledger, struct window window);
int available_in_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		     struct error *err);

/* The warnings: warnings.c, and a file for each of the larger ones. */
void warn_of_jobs(struct ledger *ledger);    /* whether the sources have them all */
void warn_of_figures(struct ledger *ledger); /* once the rows are added up */
void ledger_warn(struct ledger *ledger);     /* the same, and the names that match nothing */
void warn_of_unmatched(struct ledger *ledger);
void warn_about_run(struct ledger *ledger, const struct run *run, enum warning_code code,
		    int64_t gpu_seconds, const char *why);
void warn_of_untracked(struct ledger *ledger);
void warn_of_duplicates(struct ledger *ledger);
void warn_of_gaps(struct ledger *ledger);
