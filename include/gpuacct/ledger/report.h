/* A finished report: typed cells and the few figures around them. Renderers see only this. */
#pragma once

#include "gpuacct/base/intern.h"
#include "gpuacct/base/warning.h"
#include "gpuacct/ledger/cell.h"
#include "gpuacct/model/bill.h"

/* The columns that follow the keys in every report. Further measures come after them. */
enum {
	COLUMN_GPU_SECONDS,
	COLUMN_GPU_HOURS,
	COLUMN_SHARE_PERCENT,
	COLUMN_RUNS,
	STANDARD_COLUMN_COUNT
};

/* The first columns of TOPIC_CAPACITY. */
enum {
	CAPACITY_AVAILABLE_SECONDS,
	CAPACITY_DOWN_SECONDS
};

/* The first columns of TOPIC_BUSY. */
enum {
	BUSY_SECONDS,
	BUSY_IDLE_SECONDS
};

/* The columns of TOPIC_BUDGET. Only grants have those from BUDGET_FROM on. */
enum {
	BUDGET_ALLOWED,
	BUDGET_LEFT,
	BUDGET_USED_PERCENT,
	BUDGET_FROM,
	BUDGET_TO,
	BUDGET_SPENT,
	BUDGET_ELAPSED_PERCENT,
	BUDGET_RUNS_OUT
};

struct report_capacity {
	const char *source; /* NULL if capacity is not known; the rest is then 0 */
	int64_t available_s, down_s, planned_down_s;
	/* Gaps are time of which the sources lack jobs: lost, purged or hidden. */
	int64_t known_s;   /* the available time outside them, which a percentage is of */
	int64_t unknown_s; /* that in them, as far as it was neither down nor seen to be held */
	struct cell gpus;  /* an integer, or the mean as a real if it changed */
};

/* Why no job held a GPU. It has the first that fits. TOPIC_UNUSED has their sum, and then each. */
enum cause {
	CAUSE_OUTAGE,
	CAUSE_RESERVED,
	CAUSE_STRANDED,
	CAUSE_WANTED,
	CAUSE_SPARE,
	CAUSE_COUNT
};

/* The rows of one reservation, within the period. Texts are any bytes, and may be empty. */
struct reservation_use {
	const char *cluster, *id, *name, *owners;
	struct window window;
	int64_t reserved_s, used_s; /* of GPUs */
	bool is_maintenance;
};

/* A node, a reservation or the like, and its part of a cause. All zero is none. */
struct cause_place {
	const char *kind, *name;
	int64_t seconds; /* 0 if it is only known to be the most */
};

/* What --show unused adds beside its columns. */
struct report_unused {
	bool is_shown;
	unsigned known; /* BIT(cause) of those that the sources tell; the others are 0 */
	int64_t seconds[CAUSE_COUNT];
	enum cause largest;
	struct cause_place place;		     /* that had the most of it */
	VECTOR(struct reservation_use) reservations; /* emptiest first */
};

/* Usage against capacity in one step of the period. */
struct trend_step {
	struct period period;
	int64_t counted_s; /* its length, less the times that --where leaves out */
	int64_t used_s, used_in_gaps_s;
	int64_t gap_s; /* how much of `counted_s` lies in gaps */
	struct report_capacity capacity;
	int64_t busy_s, measured_s;    /* parts of `used_s`; 0 without --show busy */
	int64_t unused_s[CAUSE_COUNT]; /* 0 without --show unused */
};

/* Held time is busy, idle (the rest of what was measured), or unmeasured. */
struct report_busy {
	bool is_shown;
	int64_t busy_s, measured_s;
};

/* What was left of a budget at the end of a step, in GPU-hours or money. Below 0 if overspent. */
struct budget_step {
	struct window window;
	double left;
	bool is_forecast; /* the step is still to come, and goes by the mean rate so far */
};

/* For the chart of a report with one budget. Its rows have the exact figures. */
struct budget_trend {
	bool is_money;
	enum period_unit unit;
	VECTOR(struct budget_step) steps; /* all of the grant's time, or else of the period */
};

/* What --compare adds. The cells are unknown if the sources lack some of that period's jobs. */
struct report_previous {
	bool is_asked;
	struct period period;
	bool is_cut_short; /* it ends before what its label names does */
	struct cell cost, cost_change_percent;
	struct report_capacity capacity;
	struct cell gpu_seconds, runs, used_percent;
	struct cell change_percent; /* of the GPU time used; unknown too if there was none then */
};

/* A stretch of the period in which one node was down for one reason. Texts may be empty. */
struct outage {
	const char *cluster, *node;
	const char *reason; /* NULL in a statement */
	struct window window;
	int64_t gpu_seconds;
	bool is_planned;
};

/* What --show due adds beside its columns. */
struct report_bills {
	const char *key; /* of the payers; NULL in any other report */
	int month;
	bool is_closed;		  /* or about to be */
	bool may_change;	  /* a journal is kept, and the month is open */
	bool has_further_keys;	  /* so that no row has what is due */
	struct cell due;	  /* of them all. If unknown, so is that of each */
	VECTOR(struct bill) list; /* by name, folded or not */
};

/* What `gpuacct recent` adds. */
struct banner {
	int64_t days; /* 0 in any other report */
	const char *host, *command;
};

/* The admin's own words. Each is any bytes, or NULL. */
struct wording {
	const char *title, *note;
	const char *currency; /* a sign or a code; in a report, only if it is priced */
};

/* Whose it is, in a report of --each; else NULL. */
struct report_statement {
	const char *key, *name;
};

struct report {
	struct period period;
	const struct zone *zone;
	int64_t now;
	int year_starts;      /* as in a period_clock */
	const char *scope;    /* the filters in words, such as "partition h100"; "" if none */
	const char *clusters; /* "annex, lab"; NULL if the scope has them, or none is known */
	size_t cluster_count;
	bool leaves_out_jobs; /* the filters leave out jobs that shared the capacity */
	struct banner banner;
	struct report_statement statement;
	struct wording wording;

	struct report_capacity capacity;
	int64_t gpu_seconds, runs;
	struct report_busy busy;
	struct report_unused unused;
	struct cell used_percent; /* outside the gaps; unknown if no capacity is known there */

	struct report_bills bills;
	struct report_previous previous;
	bool has_none_over;   /* --over was given, and no row reaches it */
	bool is_budget_alert; /* it named a budget's column, and has folded the rest */

	/* With budgets. */
	size_t budget_key;   /* the column of their names; else SIZE_MAX */
	bool has_one_budget; /* all rows share one balance */

	/* For --by node --show capacity. The unplanned come first, and of those the largest. */
	bool lists_outages;
	VECTOR(struct outage) outages;

	/* False for the old script's list of users: no key, measure or price was asked for. */
	bool is_table;
	VECTOR(struct column) columns;
	size_t key_count;		/* the first columns */
	const struct column *sorted_by; /* that of --sort or else --over, or NULL */
	size_t row_count;
	bool has_others;    /* the last row is the one into which --top or --over folded the rest */
	struct cell *cells; /* row by row */
	struct run_list *run_list; /* in their place, only under plan.takes_rows_in_turn */
	struct cell *totals;	   /* one row: each measure over the whole; unknown for keys */

	/* Filled only on request: the whole period, in days, weeks, months or years. */
	enum period_unit trend_unit;
	VECTOR(struct trend_step) trend;
	int64_t users;		     /* who held a GPU in it */
	int64_t week_seconds[7][24]; /* by weekday and hour, if those are keys: the time counted so
					far */
	struct budget_trend budget_trend; /* has no steps in any other report */

	struct warnings warnings;
	unsigned earlier_warnings; /* BIT(code) of those that only the period of --compare has */
	struct allotments *allotments; /* in the report whose rows are the statements */
	struct intern texts;	       /* holds the text that the dataset does not */
};

/* Makes a row, which lasts until the next call. The report must be where it was built. */
const struct cell *run_list_row(struct run_list *list, size_t index);

/* The same rows for another thread, until the report is released. Both accept NULL. */
struct run_list *run_list_share(const struct run_list *list);
void run_list_unshare(struct run_list *shared);

static inline const struct cell *report_row(const struct report *report, size_t row)
{
	if (report->run_list)
		return run_list_row(report->run_list, row);
	return &report->cells[row * report->columns.count];
}

void report_release(struct report *report);
