/* The measures of one report: the standard columns, and those that were chosen. */
#pragma once

#include "ledger/measures/measure.h"

extern const struct measure *const measures[MEASURE_COUNT];
extern const struct column standard_columns[STANDARD_COLUMN_COUNT];

/* The columns that a measure has with these tables. Returns their number. */
size_t measure_columns(const struct measure *measure, const struct tables *tables,
		       struct column columns[MOST_MEASURE_COLUMNS]);

void measures_fill_standard(const struct row *row, int64_t total_s, struct cell *cells);

struct measuring {
	struct counted counted;
	size_t ends[MEASURE_COUNT]; /* of each one's cells in a row */
	const void *states[MEASURE_COUNT];
	void *own[MEASURE_COUNT]; /* the states that it releases */
	unsigned watching;
	unsigned distinct; /* the chosen ones that do not share an earlier one's state */
};

/* Before the tally is made: have it show its pieces to those of the measures that watch. */
void measuring_watch(struct measuring *measuring, unsigned which, const struct tally *tally,
		     struct tally_request *request);

/* It must not move, and is all zero to begin with. Release it after a failure too. */
int measuring_begin(struct measuring *measuring, const struct counted *counted, struct error *err);
void measuring_release(struct measuring *measuring);

/* BIT(number) of the measure that fills a column, or 0 for a key or a standard column. */
unsigned measuring_owner(const struct measuring *measuring, size_t column);

/* Fill a row's cells, past its keys: the standard ones, and those of the measures in `which`. */
void measuring_fill(const struct measuring *measuring, unsigned which, const struct row *row,
		    struct cell *cells);
void measuring_warn(const struct measuring *measuring, unsigned which, const struct row *row,
		    struct warnings *warnings);
void measuring_finish(const struct measuring *measuring, struct report *report);
