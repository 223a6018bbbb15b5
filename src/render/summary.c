#include "gpuacct/render/summary.h"

#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/render/format.h"
#include "render/cell.h"
#include "render/columns.h"
#include "render/lead.h"

enum {
	MOST_BUDGETS_NAMED = 3
};

void summary_add_figure(struct buffer *out, const struct report *report)
{
	if (report->used_percent.kind == CELL_UNKNOWN)
		buffer_printf(out, "%.2f GPU-hours", cell_hours(report->gpu_seconds).real);
	else
		buffer_printf(out, "%.*f%%", report->banner.days > 0 ? 0 : 2,
			      report->used_percent.real);
}

static void add_meaning(struct buffer *out, const struct report *report)
{
	static const char *const meanings[] = {
		[LEAD_USE] = "of GPU time used",
		[LEAD_HOURS] = "GPU-hours",
		[LEAD_COST] = "for GPU use",
		[LEAD_DUE] = "due for GPU use",
		[LEAD_BUDGET] = "of the GPU budget spent",
	};
	struct cell elapsed = lead_budget_cell(report, BUDGET_ELAPSED_PERCENT);
	SCOPED(buffer) change = { 0 };

	buffer_printf(out, " %s", meanings[lead_of(report)]);
	if (lead_of(report) == LEAD_BUDGET && elapsed.kind != CELL_UNKNOWN)
		buffer_printf(out, " in %.2f%% of its time", elapsed.real);
	if (lead_add_change(&change, report, "up", "down"))
		buffer_printf(out, ", %s", buffer_string(&change));
}

void summary_add_answer(struct buffer *out, const struct report *report)
{
	if (report->wording.title) {
		text_add_printable(out, span_of(report->wording.title));
		buffer_add_string(out, ": ");
	}
	lead_add_figure(out, report);
	add_meaning(out, report);
	buffer_add_string(out, ", ");
	lead_add_period(out, report);
	if (!*report->scope && !report->clusters)
		return;
	buffer_add_string(out, " (");
	lead_add_scope(out, report);
	buffer_add_byte(out, ')');
}

/* "account bio at 95.00%, art overspent and 3 more" */
static void add_budgets_over(struct buffer *out, const struct report *report)
{
	SCOPED(intern) names = { 0 };
	SCOPED(buffer) name = { 0 };

	buffer_add_string(out, report->columns.items[report->budget_key].name);
	for (size_t row = 0; row + report->has_others < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);
		const struct cell used =
			column_cell(report, cells, TOPIC_BUDGET, BUDGET_USED_PERCENT);
		const uint32_t before = names.count;

		buffer_reset(&name);
		cell_add_plain(&name, cells[report->budget_key]);
		if (intern_add(&names, buffer_span(&name)) <= before ||
		    before >= MOST_BUDGETS_NAMED)
			continue;
		buffer_add_string(out, before ? ", " : " ");
		text_add_start(out, buffer_span(&name), MAIL_LONGEST_NAME);
		if (used.kind != CELL_UNKNOWN)
			buffer_printf(out, " at %.2f%%", used.real);
		else if (cell_is_boundless(used))
			buffer_add_string(out, " overspent");
	}
	if (names.count > MOST_BUDGETS_NAMED)
		buffer_printf(out, " and %u more", names.count - MOST_BUDGETS_NAMED);
}

void summary_add_subject(struct buffer *out, const struct report *report)
{
	const int64_t days = report->banner.days;
	const bool is_alert = report->is_budget_alert && !report->has_none_over;
	const char *usual = is_alert ? "GPU budget alert" : "GPU usage";

	if ((*report->scope || lead_of(report) == LEAD_DUE) && !is_alert) {
		summary_add_answer(out, report);
		return;
	}
	text_add_printable(out, span_of(report->wording.title ? report->wording.title : usual));
	buffer_add_string(out, ", ");
	if (days > 0)
		buffer_printf(
			out, "%" PRId64 " day%s to %s", days, text_plural(days),
			period_around(PERIOD_DAY, report->period.window.until, report->zone).label);
	else
		buffer_add_string(out, report->period.label);
	buffer_add_string(out, ": ");
	(is_alert ? add_budgets_over : summary_add_figure)(out, report);
}

void summary_add_change(struct buffer *out, const struct report *report)
{
	const struct report_previous *previous = &report->previous;

	cell_add_readable(out, previous->change_percent, UNIT_CHANGE);
	buffer_printf(out, " on %s", previous->period.label);
	if (previous->is_cut_short)
		buffer_printf(out, " up to %.16s",
			      zone_format(report->zone, previous->period.window.until).text);
	if (previous->gpu_seconds.kind == CELL_UNKNOWN) {
		buffer_add_string(out, " (not known)");
		return;
	}
	buffer_printf(out, " (%.2f GPU-hours", cell_hours(previous->gpu_seconds.integer).real);
	if (previous->used_percent.kind != CELL_UNKNOWN)
		buffer_printf(out, ", %.2f%% used", previous->used_percent.real);
	buffer_add_byte(out, ')');
}

void summary_add_omission(struct buffer *out, size_t shown, size_t all)
{
	buffer_printf(out, "These are the first %zu of ", shown);
	cell_add_grouped(out, cell_integer((int64_t)all), UNIT_COUNT);
	buffer_add_string(out, " rows. The totals and the attached CSV file cover them all.");
}

void summary_add_busy(struct buffer *out, const struct report *report)
{
	int64_t unmeasured_s = report->gpu_seconds - report->busy.measured_s;

	buffer_add_string(out, "Busy means that some kernel was running, however small. ");
	if (unmeasured_s)
		buffer_printf(out, "%.2f GPU-hours (%.2f%%) were unmeasured.",
			      cell_hours(unmeasured_s).real,
			      cell_percent(unmeasured_s, report->gpu_seconds).real);
	else
		buffer_add_string(out, "Nothing was unmeasured.");
}
