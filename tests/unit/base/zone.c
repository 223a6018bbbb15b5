/* Our zone tables against what the C library says of each instant. */
#include "support/unit.h"

#include <stdio.h>
#include <time.h>

#include "gpuacct/base/period.h"

static void compare_with_libc(const char *name, uint64_t *seed)
{
	struct error err;
	struct zone zone;

	expect(zone_load(&zone, name, INT64_MAX, &err) == 0, "%s", err.text);
	setenv("TZ", name, 1);
	tzset();
	for (size_t i = 0; i < zone.eras.count * 2 + 200; i++) {
		/* The second before each change, the change itself, and then any time at all. */
		int64_t instant = i < zone.eras.count * 2
					  ? zone.eras.items[i / 2].since - (int64_t)(i % 2)
					  : random_below(seed, UINT32_MAX - 20000000);
		int64_t wall = zone_wall(&zone, instant), found[2];
		time_t seconds = instant;
		struct zone_stretch stretch;
		struct window day;
		char expected[40];
		struct tm local;
		int count;

		if (instant < 2 * DAY_S)
			continue;
		strftime(expected, sizeof(expected), "%FT%T", localtime_r(&seconds, &local));
		expect(strcmp(zone_format(&zone, instant).text, expected) == 0,
		       "%s @%" PRId64 ": %s, not %s", name, instant,
		       zone_format(&zone, instant).text, expected);

		count = zone_instants(&zone, wall, found);
		expect(count > 0 && (found[0] == instant || found[count - 1] == instant),
		       "%s: %s does not lead back", name, expected);
		expect(zone_first_instant(&zone, wall) == found[0], "%s: first of %s", name,
		       expected);
		expect(zone_find_stretch(&zone, wall, &stretch) == (count == 1),
		       "%s: stretch of %s", name, expected);

		day = period_around(PERIOD_DAY, instant, &zone).window;
		expect(day.since <= instant && instant < day.until &&
			       period_around(PERIOD_DAY, day.until, &zone).window.since ==
				       day.until,
		       "%s: the days around %s do not tile", name, expected);
	}
	zone_release(&zone);
}

static void every_zone_agrees_with_libc(void **state)
{
	FILE *list = fopen("/usr/share/zoneinfo/zone.tab", "r");
	char line[300], name[100];
	uint64_t seed = 1;
	int zones = 0;

	(void)state;
	expect(list, "tzdata is not installed");
	while (fgets(line, sizeof(line), list)) {
		if (line[0] != '#' && sscanf(line, "%*s %*s %99s", name) == 1) {
			compare_with_libc(name, &seed);
			zones++;
		}
	}
	fclose(list);
	assert_true(zones > 300);
}

static void posix_rules_agree_with_libc(void **state)
{
	static const char *const rules[] = { "UTC0", "<+0545>-5:45", "CET-1CEST,M3.5.0,M10.5.0/3",
					     "AAA-10BBB-10:30,M10.1.0,M4.1.0/3",
					     "AAA3BBB,J60/1,300/-1" };
	uint64_t seed = 2;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		compare_with_libc(rules[i], &seed);
}

static void a_summer_time_of_under_a_week_is_found(void **state)
{
	const int64_t october_10_2000 = 971136000;
	struct error err;
	struct zone zone;

	(void)state;
	assert_int_equal(zone_load(&zone, "America/Recife", 0, &err), 0);
	assert_true(zone_wall(&zone, october_10_2000) == october_10_2000 - 2 * HOUR_S);
	assert_true(zone_wall(&zone, october_10_2000 + WEEK_S) ==
		    october_10_2000 + WEEK_S - 3 * HOUR_S);
	zone_release(&zone);
}

static void unknown_zones_are_refused(void **state)
{
	static const char *const names[] = {
		"Europe/Madird",	   "Europe", "", "X1", "/dev/zero", "zone.tab",
		"CET-1CEST,M13.1.0,M1.1.0"
	};
	struct error err;
	struct zone zone;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		expect(zone_load(&zone, names[i], INT64_MAX, &err) < 0, "\"%s\" was taken",
		       names[i]);
}

static void the_calendar_agrees_with_libc(void **state)
{
	(void)state;
	for (int64_t day = -800; day < 50000; day++) {
		struct date date = calendar_date(day);
		time_t seconds = day * DAY_S;
		char expected[40], got[80];
		int year, week = calendar_iso_week(day, &year);
		struct tm utc;

		strftime(expected, sizeof(expected), "%F %G-%V %u", gmtime_r(&seconds, &utc));
		snprintf(got, sizeof(got), "%04d-%02d-%02d %d-%02d %d", date.year, date.month,
			 date.day, year, week, calendar_weekday(day) + 1);
		assert_string_equal(got, expected);
		assert_true(calendar_day(date) == day);
		assert_true(calendar_iso_monday(year, week) == day - calendar_weekday(day));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_zone_agrees_with_libc),
		cmocka_unit_test(posix_rules_agree_with_libc),
		cmocka_unit_test(a_summer_time_of_under_a_week_is_found),
		cmocka_unit_test(unknown_zones_are_refused),
		cmocka_unit_test(the_calendar_agrees_with_libc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
