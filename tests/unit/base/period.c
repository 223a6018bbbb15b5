#include "support/unit.h"

#include "gpuacct/base/period.h"

struct expected {
	const char *label, *since;
	int64_t minutes;
};

static void check(const char *what, const struct period *period, const struct zone *zone,
		  const struct expected *want)
{
	struct time_text since = zone_format_with_offset(zone, period->window.since);

	expect(strcmp(period->label, want->label) == 0, "%s: labelled %s", what, period->label);
	expect(strcmp(since.text, want->since) == 0, "%s: begins %s", what, since.text);
	expect(window_length(period->window) == want->minutes * MINUTE_S, "%s: lasts %" PRId64 " s",
	       what, window_length(period->window));
}

static struct period_clock clock_at(struct zone *zone, const char *name, const char *now)
{
	struct period_clock clock = { .zone = zone };
	struct error err;

	expect(zone_load(zone, name, INT64_MAX, &err) == 0 &&
		       period_parse_instant(now, zone, &clock.now, &err) == 0,
	       "%s", err.text);
	return clock;
}

#define HOURS(count) (INT64_C(60) * (count))
#define DAYS(count) (HOURS(24) * (count))

static void periods_have_their_edges(void **state)
{
	static const struct {
		const char *text, *zone;
		int year_starts;
		struct expected want;
	} cases[] = {
		{ "2025-3",
		  "Europe/Madrid",
		  0,
		  { "2025-03", "2025-03-01T00:00:00+01:00", HOURS(743) } },
		{ "2025-10",
		  "Europe/Madrid",
		  0,
		  { "2025-10", "2025-10-01T00:00:00+02:00", HOURS(745) } },
		{ "2024-02", "UTC", 0, { "2024-02", "2024-02-01T00:00:00+00:00", DAYS(29) } },
		{ "2100-02", "UTC", 0, { "2100-02", "2100-02-01T00:00:00+00:00", DAYS(28) } },
		{ "2024", "Asia/Kolkata", 7, { "2024", "2024-01-01T00:00:00+05:30", DAYS(366) } },
		{ "2025-q4", "UTC", 0, { "2025-Q4", "2025-10-01T00:00:00+00:00", DAYS(92) } },
		{ "2020-W53", "UTC", 0, { "2020-W53", "2020-12-28T00:00:00+00:00", DAYS(7) } },
		{ "2025-W01", "UTC", 0, { "2025-W01", "2024-12-30T00:00:00+00:00", DAYS(7) } },
		{ "2024-07..2025-06",
		  "UTC",
		  0,
		  { "2024-07..2025-06", "2024-07-01T00:00:00+00:00", DAYS(365) } },
		{ "2025-02-27..2025-Q1",
		  "UTC",
		  0,
		  { "2025-02-27..2025-Q1", "2025-02-27T00:00:00+00:00", DAYS(33) } },
		/* Midnight never comes; comes twice; and the clocks move by half an hour. */
		{ "2018-11-04",
		  "America/Sao_Paulo",
		  0,
		  { "2018-11-04", "2018-11-04T01:00:00-02:00", HOURS(23) } },
		{ "2024-11-03",
		  "America/Havana",
		  0,
		  { "2024-11-03", "2024-11-03T00:00:00-04:00", HOURS(25) } },
		{ "2024-10-06",
		  "Australia/Lord_Howe",
		  0,
		  { "2024-10-06", "2024-10-06T00:00:00+10:30", DAYS(1) - 30 } },
		/* It is Friday 2021-01-01 06:00. */
		{ "last-month", "UTC", 0, { "2020-12", "2020-12-01T00:00:00+00:00", DAYS(31) } },
		{ "last-week", "UTC", 0, { "2020-W52", "2020-12-21T00:00:00+00:00", DAYS(7) } },
		{ "this-week",
		  "UTC",
		  0,
		  { "2020-W53", "2020-12-28T00:00:00+00:00", DAYS(4) + HOURS(6) } },
		{ "last-quarter", "UTC", 0, { "2020-Q4", "2020-10-01T00:00:00+00:00", DAYS(92) } },
		{ "yesterday",
		  "Asia/Tokyo",
		  0,
		  { "2020-12-31", "2020-12-31T00:00:00+09:00", DAYS(1) } },
		{ "today", "UTC", 0, { "2021-01-01", "2021-01-01T00:00:00+00:00", HOURS(6) } },
		{ "last-year", "UTC", 1, { "2020", "2020-01-01T00:00:00+00:00", DAYS(366) } },
		{ "last-year",
		  "UTC",
		  10,
		  { "2019-10..2020-09", "2019-10-01T00:00:00+00:00", DAYS(366) } },
		{ "this-year",
		  "UTC",
		  10,
		  { "2020-10..2021-09", "2020-10-01T00:00:00+00:00", DAYS(92) + HOURS(6) } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct zone zone;
		struct period_clock clock = clock_at(&zone, cases[i].zone, "2021-01-01T06:00");
		struct period period;
		struct error err;

		clock.year_starts = cases[i].year_starts;
		expect(period_parse(cases[i].text, &clock, &period, &err) == 0, "%s", err.text);
		check(cases[i].text, &period, &zone, &cases[i].want);
		zone_release(&zone);
	}
}

static void what_is_no_period_is_refused(void **state)
{
	static const char *const texts[] = { "",	  "25",		"20250",    "2025-",
					     "2025-00",	  "2025-02-29", "2025-W00", "2025-Q0",
					     "2025-02-",  "..",		"2025..",   "2025..2024",
					     "2025-02x",  "2000..2100", "2106",	    "1969",
					     "2011-12-30" };
	struct zone zone;
	struct period_clock clock = clock_at(&zone, "Pacific/Apia", "2021-01-01");
	struct period period;
	struct error err;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		expect(period_parse(texts[i], &clock, &period, &err) < 0 && err.is_usage,
		       "\"%s\" was taken", texts[i]);
	assert_int_equal(period_parse("2000..2099", &clock, &period, &err), 0);
	zone_release(&zone);
}

static void instants_are_read(void **state)
{
	static const struct {
		const char *text;
		int64_t want;
	} cases[] = {
		{ "2025-03-01", 1740783600 },
		{ "2025-03-01 00:01", 1740783660 },
		{ "2025-02-28T24:00", 1740783600 },
		{ "2025-02-28T23:00:07Z", 1740783607 },
		{ "2025-02-28T17:30-0530", 1740783600 },
		{ "@12", 12 },
		{ "2025-10-26T02:30", 1761438600 },
		{ "2025-10-26T02:30+01:00", 1761442200 },
		{ "2025-03-30T02:30", -1 },
		{ "2025-03-01T25:00", -1 },
		{ "2025-03-01T10", -1 },
		{ "2025-03-01T10:00x", -1 },
		{ "1740783600", -1 },
		{ "@", -1 },
		{ "2025-03", -1 },
	};
	struct error err;
	struct zone zone;

	(void)state;
	clock_at(&zone, "Europe/Madrid", "@0");
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		int64_t got;

		if (period_parse_instant(cases[i].text, &zone, &got, &err) < 0)
			got = -1;
		expect(got == cases[i].want, "%s: got %" PRId64, cases[i].text, got);
	}
	zone_release(&zone);
}

static void recent_days_are_calendar_days(void **state)
{
	static const struct {
		const char *now;
		int64_t days, at_s;
		struct expected want;
	} cases[] = {
		{ "2025-04-01T08:00",
		  14,
		  8 * HOUR_S,
		  { "2025-03-18T08:00:00..2025-04-01T08:00:00", "2025-03-18T08:00:00+01:00",
		    DAYS(14) - 60 } },
		{ "2025-03-17T07:59:59",
		  1,
		  8 * HOUR_S,
		  { "2025-03-15T08:00:00..2025-03-16T08:00:00", "2025-03-15T08:00:00+01:00",
		    DAYS(1) } },
		{ "2025-03-30T12:00",
		  1,
		  9000,
		  { "2025-03-29T02:30:00..2025-03-30T03:00:00", "2025-03-29T02:30:00+01:00",
		    DAYS(1) - 30 } },
		{ "2025-03-01T12:00", 28, 0, { "2025-02", "2025-02-01T00:00:00+01:00", DAYS(28) } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct zone zone;
		struct period_clock clock = clock_at(&zone, "Europe/Madrid", cases[i].now);
		struct period period;
		struct error err;

		expect(period_recent(cases[i].days, cases[i].at_s, &clock, &period, &err) == 0,
		       "%s", err.text);
		check(cases[i].now, &period, &zone, &cases[i].want);
		zone_release(&zone);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(periods_have_their_edges),
		cmocka_unit_test(what_is_no_period_is_refused),
		cmocka_unit_test(instants_are_read),
		cmocka_unit_test(recent_days_are_calendar_days),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
