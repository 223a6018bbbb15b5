/* --compare: a second ledger adds up the earlier period of the same dataset, by the same keys. */
#include <stdio.h>

#include "ledger/ledger.h"

struct comparison {
	struct ledger ledger; /* first, so that it stands for the whole */
	struct question question;
	struct plan plan;
	struct report report;
};

/* With jobs missing, a figure is only a lower bound, and any change would be made up. */
static bool lacks_jobs(const struct warnings *warnings)
{
	return warnings->of[WARNING_COVERAGE_GAP].count || warnings->of[WARNING_PURGED].count;
}

static void note_figures(const struct ledger *earlier, struct report_previous *previous)
{
	const struct report *report = earlier->report;
	const struct period_clock clock = { report->zone, .now = earlier->question->now };
	struct error unused;
	struct period whole;

	*previous = (struct report_previous){ .is_asked = true,
					      .period = earlier->question->period,
					      .capacity = report->capacity };
	previous->is_cut_short =
		period_parse(previous->period.label, &clock, &whole, &unused) == 0 &&
		whole.window.until > previous->period.window.until;
	if (lacks_jobs(&report->warnings) || !window_length(question_so_far(earlier->question)))
		return;
	previous->gpu_seconds = cell_integer(report->gpu_seconds);
	previous->runs = cell_integer(earlier->total.runs);
	previous->used_percent = cell_percent(report->gpu_seconds, report->capacity.available_s);
}

int compare_add_up(struct ledger *ledger, struct error *err)
{
	struct comparison *earlier;
	int result;

	if (!ledger->plan->compares)
		return 0;
	earlier = memory_zeroed(1, sizeof(*earlier));
	ledger->earlier = &earlier->ledger;
	earlier->question = *ledger->question;
	earlier->question.period = ledger->plan->earlier;
	earlier->plan = *ledger->plan;
	earlier->plan.compares = earlier->plan.wants_trend = false;
	earlier->plan.measures = 0;
	earlier->plan.top = 0;
	earlier->plan.sort = earlier->plan.over = (struct named_column){ 0 };
	if (!plan_uses_key(ledger->plan, "rate"))
		earlier->plan.tables.rates = (struct rules){ 0 };
	earlier->report.zone = ledger->question->zone;
	earlier->ledger = (struct ledger){ .data = ledger->data,
					   .question = &earlier->question,
					   .plan = &earlier->plan,
					   .report = &earlier->report,
					   .is_earlier = true };

	/* Keys are told apart by their pointers, so both ledgers must use one set of texts. */
	earlier->report.texts = ledger->report->texts;
	result = ledger_count(&earlier->ledger, err);
	if (result == 0) {
		earlier->report.gpu_seconds = earlier->ledger.total.gpu_seconds;
		warn_of_figures(&earlier->ledger);
		note_figures(&earlier->ledger, &ledger->report->previous);
	}
	ledger->report->texts = earlier->report.texts;
	earlier->report.texts = (struct intern){ 0 };
	if (result < 0)
		return error_prefix(err, "for the earlier period %s",
				    earlier->question.period.label);
	return 0;
}

static struct cell change_of(const struct ledger *ledger, const struct row *row)
{
	if (lacks_jobs(&ledger->report->warnings))
		return (struct cell){ 0 };
	return cell_percent(row->gpu_seconds - row->previous_s, row->previous_s);
}

void compare_add_rows(struct ledger *ledger)
{
	const struct ledger *earlier = ledger->earlier;
	struct report_previous *previous = &ledger->report->previous;

	if (!earlier || previous->gpu_seconds.kind == CELL_UNKNOWN)
		return;
	for (size_t i = 0; i < earlier->rows.count; i++) {
		int64_t gpu_seconds = earlier->rows.items[i].gpu_seconds;
		uint32_t place;

		if (gpu_seconds == 0)
			continue;
		place = rows_find(ledger, &earlier->key_cells.items[i * earlier->key_width],
				  ledger->steps.items, NULL);
		ledger->rows.items[place].previous_s = gpu_seconds;
	}
	ledger->total.previous_s = earlier->total.gpu_seconds;
	previous->change_percent = change_of(ledger, &ledger->total);
}

int compare_fill(struct ledger *ledger, const struct row *row, struct cell *cells,
		 struct error *err)
{
	(void)err;
	if (ledger->report->previous.gpu_seconds.kind == CELL_UNKNOWN)
		return 0;
	cells[0] = cell_integer(row->previous_s);
	cells[1] = change_of(ledger, row);
	return 0;
}

void compare_warn(struct ledger *ledger)
{
	for (enum warning_code code = 0; ledger->earlier && code < WARNING_COUNT; code++) {
		const struct warning *doubt = &ledger->earlier->report->warnings.of[code];
		const char *label = ledger->earlier->question->period.label;
		struct warning *warning = &ledger->report->warnings.of[code];
		const struct warning own = *warning;

		if (doubt->count && own.count)
			snprintf(warning->example, sizeof(warning->example),
				 "%.260s; also in the earlier period, %s", own.example, label);
		else if (doubt->count)
			warnings_add(&ledger->report->warnings, code, doubt->count,
				     "%.260s, in the earlier period, %s", doubt->example, label);
	}
}

void compare_release(struct ledger *ledger)
{
	if (!ledger->earlier)
		return;
	ledger_release(ledger->earlier);
	report_release(ledger->earlier->report);
	free(ledger->earlier);
}
