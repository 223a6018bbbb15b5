/* A measure of --show: its columns, and how it fills them from a row that was counted. */
#pragma once

#include "ledger/available.h"
#include "ledger/spending.h"

#define MOST_MEASURE_COLUMNS 8

/* How far the sources tell what was spent of the budgets of one reach. */
struct spending_known {
	const struct gaps *gaps;
	bool is_hidden; /* they have only some of the jobs */
};

/* All that a measure is handed. */
struct counted {
	const struct tally *tally;
	const struct available *available;
	const struct tally *earlier; /* of --compare; NULL if its figures are not known */
	const struct spending *spending;
	const struct spending_known *known; /* by reach */
	size_t key_count;		    /* the cells of the keys that are shown */
	unsigned measures;		    /* BIT(number) of those in the report */
	bool lacks_jobs;
	bool wants_trend;
	const struct bills *bills;
	bool has_hidden_jobs;
};

/* Only `columns` and fill() are required. Measures with the same prepare() share their state. */
struct measure {
	const char *name; /* for --show */
	/* `cells` start out unknown. It changes nothing else. */
	void (*fill)(const void *state, const struct row *row, struct cell *cells);
	struct column columns[MOST_MEASURE_COLUMNS];
	/* If its columns depend on the tables: change a copy of them. */
	void (*adapt)(const struct tables *tables, struct column *columns);
	unsigned needs;	   /* of the tally */
	unsigned fields;   /* BIT(field) of what a source must have */
	unsigned optional; /* and of what is used if it has it */

	/*
	 * It sees the held pieces as they are counted, in the order of their runs, and may begin
	 * the state. They are then kept only for a chart.
	 */
	void (*watch)(void **state, const struct tally *tally, const struct piece *piece);
	/* Unless this sets one, the state is the `counted` itself. */
	int (*prepare)(const struct counted *counted, void **state, struct error *err);
	void (*release)(void *state);
	void (*warn)(const void *state, const struct row *row, struct warnings *warnings);
	/* Add what it says outside the rows. The report has its steps for a chart by then. */
	void (*finish)(const void *state, struct report *report);
};

/* In the order of their columns. */
enum {
	MEASURE_CAPACITY,
	MEASURE_PEAK,
	MEASURE_WAIT,
	MEASURE_FAILED,
	MEASURE_SHARDS,
	MEASURE_COST,
	MEASURE_DUE,
	MEASURE_BUDGET,
	MEASURE_QUEUE,
	MEASURE_BUSY,
	MEASURE_MEMORY,
	MEASURE_ENERGY,
	MEASURE_UNUSED,
	MEASURE_WEIGHTED,
	MEASURE_USERS,
	MEASURE_JOBS,
	MEASURE_CHANGE, /* last, since --show has no name for it */
	MEASURE_COUNT
};

extern const struct measure capacity_measure, peak_measure, wait_measure, failed_measure,
	shards_measure, cost_measure, due_measure, budget_measure, queue_measure, busy_measure,
	memory_measure, energy_measure, unused_measure, weighted_measure, users_measure,
	jobs_measure, change_measure;
