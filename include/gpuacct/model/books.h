/* What a journal says of the closed months. gpuacct-money(7) has the rules. */
#pragma once

#include "gpuacct/model/bill.h"
#include "gpuacct/model/tables.h"

#define MONTHS_CORRECTED 12

struct closed_month {
	int month;
	struct window window;
	const char *payer_key, *zone;
	const char *currency;	/* may be empty */
	struct intern clusters; /* none if no source named one */
	struct bill_lines lines;
	struct tables tables; /* only rates */
	VECTOR(int) listed;   /* the months of which it lists runs */
	uint32_t sum;	      /* of its record, which the next month's repeats */
};

/* All zero is no closed month. */
struct books {
	const char *path;		    /* NULL if there is no journal */
	VECTOR(struct closed_month) months; /* in order, and none is missing */
	struct intern texts;
};

static inline struct closed_month *books_last(const struct books *books)
{
	return books->months.count ? &books->months.items[books->months.count - 1] : NULL;
}

/* NULL unless it is closed. */
struct closed_month *books_find(const struct books *books, int month);

/* The first of those whose corrections stand on a month. They run to the last. Else NULL. */
struct closed_month *books_first_corrected(const struct books *books, int month);

void closed_month_release(struct closed_month *closed);
void books_release(struct books *books);
