/* Dates as people write them, in English. */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/period.h"

/* Bits, which say what to show of "Friday 14 March 2025 08:00". */
enum {
	DATE_WEEKDAY = 1 << 0,
	DATE_DAY = 1 << 1,
	DATE_MONTH = 1 << 2,
	DATE_YEAR = 1 << 3,
	DATE_CLOCK = 1 << 4,
	DATE_BRIEF = 1 << 5, /* names have three letters, and a clock no seconds */
	DATE_WHOLE = DATE_DAY | DATE_MONTH | DATE_YEAR,
};

void date_add(struct buffer *out, const struct zone *zone, int64_t instant, unsigned parts);

/* "3 Mar 2025". False for a day that Slurm cannot reach, which stands for "always" or "never". */
bool date_add_day(struct buffer *out, const struct zone *zone, int64_t day);

/*
 * In the fewest words: "2025", "July 2024 to June 2025", "3 to 9 March 2025". The last month or day
 * is included. `style` may have DATE_BRIEF, and DATE_WEEKDAY for a window of one day.
 */
void date_add_window(struct buffer *out, const struct zone *zone, struct window window,
		     unsigned style);

/* Whether it both begins and ends where such a unit does. */
bool date_is_whole(enum period_unit unit, struct window window, const struct zone *zone);

/* "day", "week" and so on. */
const char *date_unit_name(enum period_unit unit);
