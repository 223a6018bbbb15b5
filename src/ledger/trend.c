#include "ledger/trend.h"

#include "gpuacct/base/search.h"

static void count_week_hours(const struct tally *tally, struct report *report)
{
	for (struct window left = question_so_far(tally->question); window_length(left);) {
		int64_t wall = zone_wall(report->zone, left.since), day = floor_divide(wall, DAY_S);
		int64_t of_day = wall - day * DAY_S;
		struct window hour = { left.since, left.since + HOUR_S - of_day % HOUR_S };

		report->week_seconds[calendar_weekday(day)][of_day / HOUR_S] +=
			tally_counted_seconds(tally, window_overlap(hour, left));
		left.since = hour.until;
	}
}

static void add_steps(const struct tally *tally, const struct available *available,
		      struct report *report)
{
	for (struct window left = report->period.window; window_length(left);) {
		struct period period = period_around(report->trend_unit, left.since, report->zone);
		struct report_capacity capacity;

		period.window = window_overlap(period.window, left);
		capacity = available_in(available, NULL, &tally->counted, period.window);
		*VECTOR_PUSH(&report->trend) =
			(struct trend_step){ period, tally_counted_seconds(tally, period.window),
					     .available_s = capacity.available_s,
					     .down_s = capacity.down_s,
					     .planned_down_s = capacity.planned_down_s };
		left.since = period.window.until;
	}
}

int trend_make(const struct tally *tally, const struct available *available, struct report *report,
	       struct error *err)
{
	/* The key of years would follow the fiscal year, which a chart does not. */
	static const char *const keys[] = { [PERIOD_DAY] = "day",
					    [PERIOD_WEEK] = "week",
					    [PERIOD_MONTH] = "month",
					    [PERIOD_YEAR] = "month" };
	struct tally_request request = tally->request;
	struct tally by_time;
	int result;

	if (keys_have(&request.keys, "weekday") && keys_have(&request.keys, "hour"))
		count_week_hours(tally, report);
	report->trend_unit = trend_unit_for(report->period.window);
	add_steps(tally, available, report);

	request.keys = (struct keys){ { key_named(keys[report->trend_unit]) }, 1 };
	request.needs = 0;
	request.is_unclipped = false;
	request.add = NULL;
	result = tally_make(&by_time, tally->data, tally->question, &request, err);
	VECTOR_EACH(row, &by_time.rows) {
		struct trend_step *steps = report->trend.items;

		steps[LAST_BEGUN(steps, report->trend.count, period.window.since,
				 row->window.since)]
			.used_s += row_held(row);
	}
	tally_release(&by_time);
	return result;
}
