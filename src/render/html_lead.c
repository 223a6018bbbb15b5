#include "render/html_lead.h"

#include "gpuacct/base/text.h"
#include "render/bills.h"
#include "render/cell.h"
#include "render/chart.h"
#include "render/dates.h"
#include "render/lead.h"

enum {
	FACTS_IN_A_ROW = 3
};

struct facts {
	struct markup *markup;
	const struct report *report;
	size_t count;
};

static void add_title(struct markup *markup, const struct report *report)
{
	struct buffer *text = &markup->text, scope = { 0 };

	if (report->wording.title) {
		markup_add_element(markup, LOOK_TITLE, report->wording.title);
		lead_add_period(text, report);
	} else {
		buffer_add_string(text, bills_is_statement(report) ? "GPU bill, " : "GPU usage, ");
		lead_add_period(text, report);
		markup_add_worded(markup, LOOK_TITLE);
	}
	lead_add_scope(&scope, report);
	if (scope.len && !text->len && scope.data[0] >= 'a' && scope.data[0] <= 'z')
		scope.data[0] -= 'a' - 'A';
	if (scope.len)
		buffer_join(text, " · ", buffer_string(&scope));
	if (text->len)
		markup_add_worded(markup, LOOK_ASIDE);
	buffer_release(&scope);
}

static void add_earlier(struct buffer *out, const struct report *report)
{
	const struct report_previous *previous = &report->previous;
	const bool leads_with_cost = lead_of(report) == LEAD_COST,
		   has_cost = previous->cost.kind == CELL_MONEY;

	if (previous->gpu_seconds.kind == CELL_UNKNOWN)
		return;
	buffer_add_string(out, leads_with_cost && !has_cost ? ". There were " : ", against ");
	if (leads_with_cost && has_cost)
		cell_add_money(out, previous->cost, report->wording.currency);
	else if (lead_of(report) == LEAD_USE && previous->used_percent.kind != CELL_UNKNOWN)
		buffer_printf(out, "%.*f%%", report->banner.days > 0 ? 0 : 2,
			      previous->used_percent.real);
	else
		cell_add_gpu_hours(out, previous->gpu_seconds.integer);
	buffer_add_string(out, " in ");
	date_add_window(out, report->zone, previous->period.window, 0);
}

static void add_budget_meaning(struct buffer *out, const struct report *report)
{
	struct cell elapsed = lead_budget_cell(report, BUDGET_ELAPSED_PERCENT);

	buffer_add_string(out, "of the budget is spent");
	if (elapsed.kind != CELL_UNKNOWN)
		buffer_printf(out, ", and %.2f%% of its time has passed", elapsed.real);
	if (report->previous.gpu_seconds.kind == CELL_UNKNOWN)
		return;
	buffer_add_string(out, ". This period took ");
	cell_add_gpu_hours(out, report->gpu_seconds);
}

static void add_meaning(struct buffer *out, const struct report *report)
{
	switch (lead_of(report)) {
	case LEAD_USE:
		buffer_printf(out, "of the %s GPU time was used",
			      lead_has_gaps(report) ? "known" : "available");
		break;
	case LEAD_HOURS:
		buffer_add_string(out, "GPU-hours were used");
		break;
	case LEAD_COST:
		buffer_add_string(out, "is the cost of the time used");
		break;
	case LEAD_DUE:
		bills_add_meaning(out, report);
		return;
	case LEAD_BUDGET:
		add_budget_meaning(out, report);
		break;
	}
	add_earlier(out, report);
	if (lead_has_gaps(report))
		buffer_add_string(
			out,
			lead_of(report) == LEAD_USE
				? ". The rest of the period is unknown, and is not taken for idle."
				: ". Not all jobs of the period are known, so more may have been "
				  "used.");
}

static void add_headline(struct markup *markup, const struct report *report)
{
	markup_open(markup, LOOK_FIGURE);
	lead_add_figure(&markup->text, report);
	markup_add_words(markup);
	if (lead_add_change(&markup->text, report, "▲", "▼")) {
		markup_add(markup, " ");
		markup_add_worded(markup, LOOK_CHANGE);
	}
	markup_close(markup, LOOK_FIGURE);
	add_meaning(&markup->text, report);
	markup_add_worded(markup, LOOK_ASIDE);
}

static void add_gauge(struct markup *markup, const struct report *report, const char *name,
		      enum paint paint, size_t place)
{
	struct cell percent = lead_budget_cell(report, place);

	if (percent.kind == CELL_UNKNOWN)
		return;
	markup_add(markup, "<tr>");
	markup_add_element(markup, LOOK_GAUGE_NAME, name);
	markup_add(markup, "<td>");
	chart_add_gauge(markup, paint, percent.real,
			lead_budget_cell(report, BUDGET_USED_PERCENT).real);
	markup_add(markup, "</td></tr>");
}

static void add_gauges(struct markup *markup, const struct report *report)
{
	if (lead_of(report) == LEAD_BUDGET) {
		markup_open(markup, LOOK_GRID);
		add_gauge(markup, report, "Spent", PAINT_USED, BUDGET_USED_PERCENT);
		add_gauge(markup, report, "Time passed", PAINT_TIME, BUDGET_ELAPSED_PERCENT);
		markup_close(markup, LOOK_GRID);
	} else if (lead_has_capacity(report) && lead_of(report) != LEAD_DUE) {
		chart_add_use_bar(markup, report);
	}
}

/* The fact's value is in markup->text. */
static void add_worded_fact(struct facts *facts, const char *label)
{
	struct markup *markup = facts->markup;

	if (facts->count > 0 && facts->count % FACTS_IN_A_ROW == 0)
		markup_add(markup, "</tr>\n<tr>");
	facts->count++;
	markup_open(markup, LOOK_FACT);
	markup_add_worded(markup, LOOK_FACT_VALUE);
	buffer_printf(markup->out, "<br>%s", label);
	markup_close(markup, LOOK_FACT);
}

static void add_fact(struct facts *facts, const char *label, struct cell value,
		     enum column_unit unit)
{
	if (value.kind == CELL_UNKNOWN)
		return;
	if (value.kind == CELL_MONEY)
		cell_add_money(&facts->markup->text, value, facts->report->wording.currency);
	else
		cell_add_grouped(&facts->markup->text, value, unit);
	add_worded_fact(facts, label);
}

static void add_hours_fact(struct facts *facts, const char *label, int64_t gpu_seconds)
{
	if (gpu_seconds > 0)
		add_fact(facts, label, cell_hours(gpu_seconds), UNIT_HOURS);
}

static void add_date_fact(struct facts *facts, const char *label, size_t place)
{
	struct cell day = lead_budget_cell(facts->report, place);

	if (day.kind == CELL_DATE &&
	    date_add_day(&facts->markup->text, facts->report->zone, day.integer))
		add_worded_fact(facts, label);
}

static void add_budget_facts(struct facts *facts)
{
	const struct report *report = facts->report;
	struct cell left = lead_budget_cell(report, BUDGET_LEFT);
	const bool is_money = left.kind == CELL_MONEY;
	const bool is_overspent = is_money ? left.integer < 0 : left.real < 0;

	if (is_overspent)
		left = is_money ? (struct cell){ CELL_MONEY, .integer = -left.integer }
				: cell_real(-left.real);
	add_fact(facts,
		 is_overspent ? (is_money ? "Overspent" : "GPU-hours over")
			      : (is_money ? "Left" : "GPU-hours left"),
		 left, UNIT_HOURS);
	add_fact(facts, "Spent", lead_budget_cell(report, BUDGET_SPENT), UNIT_HOURS);
	add_fact(facts, "Budget", lead_budget_cell(report, BUDGET_ALLOWED), UNIT_HOURS);
	add_date_fact(facts, "First day", BUDGET_FROM);
	add_date_fact(facts, "Last day", BUDGET_TO);
	add_date_fact(facts,
		      lead_budget_cell(report, BUDGET_USED_PERCENT).real >= 100 ? "Ran out"
										: "Due to run out",
		      BUDGET_RUNS_OUT);
}

static void add_capacity_facts(struct facts *facts)
{
	const struct report_capacity *capacity = &facts->report->capacity;

	add_hours_fact(facts, "GPU-hours available", capacity->available_s);
	add_hours_fact(facts, "Of those, unknown", capacity->unknown_s);
	add_hours_fact(facts, "Of those, down", capacity->down_s);
	add_hours_fact(facts, "Planned down", capacity->planned_down_s);
	add_fact(facts,
		 capacity->gpus.kind == CELL_REAL ? "GPUs available on average" : "GPUs available",
		 capacity->gpus, UNIT_COUNT);
}

/* As the percentage, this is of the time outside the gaps. */
static void add_mean_use(struct facts *facts)
{
	const struct report *report = facts->report;
	int64_t known_s = 0, used_s = 0;

	VECTOR_EACH(step, &report->trend) {
		known_s += step->counted_s - step->gap_s;
		used_s += step->used_s - step->used_in_gaps_s;
	}
	if (known_s && report->period.window.until <= report->now)
		add_fact(facts,
			 lead_has_gaps(report) ? "GPUs in use on average, where known"
					       : "GPUs in use on average",
			 cell_real((double)used_s / (double)known_s), UNIT_COUNT);
}

static void add_use_facts(struct facts *facts)
{
	const struct report *report = facts->report;

	if (lead_of(report) != LEAD_HOURS)
		add_fact(facts, "GPU-hours used", cell_hours(report->gpu_seconds), UNIT_HOURS);
	if (lead_has_capacity(report))
		add_capacity_facts(facts);
	else
		add_mean_use(facts);
	if (lead_of(report) == LEAD_USE)
		add_fact(facts, "Cost", lead_cost(report), UNIT_MONEY);
	add_fact(facts, "Job runs", cell_integer(report->runs), UNIT_COUNT);
	if (!report->leaves_out_jobs && report->users)
		add_fact(facts, "Users", cell_integer(report->users), UNIT_COUNT);
}

static void add_facts(struct markup *markup, const struct report *report)
{
	const struct report_busy *busy = &report->busy;
	struct facts facts = { markup, .report = report };

	markup_open(markup, LOOK_FACTS);
	markup_add(markup, "<tr>");
	if (lead_of(report) == LEAD_BUDGET)
		add_budget_facts(&facts);
	else
		add_use_facts(&facts);
	add_fact(&facts, "Busy, where measured", cell_percent(busy->busy_s, busy->measured_s),
		 UNIT_PERCENT);
	add_hours_fact(&facts, "GPU-hours held but idle", busy->measured_s - busy->busy_s);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_FACTS);
	markup_add(markup, "\n");
}

void html_add_lead(struct markup *markup, const struct report *report)
{
	add_title(markup, report);
	add_headline(markup, report);
	bills_add_html(markup, report, true);
	add_gauges(markup, report);
	add_facts(markup, report);
}
