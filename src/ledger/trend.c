/* Usage against capacity over time, for a chart. */
#include "ledger/ledger.h"

static void add_to_trend(struct report *report, struct window held, int64_t gpus)
{
	VECTOR_EACH(step, &report->trend) {
		if (step->period.window.since >= held.until)
			break;
		step->used_s += window_length(window_overlap(held, step->period.window)) * gpus;
	}
}

static void add_pieces(struct ledger *ledger)
{
	VECTOR_EACH(piece, &ledger->pieces)
		add_to_trend(ledger->report,
			     window_overlap(piece->window, question_so_far(ledger->question)),
			     piece->share->count[RESOURCE_GPU]);
}

/* Where the filters alone decide, no pieces need be kept. */
static void add_runs(struct ledger *ledger)
{
	const struct selection *selection = &ledger->selection;
	struct report *report = ledger->report;

	VECTOR_EACH(run, &ledger->data->runs.runs) {
		struct window held =
			window_overlap(run_window(run), question_so_far(ledger->question));

		for (size_t era = selection->eras.count; window_length(held) && era-- > 0;) {
			struct window part = { GREATER(held.since, selection->eras.items[era]),
					       held.until };

			if (selection_passes(selection, run->labels, era))
				add_to_trend(report, part,
					     selection_count(selection, run, RESOURCE_GPU));
			held.until = LESSER(held.until, part.since);
		}
	}
}

static void count_week_hours(struct ledger *ledger)
{
	struct report *report = ledger->report;

	for (struct window left = question_so_far(ledger->question); window_length(left);) {
		int64_t wall = zone_wall(report->zone, left.since), day = floor_divide(wall, DAY_S);
		int64_t of_day = wall - day * DAY_S;
		struct window hour = { left.since, left.since + HOUR_S - of_day % HOUR_S };

		report->week_seconds[calendar_weekday(day)][of_day / HOUR_S] +=
			steps_counted_seconds(ledger, window_overlap(hour, left));
		left.since = hour.until;
	}
}

void trend_make(struct ledger *ledger)
{
	struct report *report = ledger->report;
	struct window left = ledger->question->period.window;

	if (plan_has_key(ledger->plan, "weekday") && plan_has_key(ledger->plan, "hour"))
		count_week_hours(ledger);
	report->trend_unit = trend_unit_for(left);
	while (window_length(left)) {
		struct trend_step *step = VECTOR_PUSH(&report->trend);
		struct report_capacity capacity;

		*step = (struct trend_step){ .period = period_around(report->trend_unit, left.since,
								     report->zone) };
		step->period.window = window_overlap(step->period.window, left);
		step->counted_s = steps_counted_seconds(ledger, step->period.window);
		capacity = available_in(ledger, step->period.window);
		step->available_s = capacity.available_s;
		step->down_s = capacity.down_s;
		step->planned_down_s = capacity.planned_down_s;
		left.since = step->period.window.until;
	}
	busy_add_to_trend(ledger);
	if (ledger->plan->condition_count)
		add_pieces(ledger);
	else
		add_runs(ledger);
}
