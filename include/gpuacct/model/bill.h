/* The lines of a month's bills. A month is a number: twelve times its year, and 0 for January. */
#pragma once

#include "gpuacct/base/period.h"

/* For all the lines of a month, signs aside. No sum over a year of months then overflows. */
#define MOST_CENTS_BILLED INT64_C(10000000000000000)

enum bill_kind {
	BILL_USAGE,
	BILL_ADJUSTMENT,
	BILL_CORRECTION,
	BILL_KIND_COUNT
};

struct bill_line {
	const char *payer;
	int month; /* that it is about */
	enum bill_kind kind;
	int64_t cents;
	const char *note; /* any bytes; may be empty */
};

struct bill_lines {
	struct bill_line *items;
	size_t count, room;
};

/* One payer's. */
struct bill {
	const char *payer;
	int64_t cents[BILL_KIND_COUNT];
	const struct bill_line *lines; /* its adjustments, and then its corrections */
	size_t line_count;
	bool is_undivided; /* its rows are left out, since they no longer add up to its usage */
};

static inline int64_t bill_due(const struct bill *bill)
{
	return bill->cents[BILL_USAGE] + bill->cents[BILL_ADJUSTMENT] +
	       bill->cents[BILL_CORRECTION];
}

/* A choice_list of the kinds. */
const char *bill_kind_at(size_t index);

/* Whether their amounts are within MOST_CENTS_BILLED. */
bool bill_lines_fit(const struct bill_lines *lines);

int month_of_day(int64_t day);
struct time_text month_label(int month); /* 2025-03 */
bool month_parse(struct span label, int *month);
