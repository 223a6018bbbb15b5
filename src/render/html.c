/* HTML: one document, with no script and nothing to fetch. */
#include "gpuacct/render/html.h"

#include "gpuacct/base/text.h"
#include "gpuacct/base/version.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/render/format.h"
#include "gpuacct/render/summary.h"
#include "render/bills.h"
#include "render/causes.h"
#include "render/chart.h"
#include "render/dates.h"
#include "render/html_lead.h"
#include "render/html_table.h"
#include "render/lead.h"
#include "render/outages.h"
#include "render/reservations.h"

static void add_head(struct markup *markup, const struct html_table *table)
{
	markup_add(markup, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			   "<meta name=\"viewport\" content=\"width=device-width\">\n"
			   "<meta name=\"color-scheme\" content=\"light dark\">\n<title>");
	summary_add_answer(&markup->text, table->report);
	markup_add_words(markup);
	markup_add(markup, "</title>\n<style>\n");
	markup_add_rules(markup);
	html_table_add_rules(markup, table);
	markup_add(markup, "</style>\n</head>\n");
}

static void add_note(struct markup *markup, const char *note)
{
	struct span rest = span_of(note), line;

	markup_add(markup, "<br>");
	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	markup_open(markup, LOOK_NOTE);
	while (take_line(&rest, &line)) {
		buffer_add(&markup->text, line);
		markup_add_words(markup);
		markup_add(markup, rest.len ? "<br>" : "");
	}
	markup_close(markup, LOOK_NOTE);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
}

static void add_warnings(struct markup *markup, const struct warnings *warnings)
{
	if (!warnings_met(warnings))
		return;
	markup_add_element(markup, LOOK_SECTION, "Why these figures may be off");
	markup_open(markup, LOOK_GRID);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		if (!warnings->of[code].count)
			continue;
		markup_add(markup, "<tr>");
		markup_open(markup, LOOK_WARNING);
		buffer_printf(markup->out, "<b>%s:</b> ", warning_code_at(code));
		warnings_describe(warnings, code, &markup->text);
		markup_add_words(markup);
		markup_close(markup, LOOK_WARNING);
		markup_add(markup, "</tr>\n");
	}
	markup_close(markup, LOOK_GRID);
}

static void add_footnote(struct markup *markup, const struct report *report)
{
	struct buffer *text = &markup->text;

	markup_open(markup, LOOK_FOOTNOTE);
	buffer_add_string(text, "A GPU-hour is one GPU held by a job for one hour. ");
	if (report->busy.is_shown) {
		summary_add_busy(text, report);
		buffer_add_byte(text, ' ');
	}
	buffer_add_string(text, "Counted from ");
	date_add(text, report->zone, report->period.window.since, DATE_WHOLE | DATE_CLOCK);
	buffer_add_string(text, " to ");
	date_add(text, report->zone, report->period.window.until, DATE_WHOLE | DATE_CLOCK);
	buffer_printf(text, " (%s) by gpuacct " GPUACCT_VERSION ".", report->zone->name);
	markup_add_words(markup);
	if (report->banner.days > 0) {
		markup_add(markup, "<br>");
		buffer_printf(text, "%s: ", report->banner.host);
		text_add_start(text, span_of(report->banner.command),
			       markup->is_mail ? MAIL_LONGEST_PHRASE : SIZE_MAX);
		markup_add_words(markup);
	}
	markup_close(markup, LOOK_FOOTNOTE);
}

static void add_document(struct markup *markup, const struct html_table *table, size_t most_rows)
{
	const struct report *report = table->report;
	enum look sheet = html_table_is_wide(table) ? LOOK_WIDE_SHEET : LOOK_SHEET;

	add_head(markup, table);
	markup_open(markup, LOOK_BODY);
	markup_open(markup, sheet);
	markup_add(markup, "<tr>");
	markup_open(markup, LOOK_MARGIN);
	markup_add(markup, "\n");

	html_add_lead(markup, report);
	causes_add_largest(markup, report);
	if (report->wording.note)
		add_note(markup, report->wording.note);
	add_warnings(markup, &report->warnings);
	if (chart_is_of_week(report))
		chart_add_week(markup, report);
	else if (lead_of(report) == LEAD_BUDGET)
		chart_add_budget(markup, report);
	else
		chart_add_use(markup, report);
	causes_add_meanings(markup, report);
	html_table_add(markup, table, most_rows);
	bills_add_html(markup, report, false);
	reservations_add_html(markup, report);
	outages_add_html(markup, report);
	add_footnote(markup, report);

	markup_close(markup, LOOK_MARGIN);
	markup_add(markup, "</tr>");
	markup_close(markup, sheet);
	markup_close(markup, LOOK_BODY);
	markup_add(markup, "\n</html>\n");
	buffer_release(&markup->text);
}

void render_html(const struct report *report, const struct render_options *options,
		 struct buffer *out)
{
	SCOPED(html_table) table = { 0 };

	(void)options;
	html_table_lay_out(&table, report, false);
	add_document(&(struct markup){ .out = out }, &table, report->row_count);
}

/* How many rows fit depends on their names and columns, so try fewer until they do. */
void html_add_mail(const struct report *report, bool (*fits)(struct span html), struct buffer *out)
{
	SCOPED(html_table) table = { 0 };
	size_t rows = LESSER(report->row_count, MAIL_MOST_ROWS);

	html_table_lay_out(&table, report, true);
	for (;; rows = rows > 10 ? (rows - 1) / 10 * 10 : rows - 1) {
		buffer_reset(out);
		add_document(&(struct markup){ .out = out, .is_mail = true }, &table, rows);
		if (rows <= 1 || fits(buffer_span(out)))
			break;
	}
}
