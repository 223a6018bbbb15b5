#include "gpuacct/input/dates.h"

#include <stdlib.h>

#include "gpuacct/base/duration.h"

/* One of a date's three parts. */
struct part {
	int value;
	size_t digits; /* 0 for a month's name */
};

/* A date in each order. They are the same where the spelling leaves no choice. */
struct readings {
	struct date day_first, month_first;
	bool has_choice;
	struct spelt_time time; /* `wall` is the time of day */
};

static bool skip_any_case(struct span *rest, const char *word)
{
	size_t len = strlen(word);

	if (rest->len < len || !span_is_any_case((struct span){ rest->ptr, len }, word))
		return false;
	*rest = (struct span){ rest->ptr + len, rest->len - len };
	return true;
}

/* Newer locales put a no-break space before AM and PM. */
static void skip_spaces(struct span *rest)
{
	while (span_skip(rest, " ") || span_skip(rest, "\xc2\xa0") ||
	       span_skip(rest, "\xe2\x80\xaf"))
		;
}

static bool take_part(struct span *rest, struct part *part)
{
	size_t before = rest->len, letters = 0;
	int64_t number;

	if (span_take_digits(rest, 1, 4, &number)) {
		*part = (struct part){ (int)number, before - rest->len };
		return true;
	}
	while (letters < rest->len && is_letter(rest->ptr[letters]))
		letters++;
	*part = (struct part){ calendar_month_named((struct span){ rest->ptr, letters }), 0 };
	*rest = (struct span){ rest->ptr + letters, rest->len - letters };
	return part->value != 0;
}

/* Returns the mark between two parts, or 0. */
static char take_mark(struct span *rest)
{
	char mark;

	if (rest->len == 0 || !rest->ptr[0] || !strchr("-/., ", rest->ptr[0]))
		return 0;
	mark = rest->ptr[0];
	*rest = (struct span){ rest->ptr + 1, rest->len - 1 };
	skip_spaces(rest);
	return mark;
}

static bool take_date(struct span *rest, struct readings *readings)
{
	struct part a, b, c;
	char mark;
	int year;

	if (!take_part(rest, &a))
		return false;
	mark = take_mark(rest);
	if (!mark || !take_part(rest, &b) || !take_mark(rest) || !take_part(rest, &c) || !c.digits)
		return false;
	if (a.digits == 4) {
		readings->day_first = readings->month_first =
			(struct date){ a.value, b.value, c.value };
		return b.digits <= 2 && c.digits <= 2;
	}
	/* 25-03-10 may as well begin with its year. */
	if (c.digits != 4 && (c.digits != 2 || (mark == '-' && a.digits && b.digits)))
		return false;
	year = c.digits == 4 ? c.value : c.value + (c.value < 70 ? 2000 : 1900);
	readings->day_first = (struct date){ year, b.value, a.value };
	readings->month_first = (struct date){ year, a.value, b.value };
	if (!a.digits)
		readings->day_first = readings->month_first;
	else if (!b.digits || mark == '.') /* no country writes month.day.year */
		readings->month_first = readings->day_first;
	else
		readings->has_choice = true;
	return a.digits || b.digits;
}

/* A spreadsheet may add a fraction of a second, and AM or PM. */
static bool take_clock(struct span *rest, struct spelt_time *time)
{
	const int64_t half_day = 12 * HOUR_S;
	int64_t fraction;
	bool is_morning;

	if (!iso_take_clock(rest, 2, time) ||
	    (time->has_seconds && (span_skip(rest, ".") || span_skip(rest, ",")) &&
	     !span_take_digits(rest, 1, 9, &fraction)))
		return false;
	skip_spaces(rest);
	is_morning = skip_any_case(rest, "am") || skip_any_case(rest, "a.m.");
	if (is_morning || skip_any_case(rest, "pm") || skip_any_case(rest, "p.m.")) {
		if (time->wall < HOUR_S || time->wall >= half_day + HOUR_S)
			return false;
		time->wall = time->wall % half_day + (is_morning ? 0 : half_day);
	}
	return time->wall < DAY_S;
}

static bool take_offset(struct span *rest, struct spelt_time *time)
{
	skip_spaces(rest);
	time->has_offset = span_skip(rest, "z") || span_skip(rest, "UTC") || span_skip(rest, "GMT");
	return iso_take_offset(rest, 2, time) && llabs(time->offset_s) < 15 * HOUR_S;
}

static void skip_weekday(struct span *rest)
{
	for (int weekday = 0; weekday < 7; weekday++) {
		const char *name = calendar_weekday_name(weekday);
		const char short_name[] = { name[0], name[1], name[2], '\0' };

		if (skip_any_case(rest, name) || skip_any_case(rest, short_name)) {
			take_mark(rest);
			return;
		}
	}
}

static bool parse_date_then_clock(struct span text, struct readings *readings)
{
	*readings = (struct readings){ 0 };
	if (!take_date(&text, readings))
		return false;
	if (text.len == 0)
		return true;
	return (skip_any_case(&text, "t") || span_skip(&text, "_") || span_skip(&text, ":") ||
		take_mark(&text)) &&
	       take_clock(&text, &readings->time) && take_offset(&text, &readings->time) &&
	       text.len == 0;
}

/* Mar 3 08:00:00 2025, as %c and date(1) have it. */
static bool parse_year_last(struct span text, struct readings *readings)
{
	struct part month, day;
	int64_t year;

	*readings = (struct readings){ 0 };
	if (!take_part(&text, &month) || month.digits || !take_mark(&text) ||
	    !take_part(&text, &day) || !day.digits || !take_mark(&text) ||
	    !take_clock(&text, &readings->time) || !take_offset(&text, &readings->time))
		return false;
	skip_spaces(&text);
	if (!span_take_digits(&text, 4, 4, &year))
		return false;
	readings->day_first = readings->month_first =
		(struct date){ (int)year, month.value, day.value };
	return text.len == 0;
}

/* 20250303T080000, with any mark in the T's place or none. */
static bool parse_digits_only(struct span text, struct readings *readings)
{
	int64_t date, clock;

	*readings = (struct readings){ .time.has_seconds = true };
	if (!span_take_digits(&text, 8, 8, &date))
		return false;
	if (!skip_any_case(&text, "t") && !span_skip(&text, "_"))
		take_mark(&text);
	if (!span_take_digits(&text, 6, 6, &clock) || !take_offset(&text, &readings->time))
		return false;
	readings->day_first = readings->month_first =
		(struct date){ (int)(date / 10000), (int)(date / 100 % 100), (int)(date % 100) };
	readings->time.wall = clock / 10000 * HOUR_S + clock / 100 % 100 * MINUTE_S + clock % 100;
	return text.len == 0 && clock / 10000 < 24 && clock / 100 % 100 < 60 && clock % 100 < 60;
}

static bool parse(struct span text, struct readings *readings)
{
	text = span_trim(text);
	if (text.len && is_letter(text.ptr[0]))
		skip_weekday(&text);
	return (parse_date_then_clock(text, readings) || parse_year_last(text, readings) ||
		parse_digits_only(text, readings)) &&
	       (calendar_is_valid(readings->day_first) || calendar_is_valid(readings->month_first));
}

static enum day_order only_order(const struct readings *readings)
{
	if (!calendar_is_valid(readings->month_first))
		return DAY_FIRST;
	return calendar_is_valid(readings->day_first) ? DAY_ORDER_UNKNOWN : MONTH_FIRST;
}

enum date_form date_observe(struct span text, enum day_order *order)
{
	struct readings readings;

	if (!parse(text, &readings))
		return DATE_NONE;
	if (*order == DAY_ORDER_UNKNOWN)
		*order = only_order(&readings);
	return readings.has_choice ? DATE_IN_EITHER_ORDER : DATE_PLAIN;
}

int date_read(struct span text, enum day_order order, struct spelt_time *time, struct error *err)
{
	struct readings readings;
	struct date date;

	if (!parse(text, &readings))
		return error_set(err, "\"%.*s\" is not a date", SPAN_SHOWN(text));
	if (order == DAY_ORDER_UNKNOWN)
		order = only_order(&readings);
	if (order == DAY_ORDER_UNKNOWN && readings.day_first.day != readings.month_first.day)
		return error_set(err,
				 "\"%.*s\" is ambiguous: nothing in the file settles the order of "
				 "day and month; save dates as YYYY-MM-DD",
				 SPAN_SHOWN(text));
	date = order == MONTH_FIRST ? readings.month_first : readings.day_first;
	if (!calendar_is_valid(date))
		return error_set(err,
				 "\"%.*s\" has day and month in the other order than the dates "
				 "before it; save dates as YYYY-MM-DD",
				 SPAN_SHOWN(text));
	*time = readings.time;
	time->wall += calendar_day(date) * DAY_S;
	return 0;
}

bool date_read_duration(struct span text, int64_t *seconds)
{
	struct spelt_time time = { 0 };

	text = span_trim(text);
	if (duration_parse(text, seconds))
		return true;
	if (!take_clock(&text, &time) || text.len || !time.has_seconds)
		return false;
	*seconds = time.wall;
	return true;
}
