#include "render/html_table.h"

#include "gpuacct/base/text.h"
#include "gpuacct/render/format.h"
#include "gpuacct/render/summary.h"
#include "render/bills.h"
#include "render/cell.h"
#include "render/chart.h"
#include "render/columns.h"
#include "render/lead.h"

enum {
	LONGEST_UNBROKEN_NAME = 20,
	CHARACTER_PX = 8,
	HEADING_CHARACTER_PX = 7,
	PADDING_PX = 12,
	SMALL_DIGIT_PX = 7,
	SMALL_LETTER_PX = 6,
	SMALL_PADDING_PX = 6,
	INDENT_PX = 12,
	SHORTEST_BAR_PX = 100,
	/*
	 * What the margins take of a screen, and what they leave of a phone and of the two sheets.
	 */
	MARGINS_PX = 32,
	PHONE_PX = 375 - MARGINS_PX,
	SHEET_PX = 720 - MARGINS_PX,
	WIDE_SHEET_PX = 1160 - MARGINS_PX,
	ANY_SCREEN_PX = 99999,
	/* Rows past these may be wider than the guess, and then scroll. */
	ROWS_MEASURED = 2000,
};

enum line {
	LINE_ROW,
	LINE_SUBTOTAL,
	LINE_TOTAL,
};

/* With two decimals, as the hours beside it, unless the product with the rate needs more. */
static void add_quantity(struct buffer *out, struct cell cell)
{
	cell_add_grouped(out, cell, UNIT_HOURS);
	while (out->data[out->len - 1] == '0' && out->data[out->len - 3] != '.')
		buffer_set_length(out, out->len - 1);
}

static void add_cell_text(struct buffer *out, const struct report *report, size_t column,
			  struct cell cell)
{
	const struct column *kind = &report->columns.items[column];

	if (column_add_date(out, report, kind, cell))
		return;
	if (kind->has_words && cell.kind == CELL_TEXT)
		cell.text += strlen(cell.text) + 1;
	if (cell_is_boundless(cell))
		buffer_add_string(out, "overspent");
	else if (kind->is_quantity && cell.kind == CELL_NUMERAL)
		add_quantity(out, cell);
	else if (cell.kind == CELL_MONEY || cell.kind == CELL_NUMERAL)
		cell_add_money(out, cell, report->wording.currency);
	else
		cell_add_grouped(out, cell, kind->unit);
}

/* If rows share their capacity, what one leaves of it was not unused. */
static bool rows_own_capacity(const struct report *report)
{
	for (size_t i = 0; i < report->key_count; i++)
		if (!report->columns.items[i].splits_capacity)
			return false;
	return lead_has_capacity(report) && report->used_percent.kind != CELL_UNKNOWN;
}

/* The measure that the rows were sorted by, else the figure of the weightiest topic. */
static size_t find_figure(const struct report *report, const bool *is_left_out)
{
	const struct column *columns = report->columns.items;
	size_t figure = report->key_count + COLUMN_GPU_HOURS;

	for (size_t i = report->key_count; i < report->columns.count; i++) {
		if (is_left_out[i])
			continue;
		if (&columns[i] == report->sorted_by)
			return i;
		if (columns[i].is_figure && columns[i].topic > columns[figure].topic &&
		    (columns[i].topic != TOPIC_CAPACITY || rows_own_capacity(report)))
			figure = i;
	}
	return figure;
}

static void choose_lanes(struct html_table *table)
{
	const struct report *report = table->report;
	OWNED bool *is_left_out = columns_saying_nothing(report);
	const bool leads_with_budget = lead_of(report) == LEAD_BUDGET;

	for (size_t i = 0; i < report->columns.count; i++)
		is_left_out[i] |=
			!report->columns.items[i].heading || (i == 0 && table->groups.all.count) ||
			(leads_with_budget && report->columns.items[i].topic == TOPIC_BUDGET);
	/* The outage takes it in. */
	if (report->unused.known & BIT(CAUSE_OUTAGE))
		is_left_out[column_at(report, TOPIC_CAPACITY, CAPACITY_DOWN_SECONDS)] = true;
	/* Under groups, the second key's lane holds the first's names too. */
	is_left_out[1] &= table->groups.all.count == 0;
	table->figure = find_figure(report, is_left_out);
	for (size_t i = 0; i < report->columns.count; i++) {
		bool is_first = table->lanes.count == 0,
		     is_text = is_first || column_is_text(report, i);
		bool is_name = is_first || (is_text && column_names_row(report, i));

		if (is_left_out[i])
			continue;
		*VECTOR_PUSH(&table->lanes) =
			(struct html_lane){ i, .is_text = is_text,
					    .role = is_name		 ? ROLE_NAME
						    : i == table->figure ? ROLE_FIGURE
									 : ROLE_DETAIL };
		table->lanes.items[table->lanes.count - 1].may_break =
			!is_text && (!table->groups.all.count ||
				     report->columns.items[i].topic == TOPIC_BUDGET);
		table->key_lanes += i < report->key_count;
	}
}

static size_t width_in_small_type(const struct html_lane *lane, struct span text)
{
	size_t width = lane->may_break ? 0 : text_width(text);
	struct span word;

	while (span_split(&text, ' ', &word))
		width = GREATER(width, text_width(word));
	return LESSER(width, LONGEST_UNBROKEN_NAME) *
		       (lane->is_text ? SMALL_LETTER_PX : SMALL_DIGIT_PX) +
	       SMALL_PADDING_PX;
}

static void widen(struct html_lane *lane, struct buffer *text, size_t character_px, size_t extra_px)
{
	size_t characters = LESSER(text_width(buffer_span(text)), LONGEST_UNBROKEN_NAME + 5);

	lane->width_px = GREATER(lane->width_px, characters * character_px + PADDING_PX + extra_px);
	lane->least_px =
		GREATER(lane->least_px, width_in_small_type(lane, buffer_span(text)) + extra_px);
	buffer_reset(text);
}

/* A heading may break between its words. */
static void measure_heading(struct html_lane *lane, const struct column *column,
			    struct buffer *text)
{
	SCOPED(buffer) heading = { 0 };

	column_add_heading(&heading, column);
	for (struct span rest = buffer_span(&heading), word; span_split(&rest, ' ', &word);) {
		buffer_add(text, word);
		widen(lane, text, HEADING_CHARACTER_PX, 0);
	}
}

static void measure(struct html_table *table)
{
	const struct report *report = table->report;
	SCOPED(buffer) text = { 0 };

	for (size_t row = 0; row < LESSER(report->row_count, ROWS_MEASURED); row++) {
		const struct cell *cells = report_row(report, row);

		VECTOR_EACH(lane, &table->lanes) {
			add_cell_text(&text, report, lane->column, cells[lane->column]);
			widen(lane, &text, CHARACTER_PX,
			      lane == table->lanes.items ? INDENT_PX : 0);
		}
		add_cell_text(&text, report, 0, cells[0]);
		widen(table->lanes.items, &text, CHARACTER_PX, 0);
	}
	if (table->groups.all.count)
		buffer_printf(&text, "%s / ", report->columns.items[0].heading);
	buffer_add_string(&text, report->columns.items[table->lanes.items->column].heading);
	widen(table->lanes.items, &text, HEADING_CHARACTER_PX, 0);
	VECTOR_EACH(lane, &table->lanes) {
		measure_heading(lane, &report->columns.items[lane->column], &text);
		add_cell_text(&text, report, lane->column, report->totals[lane->column]);
		widen(lane, &text, CHARACTER_PX, 0);
		table->width_px += lane->width_px;
		table->least_px += lane->least_px;
	}
}

/* A mail can only hide its details, so it keeps the chief ones if a phone has room. */
static void keep_what_fits(struct html_table *table)
{
	size_t taken_px = 0;

	VECTOR_EACH(lane, &table->lanes)
		taken_px += lane->role == ROLE_DETAIL ? 0 : lane->width_px;
	VECTOR_EACH(lane, &table->lanes) {
		if (lane->role != ROLE_DETAIL || taken_px + lane->width_px > PHONE_PX ||
		    !table->report->columns.items[lane->column].is_chief)
			continue;
		lane->role = ROLE_FIGURE;
		taken_px += lane->width_px;
	}
}

/* Each bar is then its row's available time, divided as in the chart. */
static bool bars_show_causes(const struct html_table *table)
{
	return table->report->columns.items[table->figure].topic == TOPIC_UNUSED &&
	       table->report->unused.known && rows_own_capacity(table->report);
}

static bool bars_are_gauges(const struct html_table *table)
{
	const struct column *figure = &table->report->columns.items[table->figure];

	return figure->is_figure &&
	       (figure->topic == TOPIC_BUDGET ||
		(figure->topic == TOPIC_CAPACITY && rows_own_capacity(table->report)));
}

/* A bar shows a percentage that is the figure, else the cost, else the time held. */
static size_t bar_column(const struct html_table *table)
{
	return bars_are_gauges(table) ||
			       table->report->columns.items[table->figure].unit == UNIT_MONEY
		       ? table->figure
		       : table->report->key_count + COLUMN_GPU_HOURS;
}

static double bar_value(const struct html_table *table, const struct cell *cells)
{
	struct cell cell = cells[bar_column(table)];

	return cell.kind == CELL_REAL	 ? cell.real
	       : cell.kind == CELL_MONEY ? (double)GREATER(cell.integer, 0)
					 : 0;
}

/* The grid says all that these do. */
static bool is_drawn_whole(const struct report *report)
{
	for (size_t i = report->key_count + STANDARD_COLUMN_COUNT; i < report->columns.count; i++)
		if (report->columns.items[i].topic != TOPIC_CAPACITY)
			return false;
	return chart_is_of_week(report);
}

void html_table_lay_out(struct html_table *table, const struct report *report, bool is_mail)
{
	*table = (struct html_table){ .report = report };
	if (report->row_count == 0 || is_drawn_whole(report) ||
	    (bills_is_statement(report) && report->bills.list.items->is_undivided))
		return;
	groups_make(&table->groups, report);
	choose_lanes(table);
	measure(table);
	if (is_mail)
		keep_what_fits(table);
	for (size_t row = 0; row < report->row_count; row++)
		table->longest_bar =
			GREATER(table->longest_bar, bar_value(table, report_row(report, row)));
}

void html_table_release(struct html_table *table)
{
	groups_release(&table->groups);
	free(table->lanes.items);
}

bool html_table_is_wide(const struct html_table *table)
{
	return table->width_px > SHEET_PX;
}

/* What the figures leave of the sheet, up to a third. 0 for no bars. */
static size_t bar_percent(const struct html_table *table)
{
	size_t sheet_px = html_table_is_wide(table) ? WIDE_SHEET_PX : SHEET_PX;

	if (table->width_px + SHORTEST_BAR_PX > sheet_px ||
	    (table->report->row_count == 1 && !bars_are_gauges(table) && !bars_show_causes(table)))
		return 0;
	return LESSER((sheet_px - table->width_px) * 100 / sheet_px, 33);
}

/* Each row becomes a line of its names and its figure, and smaller lines of labelled details. */
static void add_stacking_rules(struct markup *markup, const struct html_table *table)
{
	static const char rules[] =
		".rows,.rows>*{display:block}"
		".rows>*>tr{display:flex;flex-wrap:wrap;align-items:baseline;gap:0 10px;"
		"padding:6px;border-bottom:1px solid #8b95a140}"
		".rows>*>tr:after{content:\"\";order:2;width:100%}"
		".rows>*>tr>*{padding:0!important;border:0;min-width:0;max-width:65%;white-space:"
		"normal;"
		"overflow-wrap:anywhere}"
		".rows>*>.member{padding-left:18px}.rows .main{order:1;margin-left:auto}"
		".rows "
		".detail{order:3;max-width:100%;font-size:12px;font-weight:normal!important;"
		"opacity:.75}"
		".rows th.detail,.rows td:empty{display:none}\n";
	size_t place = 1;

	markup_add(markup, rules);
	VECTOR_EACH(lane, &table->lanes) {
		place += lane == table->lanes.items + table->key_lanes && bar_percent(table);
		if (lane->role == ROLE_DETAIL) {
			buffer_printf(markup->out, ".detail:nth-child(%zu):before{content:\"",
				      place);
			column_add_heading(markup->out,
					   &table->report->columns.items[lane->column]);
			markup_add(markup, " \"}\n");
		}
		place++;
	}
}

/* The widest screen that has no room for a table. None has for one that is wider than the sheet. */
static size_t screen_too_narrow_for(size_t table_px)
{
	return table_px > WIDE_SHEET_PX ? ANY_SCREEN_PX : table_px + MARGINS_PX;
}

void html_table_add_rules(struct markup *markup, const struct html_table *table)
{
	const size_t needed_px = screen_too_narrow_for(table->width_px);
	const size_t least_px = screen_too_narrow_for(table->least_px);
	const size_t phone_px = LESSER(needed_px, markup->is_mail ? 540U : GREATER(least_px, 719U));

	if (table->lanes.count == 0)
		return;
	buffer_printf(
		markup->out,
		"@media screen and (max-width:%zupx){.bar,.over-bars{display:none!important}}\n",
		needed_px + SHORTEST_BAR_PX);
	/* First comes smaller type. Where that is not enough a page stacks, and a mail scrolls. */
	buffer_printf(markup->out,
		      "@media screen and (min-width:%zupx) and (max-width:%zupx){"
		      ".rows{font-size:12px!important}.rows>*>*>*{padding:6px 3px}"
		      ".rows tr:not(.member)>.number{white-space:normal}}\n",
		      phone_px + 1, needed_px);
	buffer_printf(markup->out, "@media screen and (max-width:%zupx){\n", phone_px);
	if (markup->is_mail)
		markup_add(markup, ".detail{display:none!important}");
	else
		add_stacking_rules(markup, table);
	markup_add(markup, "}\n");
}

static const char *class_of(const struct html_lane *lane)
{
	return lane->role == ROLE_NAME ? "" : lane->role == ROLE_FIGURE ? "main" : "detail";
}

static void add_headings(struct markup *markup, const struct html_table *table)
{
	const struct column *columns = table->report->columns.items;

	markup_add(markup, "<thead><tr>");
	VECTOR_EACH(lane, &table->lanes) {
		if (lane == table->lanes.items + table->key_lanes && bar_percent(table)) {
			markup_begin(markup, LOOK_HEADING, "over-bars", "font-weight:normal");
			buffer_printf(markup->out, " align=\"left\" width=\"%zu%%\">%s%s",
				      bar_percent(table),
				      bars_show_causes(table) ? "Of the available time"
							      : columns[bar_column(table)].heading,
				      bars_are_gauges(table) ? ", out of 100%" : "");
			markup_close(markup, LOOK_HEADING);
		}
		markup_begin(markup, LOOK_HEADING, class_of(lane), "");
		buffer_printf(markup->out, " align=%s>",
			      lane->is_text ? "\"left\" nowrap" : "\"right\"");
		if (lane == table->lanes.items && table->groups.all.count)
			buffer_printf(markup->out, "%s / ", columns[0].heading);
		column_add_heading(markup->out, &columns[lane->column]);
		markup_close(markup, LOOK_HEADING);
	}
	markup_add(markup, "</tr></thead>\n");
}

static void add_bar(struct markup *markup, const struct html_table *table, const struct cell *cells)
{
	const struct report *report = table->report;
	const struct cell cell = cells[bar_column(table)];
	struct layers layers = { .of[PAINT_USED] = bar_value(table, cells) };

	if (bars_show_causes(table)) {
		chart_add_row_bar(markup, report, cells);
		return;
	}
	if (cell_is_boundless(cell)) {
		chart_add_bar(markup, &(struct layers){ .of[PAINT_EXCESS] = 1 }, 1, NULL);
		return;
	}
	if (bars_are_gauges(table) && cell.kind == CELL_REAL) {
		chart_add_gauge(markup, PAINT_USED, cell.real, cell.real);
		return;
	}
	if (report->busy.measured_s && cell.kind == CELL_REAL) {
		int64_t busy_s = column_cell(report, cells, TOPIC_BUSY, BUSY_SECONDS).integer;
		int64_t idle_s = column_cell(report, cells, TOPIC_BUSY, BUSY_IDLE_SECONDS).integer;

		layers.of[PAINT_USED] = cell_hours(busy_s).real;
		layers.of[PAINT_IDLE] = cell_hours(idle_s).real;
		layers.of[PAINT_UNMEASURED] =
			cell_hours(row_seconds(report, cells) - busy_s - idle_s).real;
	}
	chart_add_bar(markup, &layers, table->longest_bar, NULL);
}

/* Leaves the cell's text in markup->text. */
static void word_cell(struct markup *markup, const struct html_table *table,
		      const struct html_lane *lane, const struct cell *cells, enum line line)
{
	bool is_first = lane == table->lanes.items;
	size_t column = is_first && line == LINE_SUBTOTAL ? 0 : lane->column;
	struct cell cell = cells[column];
	/* Many a row has no budget, or no dates. */
	const bool goes_unsaid = lane->role == ROLE_DETAIL &&
				 table->report->columns.items[column].topic == TOPIC_BUDGET;

	if (is_first && line == LINE_TOTAL)
		buffer_add_string(&markup->text, "Total");
	else if (cell.kind == CELL_TEXT && markup->is_mail && strlen(cell.text) > MAIL_LONGEST_NAME)
		text_add_start(&markup->text, span_of(cell.text), MAIL_LONGEST_NAME);
	else if (cell.kind != CELL_UNKNOWN || cell_is_boundless(cell) ||
		 (line == LINE_ROW && !goes_unsaid))
		add_cell_text(&markup->text, table->report, column, cell);
}

/* A date or a short name must not break at its hyphens, and a long one must break somewhere. */
static enum look look_of(const struct html_lane *lane, const struct buffer *text)
{
	if (!lane->is_text)
		return LOOK_NUMBER;
	return text->len > LONGEST_UNBROKEN_NAME ? LOOK_LONG_NAME : LOOK_NAME;
}

static void add_line(struct markup *markup, const struct html_table *table,
		     const struct cell *cells, enum line line)
{
	const struct column *columns = table->report->columns.items;
	/* A balance that a group's rows share stands once, on the group's line. */
	const bool has_budget =
		line == (table->groups.all.count && table->report->budget_key == 0 ? LINE_SUBTOTAL
										   : LINE_ROW);
	const bool has_bar =
		columns[bar_column(table)].topic == TOPIC_BUDGET ? has_budget : line == LINE_ROW;
	const bool is_member = line == LINE_ROW && table->groups.all.count;
	const char *weight = line == LINE_ROW ? "" : "font-weight:bold";

	if (line != LINE_SUBTOTAL)
		markup_add(markup,
			   is_member && !markup->is_mail ? "<tr class=\"member\">" : "<tr>");
	else
		markup_open(markup, LOOK_SUBTOTAL);
	VECTOR_EACH(lane, &table->lanes) {
		enum look look;

		if (lane == table->lanes.items + table->key_lanes && bar_percent(table)) {
			markup_open(markup, LOOK_BAR);
			if (has_bar)
				add_bar(markup, table, cells);
			markup_close(markup, LOOK_BAR);
		}
		if (has_budget || columns[lane->column].topic != TOPIC_BUDGET)
			word_cell(markup, table, lane, cells, line);
		look = look_of(lane, &markup->text);
		markup_begin(markup, look, class_of(lane),
			     is_member && lane == table->lanes.items ? "padding-left:18px"
								     : weight);
		markup_add(markup, ">");
		markup_add_words(markup);
		markup_close(markup, look);
	}
	markup_add(markup, "</tr>\n");
}

static void add_rows(struct markup *markup, const struct html_table *table, size_t count)
{
	for (size_t row = 0; row < count && table->groups.all.count == 0; row++)
		add_line(markup, table, report_row(table->report, row), LINE_ROW);
	VECTOR_EACH(group, &table->groups.all) {
		if (count > 0)
			add_line(markup, table, group->sums, LINE_SUBTOTAL);
		for (size_t i = 0; i < group->rows.count && count > 0; i++, count--)
			add_line(markup, table, report_row(table->report, group->rows.items[i]),
				 LINE_ROW);
	}
}

void html_table_add(struct markup *markup, const struct html_table *table, size_t most_rows)
{
	const struct report *report = table->report;
	const enum column_topic topic = report->columns.items[table->figure].topic;

	if (table->lanes.count == 0)
		return;
	if (lead_of(report) == LEAD_BUDGET || bills_is_statement(report)) {
		buffer_add_string(&markup->text,
				  bills_is_statement(report) ? "GPU use in " : "Use in ");
		lead_add_period(&markup->text, report);
	} else {
		buffer_add_string(&markup->text, topic == TOPIC_BUDGET ? "Budgets"
						 : topic == TOPIC_COST ? "Charges"
								       : "Where the time went");
	}
	markup_add_worded(markup, LOOK_SECTION);
	if (most_rows < report->row_count) {
		summary_add_omission(&markup->text, most_rows, report->row_count);
		markup_add_worded(markup, LOOK_ASIDE);
	}
	markup_open(markup, LOOK_SCROLLER);
	markup_open(markup, LOOK_TABLE);
	add_headings(markup, table);
	add_rows(markup, table, LESSER(most_rows, report->row_count));
	/*
	 * Not in a <tfoot>, which would be printed under every page as if it were that page's sum.
	 */
	if (report->row_count > 1)
		add_line(markup, table, report->totals, LINE_TOTAL);
	markup_close(markup, LOOK_TABLE);
	markup_close(markup, LOOK_SCROLLER);
}
