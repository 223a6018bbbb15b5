#include "gpuacct/base/period.h"

#include <stdio.h>

#include "gpuacct/base/choice.h"
#include "gpuacct/base/iso_time.h"

enum {
	MOST_YEARS = 100,
	LONGEST_END = 40, /* of a range's label */
};

static const struct named_period {
	const char *name;
	enum period_unit unit;
	bool is_previous;
} named_periods[] = {
	{ "last-month", PERIOD_MONTH, true },	  { "this-month", PERIOD_MONTH, false },
	{ "last-week", PERIOD_WEEK, true },	  { "this-week", PERIOD_WEEK, false },
	{ "last-quarter", PERIOD_QUARTER, true }, { "this-quarter", PERIOD_QUARTER, false },
	{ "last-year", PERIOD_YEAR, true },	  { "this-year", PERIOD_YEAR, false },
	{ "yesterday", PERIOD_DAY, true },	  { "today", PERIOD_DAY, false },
};

const char *period_name_at(size_t index)
{
	return index < ARRAY_LEN(named_periods) ? named_periods[index].name : NULL;
}

static struct window window_of_days(int64_t first, int64_t next, const struct zone *zone)
{
	return (struct window){ zone_first_instant(zone, first * DAY_S),
				zone_first_instant(zone, next * DAY_S) };
}

static struct window window_of_months(int year, int month, int count, const struct zone *zone)
{
	return window_of_days(calendar_day((struct date){ year, month, 1 }),
			      calendar_day((struct date){ year, month + count, 1 }), zone);
}

static struct period period_of_day(enum period_unit unit, int64_t day, const struct zone *zone)
{
	struct date date = calendar_date(day);
	int64_t monday = day - calendar_weekday(day);
	struct period period = { 0 };
	int number;

	switch (unit) {
	case PERIOD_DAY:
		period.window = window_of_days(day, day + 1, zone);
		snprintf(period.label, sizeof(period.label), "%04d-%02d-%02d", date.year,
			 date.month, date.day);
		break;
	case PERIOD_WEEK:
		number = calendar_iso_week(day, &date.year);
		period.window = window_of_days(monday, monday + 7, zone);
		snprintf(period.label, sizeof(period.label), "%04d-W%02d", date.year, number);
		break;
	case PERIOD_MONTH:
		period.window = window_of_months(date.year, date.month, 1, zone);
		snprintf(period.label, sizeof(period.label), "%04d-%02d", date.year, date.month);
		break;
	case PERIOD_QUARTER:
		number = (date.month + 2) / 3;
		period.window = window_of_months(date.year, number * 3 - 2, 3, zone);
		snprintf(period.label, sizeof(period.label), "%04d-Q%d", date.year, number);
		break;
	case PERIOD_YEAR:
		period.window = window_of_months(date.year, 1, 12, zone);
		snprintf(period.label, sizeof(period.label), "%04d", date.year);
		break;
	}
	return period;
}

struct period period_around(enum period_unit unit, int64_t instant, const struct zone *zone)
{
	int64_t day = zone_day(zone, instant);
	struct period period = period_of_day(unit, day, zone);

	/* Clocks that go back across midnight show a day again after the next has begun. */
	return instant < period.window.until ? period : period_of_day(unit, day + 1, zone);
}

bool period_is_one(enum period_unit unit, struct window window, const struct zone *zone)
{
	struct window whole = period_around(unit, window.since, zone).window;

	return whole.since == window.since && whole.until == window.until;
}

static struct period range_of(const struct period *first, const struct period *last)
{
	struct period range = { .window = { first->window.since, last->window.until } };

	snprintf(range.label, sizeof(range.label), "%.*s..%.*s", LONGEST_END, first->label,
		 LONGEST_END, last->label);
	return range;
}

struct period period_around_fiscal(enum period_unit unit, int64_t instant,
				   const struct period_clock *clock)
{
	const struct zone *zone = clock->zone;
	const int months = unit == PERIOD_YEAR ? 12 : 3;
	struct period first, last;
	struct window window;
	struct date date;

	if (unit < PERIOD_QUARTER || clock->year_starts <= 1)
		return period_around(unit, instant, zone);
	date = calendar_date(
		zone_day(zone, period_around(PERIOD_MONTH, instant, zone).window.since));
	date.month -= (date.month + 12 - clock->year_starts) % months;
	window = window_of_months(date.year, date.month, months, zone);
	first = period_around(PERIOD_MONTH, window.since, zone);
	last = period_around(PERIOD_MONTH, window.until - 1, zone);
	return range_of(&first, &last);
}

static struct period around(enum period_unit unit, int64_t instant,
			    const struct period_clock *clock)
{
	if (unit == PERIOD_YEAR)
		return period_around_fiscal(unit, instant, clock);
	return period_around(unit, instant, clock->zone);
}

/* What "march" or "March 2025" is here; with no year, the latest that has begun. Else NULL. */
static const char *spell_month(struct span text, const struct period_clock *clock, char out[16])
{
	const struct date today = calendar_date(zone_day(clock->zone, clock->now));
	int64_t year = 0;
	struct span word;
	int month = 0;

	while (span_split(&text, ' ', &word))
		if (word.len != 4 || !span_to_number(word, &year))
			month = calendar_month_named(word);
	snprintf(out, 16, "%04d-%02d", year ? (int)year : today.year - (month > today.month),
		 month);
	return month ? out : NULL;
}

static int parse_named(struct span text, const struct period_clock *clock, struct period *period,
		       struct error *err)
{
	char month[16];
	const char *nearest =
		spell_month(text, clock, month) ? month : choice_nearest(period_name_at, text);

	for (size_t i = 0; i < ARRAY_LEN(named_periods); i++) {
		const struct named_period *named = &named_periods[i];

		if (choice_distance(text, named->name) != 0)
			continue;
		*period = around(named->unit, clock->now, clock);
		if (named->is_previous)
			*period = around(named->unit, period->window.since - 1, clock);
		else
			period->window.until = clock->now;
		return 0;
	}
	if (nearest)
		return error_usage(err, "\"%.*s\" is not a period; did you mean %s?",
				   SPAN_SHOWN(text), nearest);
	return error_usage(err,
			   "\"%.*s\" is not a period; give one like 2025-02, 2025, 2025-Q1, "
			   "2025-W07, 2025-02-14, 2024-07..2025-06 or last-month",
			   SPAN_SHOWN(text));
}

static int check_date(struct span text, struct date date, struct error *err)
{
	if (date.month < 1 || date.month > 12)
		return error_usage(err, "%.*s: there is no month %d; months run from 1 to 12",
				   SPAN_SHOWN(text), date.month);
	if (!calendar_is_valid(date))
		return error_usage(err, "%.*s: there is no such date; that month has %d days",
				   SPAN_SHOWN(text), calendar_days_in_month(date.year, date.month));
	return 0;
}

/* Take `mark` and then up to two digits, or leave *rest as it is. */
static bool take_part(struct span *rest, const char *mark, int *part)
{
	struct span after = *rest;
	size_t len = strlen(mark);
	int64_t value;

	if (after.len < len || !span_is_any_case((struct span){ after.ptr, len }, mark))
		return false;
	after = (struct span){ after.ptr + len, after.len - len };
	if (!span_take_digits(&after, 1, 2, &value))
		return false;
	*rest = after;
	*part = (int)value;
	return true;
}

static int parse_single(struct span text, const struct period_clock *clock, struct period *period,
			struct error *err)
{
	struct date date = { .month = 1, .day = 1 };
	enum period_unit unit = PERIOD_YEAR;
	struct span rest = text;
	int number = 0, week_year;
	int64_t year;

	if (!span_take_digits(&rest, 4, 4, &year))
		return parse_named(text, clock, period, err);
	date.year = (int)year;
	if (take_part(&rest, "-Q", &number))
		unit = PERIOD_QUARTER;
	else if (take_part(&rest, "-W", &number))
		unit = PERIOD_WEEK;
	else if (take_part(&rest, "-", &date.month))
		unit = take_part(&rest, "-", &date.day) ? PERIOD_DAY : PERIOD_MONTH;
	if (rest.len)
		return parse_named(text, clock, period, err);

	if (unit == PERIOD_QUARTER) {
		if (number < 1 || number > 4)
			return error_usage(err, "%.*s: quarters run from 1 to 4", SPAN_SHOWN(text));
		date.month = number * 3;
	} else if (unit == PERIOD_WEEK) {
		int weeks = calendar_iso_week(calendar_iso_monday(date.year + 1, 0), &week_year);

		if (number < 1 || number > weeks)
			return error_usage(err, "%.*s: the weeks of that year run from 1 to %d",
					   SPAN_SHOWN(text), weeks);
		date = calendar_date(calendar_iso_monday(date.year, number));
	}
	if (check_date(text, date, err) < 0)
		return -1;
	*period = period_of_day(unit, calendar_day(date), clock->zone);
	if (window_length(period->window) == 0)
		return error_usage(err, "%.*s: the clocks of %s skipped that day", SPAN_SHOWN(text),
				   clock->zone->name);
	return 0;
}

static int check_limits(const struct period *period, const struct zone *zone, struct error *err)
{
	int64_t since = zone_wall(zone, period->window.since);
	int64_t until = zone_wall(zone, period->window.until);
	int64_t first_day = floor_divide(since, DAY_S);
	struct date limit = calendar_date(first_day);

	limit.year += MOST_YEARS;
	if (until - since > (calendar_day(limit) - first_day) * DAY_S)
		return error_usage(err, "%s: a period of over %d years is past the limit",
				   period->label, MOST_YEARS);
	if (since < -WEEK_S || until > calendar_day((struct date){ ZONE_LAST_YEAR, 1, 1 }) * DAY_S)
		return error_usage(err, "%s: Slurm's times run from the year 1970 to %d",
				   period->label, ZONE_LAST_YEAR - 1);
	return 0;
}

int period_parse(const char *text, const struct period_clock *clock, struct period *period,
		 struct error *err)
{
	const char *dots = strstr(text, "..");
	struct period first, last;

	if (!dots) {
		if (parse_single(span_of(text), clock, period, err) < 0)
			return -1;
		return check_limits(period, clock->zone, err);
	}
	if (parse_single(span_between(text, dots), clock, &first, err) < 0 ||
	    parse_single(span_of(dots + 2), clock, &last, err) < 0)
		return -1;
	*period = range_of(&first, &last);
	if (window_length(period->window) == 0)
		return error_usage(err, "%.80s: the range is reversed; put the earlier end first",
				   text);
	return check_limits(period, clock->zone, err);
}

static int not_an_instant(const char *text, struct error *err)
{
	return error_usage(err,
			   "\"%.80s\" is not a time; give one like 2025-03-17, 2025-03-17T08:00 or "
			   "@1742194800",
			   text);
}

int period_parse_instant(const char *text, const struct zone *zone, int64_t *instant,
			 struct error *err)
{
	struct span rest = span_of(text);
	int64_t year, wall, instants[2];
	struct spelt_time time = { 0 };
	struct date date;

	if (span_skip(&rest, "@"))
		return span_take_digits(&rest, 1, 11, instant) && rest.len == 0
			       ? 0
			       : not_an_instant(text, err);
	if (!span_take_digits(&rest, 4, 4, &year) || !take_part(&rest, "-", &date.month) ||
	    !take_part(&rest, "-", &date.day))
		return not_an_instant(text, err);
	date.year = (int)year;
	if (check_date(span_of(text), date, err) < 0)
		return -1;
	wall = calendar_day(date) * DAY_S;
	if (rest.len == 0) {
		*instant = zone_first_instant(zone, wall);
		return 0;
	}

	if (!(span_skip(&rest, "T") || span_skip(&rest, "t") || span_skip(&rest, " ")) ||
	    !iso_take_clock(&rest, 1, &time) || time.wall > DAY_S ||
	    !iso_take_offset(&rest, 1, &time) || rest.len)
		return not_an_instant(text, err);
	wall += time.wall;
	if (time.has_offset) {
		*instant = wall - time.offset_s;
		return 0;
	}
	if (zone_instants(zone, wall, instants) == 0)
		return error_usage(err,
				   "%s: the clocks of %s skipped that time; give another, or add "
				   "an offset such as +01:00",
				   text, zone->name);
	*instant = instants[0];
	return 0;
}

static struct period labelled(struct window window, const struct zone *zone)
{
	static const enum period_unit units[] = { PERIOD_YEAR, PERIOD_MONTH, PERIOD_DAY };
	struct period first, last, exact = { .window = window };

	for (size_t i = 0; i < ARRAY_LEN(units); i++) {
		first = period_around(units[i], window.since, zone);
		last = period_around(units[i], window.until - 1, zone);
		if (first.window.since == window.since && last.window.until == window.until)
			return first.window.until == window.until ? first : range_of(&first, &last);
	}
	snprintf(exact.label, sizeof(exact.label), "%s..%s", zone_format(zone, window.since).text,
		 zone_format(zone, window.until).text);
	return exact;
}

int period_of_window(struct window window, const struct zone *zone, struct period *period,
		     struct error *err)
{
	if (window_length(window) == 0)
		return error_usage(
			err, "the period from %s to %s is %s; it must begin before it ends",
			zone_format(zone, window.since).text, zone_format(zone, window.until).text,
			window.since == window.until ? "empty" : "reversed");
	*period = labelled(window, zone);
	return check_limits(period, zone, err);
}

int period_recent(int64_t days, int64_t at_s, const struct period_clock *clock,
		  struct period *period, struct error *err)
{
	int64_t wall = (zone_day(clock->zone, clock->now) + 1) * DAY_S + at_s;

	while (zone_first_instant(clock->zone, wall) > clock->now)
		wall -= DAY_S;
	return period_of_window(
		(struct window){ zone_first_instant(clock->zone, wall - days * DAY_S),
				 zone_first_instant(clock->zone, wall) },
		clock->zone, period, err);
}

/* The unit of a label's first end, or PERIOD_DAY for one that has a time too. */
static enum period_unit unit_of_label(const char *label)
{
	size_t len = strcspn(label, ".");

	if (memchr(label, 'W', len))
		return PERIOD_WEEK;
	if (memchr(label, 'Q', len))
		return PERIOD_QUARTER;
	if (len == strlen("YYYY"))
		return PERIOD_YEAR;
	return len == strlen("YYYY-MM") ? PERIOD_MONTH : PERIOD_DAY;
}

/* The same time on the clocks. A day that the earlier month lacks gives that month's end. */
static int64_t go_back(int64_t instant, int months, int64_t wall_s, const struct zone *zone)
{
	int64_t day = zone_day(zone, instant), time_of_day = zone_wall(zone, instant) - day * DAY_S;
	struct date date = calendar_date(day);
	int64_t first = calendar_day((struct date){ date.year, date.month - months, 1 });
	int64_t next = calendar_day((struct date){ date.year, date.month - months + 1, 1 });

	/* Where the clocks skip midnight, a day begins later. */
	if (zone_first_instant(zone, day * DAY_S) == instant)
		time_of_day = 0;
	return zone_first_instant(
		zone, LESSER((first + date.day - 1) * DAY_S + time_of_day, next * DAY_S) - wall_s);
}

int period_before(const struct period *period, const struct period_clock *clock,
		  struct period *before, struct error *err)
{
	const struct zone *zone = clock->zone;
	const enum period_unit unit = unit_of_label(period->label);
	const int64_t since = period->window.since;
	struct period whole, first, last;
	struct error unused;
	bool is_named = period_parse(period->label, clock, &whole, &unused) == 0 &&
			whole.window.since == since && whole.window.until >= period->window.until;
	int64_t wall_s = zone_wall(zone, period->window.until) - zone_wall(zone, since);
	struct date from, to;
	int months = 0;

	/* Any other is as long again: on the clocks if that is whole days, else in seconds. */
	if (!is_named)
		return period_of_window(
			(struct window){ wall_s > 0 && wall_s % DAY_S == 0
						 ? go_back(since, 0, wall_s, zone)
						 : since - window_length(period->window),
					 since },
			zone, before, err);

	from = calendar_date(zone_day(zone, since));
	to = calendar_date(zone_day(zone, whole.window.until));
	wall_s = (calendar_day(to) - calendar_day(from)) * DAY_S;
	if (unit >= PERIOD_MONTH && to.day == 1) {
		months = (to.year - from.year) * 12 + to.month - from.month;
		wall_s = 0;
	}
	if (period_of_window((struct window){ go_back(since, months, wall_s, zone), since }, zone,
			     before, err) < 0)
		return -1;
	first = period_around(unit, before->window.since, zone);
	last = period_around(unit, since - 1, zone);
	if (first.window.since == before->window.since)
		*before = first.window.until == since ? first : range_of(&first, &last);
	if (period->window.until < whole.window.until)
		before->window.until = go_back(period->window.until, months, wall_s, zone);
	return 0;
}
