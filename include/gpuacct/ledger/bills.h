/*
 * The lines of one month's bills, which --show due sets beside the rows of a report. They are
 * worked out before it, and of every payer, whatever it is asked. Nothing here reads or writes a
 * file.
 */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "gpuacct/model/billed_runs.h"
#include "gpuacct/model/books.h"

/* Set the first five, and leave the rest zero. All must outlast it, and it must not move. */
struct bills {
	const struct dataset *data;
	const struct question *question;
	const struct plan *plan;
	const struct books *books;
	int month;

	struct bill_lines lines;   /* an open month has none for its usage */
	MAP(struct bill) by_payer; /* after bills_finish() */
	bool is_closed;		   /* or about to be */
	struct intern undivided;   /* payers whose rows no longer add up to their usage */
	struct dataset view;	   /* of a closed month: its runs, as they were billed */
	struct warnings warnings;
	struct intern texts;
};

/* That the adjustments of closed months are as they were billed. Call this first. */
int bills_check_adjustments(const struct bills *bills, struct error *err);

/*
 * Each of these three takes the runs that the journal has of its month, and adds any others. Those
 * of the first two must outlast the bills.
 */
int bills_take_closed(struct bills *bills, const struct closed_month *closed,
		      struct billed_runs *billed, struct error *err);
int bills_add_usage(struct bills *bills, struct billed_runs *billed, struct error *err);
void bills_add_corrections(struct bills *bills, const struct closed_month *closed,
			   struct billed_runs *billed);

/* Add the adjustments, unless the month was closed with its own, and put the lines in order. */
int bills_finish(struct bills *bills, struct error *err);

/* What to make the report from. */
static inline const struct dataset *bills_data(const struct bills *bills)
{
	return bills->is_closed ? &bills->view : bills->data;
}

/* The payers of a month's adjustments, for a source to look up. */
void bills_add_names(const struct plan *plan, const struct zone *zone, int month,
		     struct filter *names);

/* BIT(field) of what must be read to correct a month. */
unsigned bills_fields(const struct closed_month *closed);

void bills_release(struct bills *bills);
