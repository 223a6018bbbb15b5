/* Usage against capacity over time, for a chart. */
#include "ledger/ledger.h"

/* About as many points as fit across a phone. */
static enum period_unit unit_to_suit(struct window window)
{
	int64_t days = window_length(window) / DAY_S;

	if (days <= 45)
		return PERIOD_DAY;
	if (days <= 250)
		return PERIOD_WEEK;
	return days <= 1500 ? PERIOD_MONTH : PERIOD_YEAR;
}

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

void trend_make(struct ledger *ledger)
{
	struct report *report = ledger->report;
	struct window left = ledger->question->period.window;

	report->trend_unit = unit_to_suit(left);
	while (window_length(left)) {
		struct trend_step *step = VECTOR_PUSH(&report->trend);

		*step = (struct trend_step){ .period = period_around(report->trend_unit, left.since,
								     report->zone) };
		step->period.window = window_overlap(step->period.window, left);
		step->available_s = available_in(ledger, step->period.window).available_s;
		left.since = step->period.window.until;
	}
	busy_add_to_trend(ledger);
	if (ledger->plan->condition_count)
		add_pieces(ledger);
	else
		add_runs(ledger);
}
