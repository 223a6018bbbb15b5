#include "gpuacct/base/calendar.h"

#include <strings.h>
#include <time.h>

/* The day is taken at noon, so that a TZ with leap seconds cannot move the day. */
int64_t calendar_day(struct date date)
{
	struct tm noon = { .tm_year = date.year - 1900,
			   .tm_mon = date.month - 1,
			   .tm_mday = date.day,
			   .tm_hour = 12 };

	return floor_divide(timegm(&noon), DAY_S);
}

/* gmtime_r() takes a lock, for which threads that print times would queue. */
struct date calendar_date(int64_t day)
{
	/* In cycles of 400 years that begin on 1 March, a leap day is the last of its year. */
	const int64_t cycle_days = 146097, since_march_of_0 = day + 719468;
	int64_t cycle = floor_divide(since_march_of_0, cycle_days);
	int left = (int)(since_march_of_0 - cycle * cycle_days);
	int year = (left - left / 1460 + left / 36524 - left / 146096) / 365;
	int month;

	left -= 365 * year + year / 4 - year / 100;
	month = (5 * left + 2) / 153;
	return (struct date){ (int)(cycle * 400) + year + (month >= 10), (month + 2) % 12 + 1,
			      left - (153 * month + 2) / 5 + 1 };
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

static const char *const month_names[] = {
	"January", "February", "March",	    "April",   "May",	   "June",
	"July",	   "August",   "September", "October", "November", "December",
};

static const char *const weekday_names[] = {
	"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
};

static int find_name(const char *const *names, int count, struct span name)
{
	for (int i = 0; name.len >= CALENDAR_LETTERS && i < count; i++)
		if (name.len <= strlen(names[i]) && strncasecmp(name.ptr, names[i], name.len) == 0)
			return i;
	return -1;
}

const char *calendar_month_name(int month)
{
	return month_names[month - 1];
}

int calendar_month_named(struct span name)
{
	return find_name(month_names, 12, name) + 1;
}

const char *calendar_weekday_name(int weekday)
{
	return weekday_names[weekday];
}

int calendar_weekday_named(struct span name)
{
	return find_name(weekday_names, 7, name);
}
