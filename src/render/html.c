/* HTML: one document, with no script and nothing to fetch. */
#include "gpuacct/render/html.h"

#include <time.h>

#include "gpuacct/base/version.h"
#include "gpuacct/render/summary.h"
#include "render/chart.h"
#include "render/outages.h"
#include "render/table.h"

enum {
	FACTS_IN_A_ROW = 3,
	LONGEST_UNBROKEN_NAME = 25,
	/* Figures come before bars: these many columns leave room for them. */
	PHONE_COLUMNS = 4,
	SHEET_COLUMNS = 7,
};

static bool has_more_columns(const struct report *report, size_t than)
{
	size_t shown = 0;

	VECTOR_EACH(column, &report->columns)
		shown += column->heading != NULL;
	return shown > than;
}

static void add_head(struct markup *markup, const struct report *report)
{
	struct buffer title = { 0 };

	summary_add_title(&title, report);
	markup_add(markup, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			   "<meta name=\"viewport\" content=\"width=device-width\">\n"
			   "<meta name=\"color-scheme\" content=\"light dark\">\n<title>");
	markup_add_text(markup, buffer_string(&title));
	markup_add(markup, "</title>\n");
	markup_add_style_sheet(markup);
	markup_add(markup, "</head>\n");
	buffer_release(&title);
}

static void add_title(struct markup *markup, const struct report *report)
{
	struct window window = report->period.window;
	struct date first = calendar_date(zone_day(report->zone, window.since));
	struct tm month = { .tm_year = first.year - 1900, .tm_mon = first.month - 1 };
	const char *label = report->period.label, *dots = strstr(label, "..");
	char name[32];

	markup_open(markup, LOOK_TITLE);
	markup_add_text(markup, report->wording.title ? report->wording.title : "GPU usage");
	markup_add(markup, ", ");
	if (report->banner.days > 0)
		summary_add_period(markup->out, report);
	else if (period_is_one(PERIOD_MONTH, window, report->zone) &&
		 strftime(name, sizeof(name), "%B %Y", &month))
		markup_add(markup, name);
	else if (dots)
		buffer_printf(markup->out, "%.*s to %s", (int)(dots - label), label, dots + 2);
	else
		markup_add(markup, label);
	markup_close(markup, LOOK_TITLE);
	if (*report->scope)
		markup_add_element(markup, LOOK_ASIDE, report->scope);
}

static void add_figure(struct markup *markup, const struct report *report)
{
	bool has_percent = report->used_percent.kind != CELL_UNKNOWN;

	markup_open(markup, LOOK_FIGURE);
	if (has_percent)
		summary_add_figure(markup->out, report);
	else
		markup_add_cell(markup, cell_hours(report->gpu_seconds), UNIT_HOURS);
	markup_close(markup, LOOK_FIGURE);
	markup_add_element(markup, LOOK_ASIDE,
			   has_percent ? "of the available GPU time was used"
				       : "GPU-hours were used");
	if (report->previous.is_asked) {
		markup_open(markup, LOOK_ASIDE);
		summary_add_change(markup->out, report);
		markup_close(markup, LOOK_ASIDE);
	}
	if (has_percent)
		chart_add_bar(markup, report->gpu_seconds, report->capacity.available_s, LOOK_IDLE);
}

static void add_fact(struct markup *markup, size_t *count, const char *label, struct cell value)
{
	if (*count > 0 && *count % FACTS_IN_A_ROW == 0)
		markup_add(markup, "</tr>\n<tr>");
	++*count;
	markup_open(markup, LOOK_FACT);
	markup_open(markup, LOOK_FACT_VALUE);
	markup_add_cell(markup, value, UNIT_COUNT);
	markup_close(markup, LOOK_FACT_VALUE);
	markup_add(markup, "<br>");
	markup_add_text(markup, label);
	markup_close(markup, LOOK_FACT);
}

static void add_facts(struct markup *markup, const struct report *report)
{
	const struct report_capacity *capacity = &report->capacity;
	size_t count = 0;

	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	if (capacity->source) {
		add_fact(markup, &count, "GPU-hours used", cell_hours(report->gpu_seconds));
		add_fact(markup, &count, "Available", cell_hours(capacity->available_s));
		if (capacity->down_s > 0)
			add_fact(markup, &count, "Of those, down", cell_hours(capacity->down_s));
		add_fact(markup, &count,
			 capacity->gpus.kind == CELL_REAL ? "GPUs on average" : "GPUs",
			 capacity->gpus);
	}
	add_fact(markup, &count, "Job runs", cell_integer(report->runs));
	for (size_t i = report->key_count; i < report->columns.count; i++)
		if (report->totals[i].kind == CELL_MONEY && report->columns.items[i].heading)
			add_fact(markup, &count, report->columns.items[i].heading,
				 report->totals[i]);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
	markup_add(markup, "\n");
}

static void add_warnings(struct markup *markup, const struct warnings *warnings)
{
	struct buffer message = { 0 };

	if (!warnings_met(warnings))
		return;
	markup_add_element(markup, LOOK_SECTION, "Why these figures may be off");
	markup_open(markup, LOOK_GRID);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		if (!warnings->of[code].count)
			continue;
		buffer_reset(&message);
		warnings_describe(warnings, code, &message);
		markup_add(markup, "<tr>");
		markup_open(markup, LOOK_WARNING);
		buffer_printf(markup->out, "<b>%s:</b> ", warning_code_at(code));
		markup_add_text(markup, buffer_string(&message));
		markup_close(markup, LOOK_WARNING);
		markup_add(markup, "</tr>\n");
	}
	markup_close(markup, LOOK_GRID);
	buffer_release(&message);
}

/* Bars stand between the keys and the measures. */
static bool bar_precedes(const struct report *report, size_t column)
{
	return column == report->key_count && !has_more_columns(report, SHEET_COLUMNS);
}

static void add_headings(struct markup *markup, const struct report *report)
{
	markup_add(markup, "<thead><tr>");
	for (size_t i = 0; i < report->columns.count; i++) {
		if (bar_precedes(report, i))
			markup_add_element(markup, LOOK_HEADING, "");
		if (!report->columns.items[i].heading)
			continue;
		markup_open_with(markup, LOOK_HEADING, "align=\"%s\"%s",
				 table_column_is_text(report, i) ? "left" : "right",
				 strchr(report->columns.items[i].heading, ' ') ? "" : " nowrap");
		table_add_heading(markup->out, &report->columns.items[i]);
		markup_close(markup, LOOK_HEADING);
	}
	markup_add(markup, "</tr></thead>\n");
}

/* A date or a short name must not break at its hyphens, and a long one must break somewhere. */
static enum look look_of(const struct report *report, size_t column, struct cell cell)
{
	if (cell.kind == CELL_TEXT && strlen(cell.text) > LONGEST_UNBROKEN_NAME)
		return LOOK_LONG_NAME;
	return table_column_is_text(report, column) ? LOOK_NAME : LOOK_NUMBER;
}

static void add_row(struct markup *markup, const struct report *report, size_t row, int64_t most)
{
	const struct cell *cells = report_row(report, row);
	enum look bar = has_more_columns(report, PHONE_COLUMNS) ? LOOK_SPARE_BAR : LOOK_BAR;

	markup_add(markup, "<tr>");
	for (size_t i = 0; i < report->columns.count; i++) {
		enum look look = look_of(report, i, cells[i]);

		if (bar_precedes(report, i)) {
			markup_open(markup, bar);
			chart_add_bar(markup, table_row_seconds(report, row), most, LOOK_BLANK);
			markup_close(markup, bar);
		}
		if (!report->columns.items[i].heading)
			continue;
		markup_open(markup, look);
		markup_add_cell(markup, cells[i], report->columns.items[i].unit);
		markup_close(markup, look);
	}
	markup_add(markup, "</tr>\n");
}

/* Not in a <tfoot>, which would be printed under every page as if it were that page's sum. */
static void add_totals(struct markup *markup, const struct report *report)
{
	markup_add(markup, "<tr>");
	for (size_t i = 0; i < report->columns.count; i++) {
		if (bar_precedes(report, i))
			markup_add_element(markup, LOOK_TOTAL, "");
		if (!report->columns.items[i].heading)
			continue;
		if (i < report->key_count) {
			markup_add_element(markup, LOOK_TOTAL, i == 0 ? "Total" : "");
			continue;
		}
		markup_open_with(markup, LOOK_TOTAL, "align=\"right\"");
		markup_add_cell(markup, report->totals[i], report->columns.items[i].unit);
		markup_close(markup, LOOK_TOTAL);
	}
	markup_add(markup, "</tr>\n");
}

static void add_table(struct markup *markup, const struct report *report, size_t all_rows)
{
	int64_t most = table_most_seconds(report);

	if (all_rows == 0)
		return;
	markup_add_element(markup, LOOK_SECTION, "Where the time went");
	if (report->row_count < all_rows) {
		markup_open(markup, LOOK_ASIDE);
		summary_add_omission(markup->out, report->row_count, all_rows);
		markup_close(markup, LOOK_ASIDE);
	}
	markup_open(markup, LOOK_SCROLLER);
	markup_open(markup, LOOK_TABLE);
	add_headings(markup, report);
	for (size_t row = 0; row < report->row_count; row++)
		add_row(markup, report, row, most);
	add_totals(markup, report);
	markup_close(markup, LOOK_TABLE);
	markup_close(markup, LOOK_SCROLLER);
}

static void add_instant(struct markup *markup, const struct zone *zone, int64_t instant)
{
	struct time_text time = zone_format(zone, instant);

	buffer_printf(markup->out, "%.10s %.*s", time.text, instant % MINUTE_S ? 8 : 5,
		      time.text + sizeof("YYYY-MM-DD"));
}

static void add_footnote(struct markup *markup, const struct report *report)
{
	markup_open(markup, LOOK_NOTE);
	if (report->busy.is_shown) {
		summary_add_busy(markup->out, report);
		markup_add(markup, "<br>");
	}
	markup_add(markup, "A GPU-hour is one GPU held by a job for one hour. Counted from ");
	add_instant(markup, report->zone, report->period.window.since);
	markup_add(markup, " to ");
	add_instant(markup, report->zone, report->period.window.until);
	markup_add(markup, " (");
	markup_add_text(markup, report->zone->name);
	markup_add(markup, ") by gpuacct " GPUACCT_VERSION ".");
	if (report->banner.days > 0) {
		markup_add(markup, "<br>");
		markup_add_text(markup, report->banner.host);
		markup_add(markup, ": ");
		markup_add_text(markup, report->banner.command);
	}
	markup_close(markup, LOOK_NOTE);
}

static void add_document(struct markup *markup, const struct report *report, size_t all_rows)
{
	enum look sheet = has_more_columns(report, SHEET_COLUMNS) ? LOOK_WIDE_SHEET : LOOK_SHEET;

	add_head(markup, report);
	markup_open(markup, LOOK_BODY);
	markup_open(markup, sheet);
	markup_add(markup, "<tr>");
	markup_open(markup, LOOK_MARGIN);
	markup_add(markup, "\n");

	add_title(markup, report);
	add_figure(markup, report);
	add_facts(markup, report);
	if (report->wording.note)
		markup_add_element(markup, LOOK_NOTE, report->wording.note);
	add_warnings(markup, &report->warnings);
	chart_add_trend(markup, report);
	add_table(markup, report, all_rows);
	outages_add_html(markup, report);
	add_footnote(markup, report);

	markup_close(markup, LOOK_MARGIN);
	markup_add(markup, "</tr>");
	markup_close(markup, sheet);
	markup_close(markup, LOOK_BODY);
	markup_add(markup, "\n</html>\n");
}

void render_html(const struct report *report, const struct render_options *options,
		 struct buffer *out)
{
	(void)options;
	add_document(&(struct markup){ .out = out }, report, report->row_count);
}

void html_add_mail(const struct report *excerpt, size_t all_rows, struct buffer *out)
{
	add_document(&(struct markup){ .out = out, .is_mail = true }, excerpt, all_rows);
}
