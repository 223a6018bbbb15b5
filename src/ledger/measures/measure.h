/* A measure of --show. measures.c has their table. */
#pragma once

#include "gpuacct/ledger/plan.h"

#define MOST_MEASURE_COLUMNS 8

struct ledger;
struct row;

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
	MEASURE_QUEUE,
	MEASURE_BUSY,
	MEASURE_MEMORY,
	MEASURE_ENERGY,
	MEASURE_CHANGE, /* last, since --show has no name for it */
	MEASURE_COUNT
};

#define READING_MEASURES (BIT(MEASURE_BUSY) | BIT(MEASURE_MEMORY) | BIT(MEASURE_ENERGY))

extern const struct measure measures[MEASURE_COUNT];
