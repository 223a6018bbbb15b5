#include "ledger/trend.h"

#include "ledger/holders.h"

static void count_week_hours(const struct tally *tally, struct report *report)
{
	for (struct window left = question_so_far(tally->question); window_length(left);) {
		int64_t wall = zone_wall(report->zone, left.since), day = floor_divide(wall, DAY_S);
		int64_t of_day = wall - day * DAY_S;
		struct window hour = { left.since, left.since + HOUR_S - of_day % HOUR_S };

		report->week_seconds[calendar_weekday(day)][of_day / HOUR_S] +=
			windows_seconds(&tally->counted, window_overlap(hour, left));
		left.since = hour.until;
	}
}

/* The rows come in no order, and those of a year are its months. */
static void add_step(const struct tally *by_time, const struct available *available,
		     struct period period, struct report *report)
{
	struct trend_step step = { period,
				   .counted_s = windows_seconds(&by_time->counted, period.window) };
	struct row sum = { 0 };

	VECTOR_EACH(row, &by_time->rows) {
		if (!window_has(period.window, row->window.since))
			continue;
		sum.gpu_seconds[PIECE_HELD] += row_held(row);
		sum.held_in_gaps_s += row->held_in_gaps_s;
	}
	VECTOR_EACH(gap, tally_gaps_of(by_time, &sum))
		step.gap_s +=
			windows_seconds(&by_time->counted, window_overlap(*gap, period.window));
	step.used_s = row_held(&sum);
	step.used_in_gaps_s = sum.held_in_gaps_s;
	step.capacity =
		available_in(available, by_time, &sum, &(struct extent){ .window = period.window });
	*VECTOR_PUSH(&report->trend) = step;
}

static void add_holder(void *holders, const struct piece *piece, const struct charge *charge)
{
	(void)charge;
	holders_add(holders, piece);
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
	SCOPED(tally) by_time = { 0 };
	SCOPED(holders) holders = { .set = &tally->data->runs };
	int result;

	if (keys_have(&request.keys, "weekday") && keys_have(&request.keys, "hour"))
		count_week_hours(tally, report);
	report->trend_unit = trend_unit_for(report->period.window);
	request.keys = (struct keys){ { key_named(keys[report->trend_unit]) }, 1 };
	request.needs = 0;
	request.is_unclipped = false;
	request.add = NULL;
	request.undivided.key = NULL;
	request.watch = add_holder;
	request.context = &holders;
	result = tally_make(&by_time, tally->data, tally->question, &request, err);
	report->users = holders.count;
	for (struct window left = report->period.window; result == 0 && window_length(left);) {
		struct period period = period_around(report->trend_unit, left.since, report->zone);

		period.window = window_overlap(period.window, left);
		add_step(&by_time, available, period, report);
		left.since = period.window.until;
	}
	return result;
}
