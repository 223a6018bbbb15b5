/* Durations, spelt dates, periods and instants. */
#include "fuzz/fuzz.h"

#include "gpuacct/base/duration.h"
#include "gpuacct/base/period.h"
#include "gpuacct/input/dates.h"

static void check_duration(struct span input)
{
	struct buffer text = { 0 };
	int64_t seconds, again;

	if (!date_read_duration(input, &seconds))
		return;
	duration_format(seconds, &text);
	require(duration_parse(buffer_span(&text), &again) && again == seconds);
	buffer_release(&text);
}

static void check_date(struct span input)
{
	enum day_order order = DAY_ORDER_UNKNOWN;
	enum date_form form = date_observe(input, &order);
	struct spelt_time time;
	struct error err;

	require((date_read(input, order ? order : DAY_FIRST, &time, &err) == 0) ==
		(form != DATE_NONE));
}

static void check_period(const char *text, int year_starts)
{
	static struct zone zone;
	struct period period;
	struct error err;
	int64_t instant;

	require(zone.eras.count || zone_load(&zone, "America/Sao_Paulo", INT64_MAX, &err) == 0);
	if (period_parse(text, &(struct period_clock){ &zone, 1750000000, year_starts }, &period,
			 &err) == 0)
		require(period.window.since <= period.window.until && period.label[0]);
	if (period_parse_instant(text, &zone, &instant, &err) == 0)
		require(zone_format(&zone, instant).text[0]);
}

static void fuzz(struct span input)
{
	char *text = span_copy(input);

	check_duration(input);
	check_date(input);
	check_period(text, (int)(input.len % 13));
	free(text);
}
