#include "render/dates.h"

const char *date_unit_name(enum period_unit unit)
{
	static const char *const names[] = {
		[PERIOD_DAY] = "day",	      [PERIOD_WEEK] = "week", [PERIOD_MONTH] = "month",
		[PERIOD_QUARTER] = "quarter", [PERIOD_YEAR] = "year",
	};

	return names[unit];
}

void date_add(struct buffer *out, const struct zone *zone, int64_t instant, unsigned parts)
{
	int64_t day = zone_day(zone, instant);
	struct date date = calendar_date(day);
	int letters = parts & DATE_BRIEF ? CALENDAR_LETTERS : INT8_MAX;

	if (parts & DATE_WEEKDAY)
		buffer_printf(out, "%.*s ", letters, calendar_weekday_name(calendar_weekday(day)));
	if (parts & DATE_DAY)
		buffer_printf(out, "%d ", date.day);
	if (parts & DATE_MONTH)
		buffer_printf(out, "%.*s ", letters, calendar_month_name(date.month));
	if (parts & DATE_YEAR)
		buffer_printf(out, "%d ", date.year);
	if (parts & DATE_CLOCK)
		buffer_printf(out, "%.*s ", instant % MINUTE_S && !(parts & DATE_BRIEF) ? 8 : 5,
			      zone_format(zone, instant).text + sizeof("YYYY-MM-DD"));
	buffer_set_length(out, out->len - 1);
}

bool date_add_day(struct buffer *out, const struct zone *zone, int64_t day)
{
	if (day < 0 || calendar_date(day).year >= ZONE_LAST_YEAR)
		return false;
	date_add(out, zone, zone_first_instant(zone, day * DAY_S), DATE_WHOLE | DATE_BRIEF);
	return true;
}

static bool begins(enum period_unit unit, int64_t instant, const struct zone *zone)
{
	return period_around(unit, instant, zone).window.since == instant;
}

bool date_is_whole(enum period_unit unit, struct window window, const struct zone *zone)
{
	return begins(unit, window.since, zone) && begins(unit, window.until, zone);
}

static unsigned parts_needed(struct window window, const struct zone *zone)
{
	if (!date_is_whole(PERIOD_DAY, window, zone))
		return DATE_WHOLE | DATE_CLOCK;
	if (!date_is_whole(PERIOD_MONTH, window, zone))
		return DATE_WHOLE;
	return date_is_whole(PERIOD_YEAR, window, zone) ? DATE_YEAR : DATE_MONTH | DATE_YEAR;
}

/* The largest parts, as far as two instants agree in them. */
static unsigned parts_shared(int64_t first, int64_t last, const struct zone *zone)
{
	struct date a = calendar_date(zone_day(zone, first)),
		    b = calendar_date(zone_day(zone, last));

	if (a.year != b.year)
		return 0;
	if (a.month != b.month)
		return DATE_YEAR;
	return a.day != b.day ? DATE_MONTH | DATE_YEAR : DATE_WHOLE;
}

void date_add_window(struct buffer *out, const struct zone *zone, struct window window,
		     unsigned style)
{
	unsigned parts = parts_needed(window, zone), brief = style & DATE_BRIEF;
	int64_t last = parts & DATE_CLOCK ? window.until : window.until - 1;
	unsigned shared = parts_shared(window.since, last, zone);
	unsigned of_first = parts & ~shared, of_last = parts;

	if (!of_first) {
		date_add(out, zone, last, parts | (parts & DATE_DAY ? style : brief));
		return;
	}
	if (parts & DATE_CLOCK) {
		of_first = shared == DATE_WHOLE ? parts : of_first | DATE_MONTH;
		of_last = shared == DATE_WHOLE ? DATE_CLOCK : parts;
		if (shared != DATE_WHOLE && begins(PERIOD_DAY, window.since, zone))
			of_first &= ~(unsigned)DATE_CLOCK;
	}
	date_add(out, zone, window.since, of_first | brief);
	buffer_add_string(out, " to ");
	date_add(out, zone, last, of_last | brief);
}
