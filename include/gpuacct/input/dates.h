/*
 * Dates and times as people, spreadsheets and strftime() spell them: 2025-03-10 14:05:00,
 * 10.03.2025, 3/10/25 2:05:00 PM, 10-Mar-2025, Mon Mar 10 14:05:00 2025 and so on.
 *
 * 03/10/2025 can be read two ways. Show every date of a file to date_observe()
 * first, then read each in the order that this settled.
 */
#pragma once

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/iso_time.h"

enum day_order {
	DAY_ORDER_UNKNOWN,
	DAY_FIRST,
	MONTH_FIRST
};

enum date_form {
	DATE_NONE,  /* no date in either order */
	DATE_PLAIN, /* its spelling says which number is the day */
	DATE_IN_EITHER_ORDER
};

/* Set *order, unless it is known, if `text` is a date in one order only. */
enum date_form date_observe(struct span text, enum day_order *order);

/* The error quotes the text: no date, a date in the other order, or one that could be either. */
int date_read(struct span text, enum day_order order, struct spelt_time *time, struct error *err);

/* A length of time as sacct prints it, or as a spreadsheet does: 02:00:00 AM. */
bool date_read_duration(struct span text, int64_t *seconds);
