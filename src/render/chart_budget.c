/* What is left of a budget over time, and of a grant, where its mean rate so far leads. */
#include "render/cell.h"
#include "render/chart.h"
#include "render/dates.h"
#include "render/lead.h"

static meanings budget_meanings = {
	[PAINT_USED] = "left",
	[PAINT_IDLE] = "forecast, at the mean rate so far",
	[PAINT_EXCESS] = "overspent",
};

static void add_amount(struct buffer *out, const struct report *report, double amount)
{
	if (report->budget_trend.is_money) {
		cell_add_money(out, cell_real(amount), report->wording.currency);
		return;
	}
	cell_add_grouped(out, cell_real(amount), UNIT_HOURS);
	buffer_add_string(out, " GPU-hours");
}

static struct chart_step step_of(const struct report *report, const struct budget_step *step)
{
	struct chart_step bar = { .window = step->window };
	struct buffer title = { 0 };

	date_add_window(&title, report->zone, step->window, DATE_BRIEF | DATE_WEEKDAY);
	buffer_add_string(&title, ": ");
	if (step->is_forecast) {
		bar.layers.of[PAINT_IDLE] = GREATER(step->left, 0);
		add_amount(&title, report, GREATER(step->left, 0));
		buffer_add_string(&title, " left by its end, at the mean rate so far");
	} else {
		double size = step->left < 0 ? -step->left : step->left;

		bar.layers.of[step->left < 0 ? PAINT_EXCESS : PAINT_USED] = size;
		add_amount(&title, report, size);
		buffer_add_string(&title, step->left < 0 ? " overspent" : " left");
	}
	bar.title = buffer_detach(&title);
	return bar;
}

void chart_add_budget(struct markup *markup, const struct report *report)
{
	const struct budget_trend *trend = &report->budget_trend;
	struct chart chart = { report->zone, trend->unit, .meanings = budget_meanings };
	const char *currency = report->wording.currency;

	if (trend->steps.count < 2)
		return;
	VECTOR_EACH(step, &trend->steps)
		*VECTOR_PUSH(&chart.steps) = step_of(report, step);
	buffer_printf(&markup->text, "What is left at the end of each %s",
		      date_unit_name(trend->unit));
	if (!trend->is_money || currency)
		buffer_printf(&markup->text, ", in %s", trend->is_money ? currency : "GPU-hours");
	markup_add_worded(markup, LOOK_SECTION);
	chart_finish(markup, &chart);
}
