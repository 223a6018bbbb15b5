#include "render/lead.h"

#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/render/format.h"
#include "render/cell.h"
#include "render/columns.h"
#include "render/dates.h"

bool lead_has_capacity(const struct report *report)
{
	return !report->leaves_out_jobs && report->capacity.available_s > 0;
}

bool lead_has_gaps(const struct report *report)
{
	VECTOR_EACH(step, &report->trend)
		if (step->gap_s)
			return true;
	return false;
}

struct cell lead_budget_cell(const struct report *report, size_t place)
{
	return report->has_one_budget
		       ? column_cell(report, report_row(report, 0), TOPIC_BUDGET, place)
		       : (struct cell){ 0 };
}

struct cell lead_cost(const struct report *report)
{
	return column_cell(report, report->totals, TOPIC_COST, 0);
}

enum lead lead_of(const struct report *report)
{
	if (report->bills.due.kind == CELL_MONEY)
		return LEAD_DUE;
	if (lead_budget_cell(report, BUDGET_USED_PERCENT).kind != CELL_UNKNOWN)
		return LEAD_BUDGET;
	if (lead_has_capacity(report) && report->used_percent.kind != CELL_UNKNOWN)
		return LEAD_USE;
	return lead_cost(report).kind == CELL_MONEY ? LEAD_COST : LEAD_HOURS;
}

void lead_add_figure(struct buffer *out, const struct report *report)
{
	switch (lead_of(report)) {
	case LEAD_USE:
		buffer_printf(out, "%.*f%%", report->banner.days > 0 ? 0 : 2,
			      report->used_percent.real);
		break;
	case LEAD_HOURS:
		cell_add_grouped(out, cell_hours(report->gpu_seconds), UNIT_HOURS);
		break;
	case LEAD_COST:
		cell_add_money(out, lead_cost(report), report->wording.currency);
		break;
	case LEAD_DUE:
		cell_add_money(out, report->bills.due, report->wording.currency);
		break;
	case LEAD_BUDGET:
		cell_add_grouped(out, lead_budget_cell(report, BUDGET_USED_PERCENT), UNIT_PERCENT);
		break;
	}
}

bool lead_add_change(struct buffer *out, const struct report *report, const char *up,
		     const char *down)
{
	const enum lead lead = lead_of(report);
	const bool is_of_cost = lead == LEAD_COST && report->previous.cost.kind == CELL_MONEY;
	struct cell earlier = lead == LEAD_USE ? report->previous.used_percent
			      : is_of_cost     ? report->previous.cost_change_percent
					       : report->previous.change_percent;
	double change = lead == LEAD_USE ? report->used_percent.real - earlier.real : earlier.real;

	if (earlier.kind == CELL_UNKNOWN || lead == LEAD_DUE)
		return false;
	if (change > -0.05 && change < 0.05)
		buffer_add_string(out, "no change");
	else
		buffer_printf(out, "%s %.1f%s", change > 0 ? up : down,
			      change > 0 ? change : -change, lead == LEAD_USE ? " points" : "%");
	if ((lead == LEAD_COST && !is_of_cost) || lead == LEAD_BUDGET)
		buffer_add_string(out, " in hours");
	return true;
}

void lead_add_period(struct buffer *out, const struct report *report)
{
	int64_t days = report->banner.days;

	if (days == 0) {
		date_add_window(out, report->zone, report->period.window, 0);
		return;
	}
	buffer_printf(out, "%" PRId64 " day%s to ", days, text_plural(days));
	date_add(out, report->zone, report->period.window.until, DATE_WHOLE);
}

void lead_add_scope(struct buffer *out, const struct report *report)
{
	text_add_start(out, span_of(report->scope), MAIL_LONGEST_PHRASE);
	if (!report->clusters)
		return;
	buffer_printf(out, "%scluster%s ", *report->scope ? " on " : "",
		      text_plural((int64_t)report->cluster_count));
	text_add_start(out, span_of(report->clusters), MAIL_LONGEST_PHRASE);
}
