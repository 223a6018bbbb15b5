/*
 * Gregorian arithmetic, with no time zone. A day is counted from 1970-01-01.
 * A wall time is what a clock shows, as seconds from that day's midnight.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gpuacct/base/span.h"

#define SECOND_NS INT64_C(1000000000)
#define MINUTE_S INT64_C(60)
#define HOUR_S INT64_C(3600)
#define DAY_S INT64_C(86400)
#define WEEK_S (7 * DAY_S)

struct date {
	int year, month, day;
};

/* Division that rounds down, as times before 1970 need. `by` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t by)
{
	return value / by - (value % by < 0);
}

/* Month 13 is January of the next year, and month 0 December of the year before. */
int64_t calendar_day(struct date date);
struct date calendar_date(int64_t day);

int calendar_days_in_month(int year, int month);
bool calendar_is_valid(struct date date);

/* Monday is 0. */
int calendar_weekday(int64_t day);

/* The ISO 8601 week of a day, and the year that the week belongs to. */
int calendar_iso_week(int64_t day, int *year);

/* The Monday of an ISO 8601 week. */
int64_t calendar_iso_monday(int year, int week);

/* An English name may be cut to this many letters, or to more. */
#define CALENDAR_LETTERS 3

/* January is 1, and a name that is no month's gives 0. */
const char *calendar_month_name(int month);
int calendar_month_named(struct span name);

/* Monday is 0, and a name that is no weekday's gives -1. */
const char *calendar_weekday_name(int weekday);
int calendar_weekday_named(struct span name);
