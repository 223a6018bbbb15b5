/* Text. Admins' scripts read these labels, widths and decimals, so they never change. */
#include <inttypes.h>

#include "gpuacct/base/text.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/render/summary.h"
#include "render/bills.h"
#include "render/causes.h"
#include "render/cell.h"
#include "render/columns.h"
#include "render/dates.h"
#include "render/lead.h"
#include "render/outages.h"
#include "render/reservations.h"
#include "render/table.h"

enum {
	USER_WIDTH = 20,
	FIGURES_WIDTH =
		sizeof("  : 1234567.89 (100.00%) GPU-hours") - 1, /* the rest of a user's line */
};

static void add_line(struct buffer *out, const char *label, struct cell cell, enum column_unit unit)
{
	buffer_add_string(out, label);
	cell_add_readable(out, cell, unit);
	buffer_add_byte(out, '\n');
}

/* By the wall clock, so that a day with a clock change is still one day. */
static struct cell days_in_period(const struct report *report)
{
	struct window window = report->period.window;
	const struct zone *zone = report->zone;
	int64_t wall_s = zone_wall(zone, window.until) - zone_wall(zone, window.since);

	/* Where the clocks skip midnight, a day begins at one o'clock. */
	if (date_is_whole(PERIOD_DAY, window, zone))
		return cell_integer(zone_day(zone, window.until) - zone_day(zone, window.since));
	/* Within the hour that they repeat, the clocks may seem to have gone backwards. */
	if (wall_s <= 0)
		wall_s = window_length(window);
	return wall_s % DAY_S ? cell_real((double)wall_s / DAY_S) : cell_integer(wall_s / DAY_S);
}

static void add_heading(const struct report *report, const struct render_options *options,
			struct buffer *out)
{
	bool is_month = period_is_one(PERIOD_MONTH, report->period.window, report->zone);

	buffer_printf(out, "GPU Usage Report for %s\n", report->period.label);
	if (report->is_table && *report->scope && !options->is_mail)
		add_line(out, "  Scope: ", cell_text(report->scope), UNIT_KEY);
	add_line(out, "  Total GPUs in node: ", report->capacity.gpus, UNIT_COUNT);
	add_line(out, is_month ? "  Days in month: " : "  Days in period: ", days_in_period(report),
		 UNIT_COUNT);
	buffer_printf(out, "  Total available GPU-hours in %s", report->period.label);
	add_line(out, ": ",
		 report->capacity.source ? cell_hours(report->capacity.available_s)
					 : (struct cell){ 0 },
		 UNIT_HOURS);
	buffer_add_string(out, report->is_table ? "\n" : "\nPer-User GPU-Hour Usage:\n");
}

/* Without this, all that was available and not used would seem to have been idle. */
static void add_unknown(const struct report *report, const char *label, struct buffer *out)
{
	if (report->capacity.unknown_s > 0)
		add_line(out, label, cell_hours(report->capacity.unknown_s), UNIT_HOURS);
}

/* Under a bill or a balance it would pass for the reader's own. */
static bool tells_down_time(const struct report *report, const struct render_options *options)
{
	bool has_bottom_line = false, has_capacity = false;

	VECTOR_EACH(column, &report->columns) {
		has_bottom_line |= column_is_bottom_line(column);
		has_capacity |= column->topic == TOPIC_CAPACITY;
	}
	return !options->is_terminal || !has_bottom_line || has_capacity;
}

static void add_footing(const struct report *report, const struct render_options *options,
			struct buffer *out)
{
	add_line(out, "\nOverall GPU-Hours Used: ", cell_hours(report->gpu_seconds), UNIT_HOURS);
	add_line(out, "Percentage of total:    ", report->used_percent, UNIT_PERCENT);
	if (report->capacity.down_s > 0 && tells_down_time(report, options))
		add_line(out, "GPU-Hours Down:         ", cell_hours(report->capacity.down_s),
			 UNIT_HOURS);
	add_unknown(report, "GPU-Hours Unknown:      ", out);
}

/* The old script pads by characters, not by bytes or by columns. */
static void add_padded_name(struct buffer *out, struct cell name,
			    const struct render_options *options)
{
	size_t at = out->len, characters = 0, room = table_terminal_width(options);

	cell_add_readable(out, name, UNIT_KEY);
	if (options->is_terminal)
		table_cut(out, at, GREATER(room, USER_WIDTH + FIGURES_WIDTH) - FIGURES_WIDTH,
			  options->is_utf8);
	else if (options->is_mail)
		table_cut(out, at, MAIL_LONGEST_NAME, options->is_utf8);
	for (; at < out->len; at++)
		characters += (out->data[at] & 0xc0) != 0x80;
	buffer_repeat(out, " ", USER_WIDTH - LESSER(characters, USER_WIDTH));
}

static void add_users(const struct report *report, const struct render_options *options,
		      struct buffer *out)
{
	for (size_t row = 0; row < table_rows_shown(report, options); row++) {
		const struct cell *cells = report_row(report, row);
		const struct cell *measures = cells + report->key_count;

		buffer_add_string(out, "  ");
		add_padded_name(out, cells[0], options);
		buffer_printf(out, ": %10.2f (", measures[COLUMN_GPU_HOURS].real);
		cell_add_readable(out, measures[COLUMN_SHARE_PERCENT], UNIT_PERCENT);
		buffer_add_string(out, ") GPU-hours\n");
	}
}

static void add_verdict(const struct report *report, struct buffer *out)
{
	SCOPED(buffer) line = { 0 };

	buffer_add_string(&line, "GPU usage = ");
	summary_add_figure(&line, report);
	buffer_printf(&line, " (previous %" PRId64 " day%s)", report->banner.days,
		      text_plural(report->banner.days));

	buffer_repeat(out, "=", line.len);
	buffer_printf(out, "\n%s\n", buffer_string(&line));
	buffer_repeat(out, "=", line.len);
	buffer_add_byte(out, '\n');
}

static void add_banner(const struct report *report, const struct render_options *options,
		       struct buffer *out)
{
	struct window window = report->period.window;

	buffer_printf(out, "Start: %s\n", zone_format(report->zone, window.since).text);
	buffer_printf(out, "  End: %s\n", zone_format(report->zone, window.until).text);
	add_line(out, " GPUs: ", report->capacity.gpus, UNIT_COUNT);
	text_add_printable(out, span_of(report->banner.host));
	buffer_add_string(out, ": ");
	text_add_start(out, span_of(report->banner.command),
		       options->is_mail ? MAIL_LONGEST_PHRASE : SIZE_MAX);
	buffer_add_string(out, "\n\n");
	add_verdict(report, out);
	add_unknown(report, "GPU-Hours Unknown: ", out);
}

static void add_rows(const struct report *report, const struct render_options *options,
		     struct buffer *out)
{
	if (report->is_table)
		table_add_aligned(report, options, out);
	else
		add_users(report, options, out);
	if (table_rows_shown(report, options) < report->row_count) {
		buffer_add_byte(out, '\n');
		summary_add_omission(out, table_rows_shown(report, options), report->row_count);
		buffer_add_byte(out, '\n');
	}
}

static void add_note(const char *note, struct buffer *out)
{
	struct span rest = span_of(note), line;

	buffer_add_byte(out, '\n');
	while (take_line(&rest, &line)) {
		text_add_printable(out, line);
		buffer_add_byte(out, '\n');
	}
}

void render_text(const struct report *report, const struct render_options *options,
		 struct buffer *out)
{
	/* The frame is about the capacity, of which a person's share says little. */
	const bool is_personal = options->is_mail && report->leaves_out_jobs;

	if (options->no_header) {
		add_rows(report, options, out);
		return;
	}
	if ((options->is_mail && *report->scope) || lead_of(report) == LEAD_DUE) {
		summary_add_answer(out, report);
		buffer_add_string(out, "\n\n");
		bills_add_text(report, options, true, out);
	} else if (report->wording.title) {
		add_line(out, "", cell_text(report->wording.title), UNIT_KEY);
	}
	if (is_personal) {
		if (report->row_count || !bills_is_statement(report))
			add_rows(report, options, out);
	} else if (report->banner.days > 0) {
		add_banner(report, options, out);
		if (report->is_table) {
			buffer_add_byte(out, '\n');
			add_rows(report, options, out);
		}
	} else {
		add_heading(report, options, out);
		add_rows(report, options, out);
		add_footing(report, options, out);
	}
	if (report->previous.is_asked && !is_personal) {
		buffer_add_string(out,
				  report->banner.days ? "\nChange: " : "Change:                 ");
		summary_add_change(out, report);
		buffer_add_byte(out, '\n');
	}
	if (report->busy.is_shown) {
		buffer_add_byte(out, '\n');
		summary_add_busy(out, report);
		buffer_add_byte(out, '\n');
	}
	bills_add_text(report, options, false, out);
	causes_add_text(report, options, out);
	reservations_add_text(report, options, out);
	outages_add_text(report, options, out);
	if (report->wording.note)
		add_note(report->wording.note, out);
}
