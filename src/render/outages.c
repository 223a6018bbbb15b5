#include "render/outages.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"

enum {
	NODE,
	FROM,
	UNTIL,
	HOURS,
	REASON,
	FIELD_COUNT
};

static const char *const headings[FIELD_COUNT] = { "Node", "From", "Until", "GPU-hours", "Reason" };

static bool has_several_clusters(const struct report *report)
{
	VECTOR_EACH(outage, &report->outages)
		if (strcmp(outage->cluster, report->outages.items->cluster) != 0)
			return true;
	return false;
}

struct listing {
	const struct report *report;
	bool names_clusters;
	struct buffer text;
};

/* Printable, and good until the next call. With no outage, the heading. */
static struct span field_of(struct listing *listing, const struct outage *outage, size_t field)
{
	struct buffer *text = &listing->text;
	struct time_text time;

	if (!outage)
		return span_of(headings[field]);
	buffer_reset(text);
	if (field == NODE) {
		text_add_printable(text, span_of(listing->names_clusters ? outage->cluster : ""));
		buffer_add_string(text, text->len ? "/" : "");
		text_add_printable(text, span_of(outage->node));
	} else if (field == HOURS) {
		cell_add_plain(text, cell_hours(outage->gpu_seconds));
	} else if (field == REASON) {
		text_add_printable(text, span_of(*outage->reason ? outage->reason : "none given"));
		buffer_add_string(text, outage->is_planned ? " (planned)" : "");
	} else {
		time = zone_format(listing->report->zone,
				   field == FROM ? outage->window.since : outage->window.until);
		buffer_printf(text, "%.10s %.5s", time.text, time.text + sizeof("YYYY-MM-DD"));
	}
	return buffer_span(text);
}

/* Line 0 has the headings. */
static const struct outage *outage_at(const struct report *report, size_t line)
{
	return line ? &report->outages.items[line - 1] : NULL;
}

static void add_remark(const struct report *report, struct buffer *out)
{
	if (report->outages_left_out)
		buffer_printf(out, "%zu more are left out; -o lists them all.",
			      report->outages_left_out);
	else
		buffer_add_string(out, "No node was down.");
}

static bool has_remark(const struct report *report)
{
	return report->outages_left_out || report->outages.count == 0;
}

static void add_line(struct listing *listing, const struct outage *outage, const size_t *widths,
		     struct buffer *out)
{
	for (size_t field = 0; field < FIELD_COUNT; field++) {
		struct span text = field_of(listing, outage, field);
		size_t padding = field == REASON ? 0 : widths[field] - text_width(text);

		buffer_repeat(out, " ", 2 + (field == HOURS ? padding : 0));
		buffer_add(out, text);
		buffer_repeat(out, " ", field == HOURS ? 0 : padding);
	}
	buffer_add_byte(out, '\n');
}

void outages_add_text(const struct report *report, struct buffer *out)
{
	struct listing listing = { report, .names_clusters = has_several_clusters(report) };
	const size_t lines = report->outages.count ? report->outages.count + 1 : 0;
	size_t widths[FIELD_COUNT] = { 0 };

	if (!report->lists_outages)
		return;
	for (size_t i = 0; i < lines * FIELD_COUNT; i++) {
		size_t width = text_width(
			field_of(&listing, outage_at(report, i / FIELD_COUNT), i % FIELD_COUNT));

		widths[i % FIELD_COUNT] = GREATER(widths[i % FIELD_COUNT], width);
	}
	buffer_add_string(out, "\nOutages:\n");
	for (size_t line = 0; line < lines; line++)
		add_line(&listing, outage_at(report, line), widths, out);
	if (has_remark(report)) {
		buffer_add_string(out, "  ");
		add_remark(report, out);
		buffer_add_byte(out, '\n');
	}
	buffer_release(&listing.text);
}

static void add_row(struct listing *listing, const struct outage *outage, struct markup *markup)
{
	static const enum look looks[FIELD_COUNT] = { LOOK_NAME, LOOK_NAME, LOOK_NAME, LOOK_NUMBER,
						      LOOK_LONG_NAME };

	markup_add(markup, "<tr>");
	for (size_t field = 0; field < FIELD_COUNT; field++) {
		enum look look = outage ? looks[field] : LOOK_HEADING;

		if (outage)
			markup_open(markup, look);
		else
			markup_open_with(markup, look, "align=\"%s\"",
					 field == HOURS ? "right" : "left");
		markup_add_text(markup, field_of(listing, outage, field).ptr);
		markup_close(markup, look);
	}
	markup_add(markup, "</tr>\n");
}

void outages_add_html(struct markup *markup, const struct report *report)
{
	struct listing listing = { report, .names_clusters = has_several_clusters(report) };

	if (!report->lists_outages)
		return;
	markup_add_element(markup, LOOK_SECTION, "Outages");
	if (report->outages.count) {
		markup_open(markup, LOOK_SCROLLER);
		markup_open(markup, LOOK_TABLE);
		for (size_t line = 0; line <= report->outages.count; line++)
			add_row(&listing, outage_at(report, line), markup);
		markup_close(markup, LOOK_TABLE);
		markup_close(markup, LOOK_SCROLLER);
	}
	if (has_remark(report)) {
		markup_open(markup, LOOK_ASIDE);
		add_remark(report, markup->out);
		markup_close(markup, LOOK_ASIDE);
	}
	buffer_release(&listing.text);
}
