#include "gpuacct/base/calendar.h"

#include <strings.h>
#include <time.h>

/* These work at noon, so that a TZ with leap seconds cannot move the day. */
int64_t calendar_day(struct date date)
{
	struct tm noon = { .tm_year = date.year - 1900,
			   .tm_mon = date.month - 1,
			   .tm_mday = date.day,
			   .tm_hour = 12 };

	return floor_divide(timegm(&noon), DAY_S);
}

struct date calendar_date(int64_t day)
{
	time_t noon = day * DAY_S + DAY_S / 2;
	struct tm parts = { 0 };

	gmtime_r(&noon, &parts);
	return (struct date){ parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday };
}

int calendar_days_in_month(int year, int month)
{
	return (int)(calendar_day((struct date){ year, month + 1, 1 }) -
		     calendar_day((struct date){ year, month, 1 }));
}

bool calendar_is_valid(struct date date)
{
	return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
	       (date.day <= 28 || date.day <= calendar_days_in_month(date.year, date.month));
}

int calendar_weekday(int64_t day)
{
	int64_t since_monday = day + 3; /* 1970 began on a Thursday */

	return (int)(since_monday - floor_divide(since_monday, 7) * 7);
}

int calendar_iso_week(int64_t day, int *year)
{
	int64_t thursday = day - calendar_weekday(day) + 3;

	*year = calendar_date(thursday).year;
	return (int)((thursday - calendar_day((struct date){ *year, 1, 1 })) / 7) + 1;
}

int64_t calendar_iso_monday(int year, int week)
{
	int64_t january_4 = calendar_day((struct date){ year, 1, 4 });

	return january_4 - calendar_weekday(january_4) + (int64_t)(week - 1) * 7;
}

int calendar_month_named(struct span name)
{
	static const char *const names[] = { "january",	  "february", "march",	  "april",
					     "may",	  "june",     "july",	  "august",
					     "september", "october",  "november", "december" };

	for (int i = 0; name.len >= 3 && i < 12; i++)
		if (name.len <= strlen(names[i]) && strncasecmp(name.ptr, names[i], name.len) == 0)
			return i + 1;
	return 0;
}
