#include "render/outages.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"
#include "render/dates.h"
#include "render/table.h"

enum {
	NODE,
	FROM,
	UNTIL,
	HOURS,
	REASON,
	FIELD_COUNT
};

#define MOST_IN_A_MAIL 20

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
	bool is_mail, names_clusters;
	size_t count; /* of those to show */
	struct buffer text;
};

static struct listing listing_of(const struct report *report, bool is_mail)
{
	size_t count = report->outages.count;

	return (struct listing){ report, is_mail, has_several_clusters(report),
				 .count = is_mail ? LESSER(count, MOST_IN_A_MAIL) : count };
}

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
		text_add_printable(text, span_of(!outage->reason   ? "left out"
						 : *outage->reason ? outage->reason
								   : "none given"));
		buffer_add_string(text, outage->is_planned ? " (planned)" : "");
	} else {
		time = zone_format(listing->report->zone,
				   field == FROM ? outage->window.since : outage->window.until);
		buffer_printf(text, "%.10s %.5s", time.text, time.text + sizeof("YYYY-MM-DD"));
	}
	if (listing->is_mail)
		table_cut(text, 0, field == REASON ? MAIL_LONGEST_PHRASE : MAIL_LONGEST_NAME, true);
	return buffer_span(text);
}

/* Line 0 has the headings. */
static const struct outage *outage_at(const struct report *report, size_t line)
{
	return line ? &report->outages.items[line - 1] : NULL;
}

/* False if there is nothing to say. */
static bool add_remark(const struct listing *listing, const char *indent, struct buffer *out)
{
	const size_t all = listing->report->outages.count;

	if (all == 0)
		buffer_printf(out, "%sNo node was down.", indent);
	else if (listing->count < all)
		buffer_printf(out, "%s%zu more are left out; -o lists them all.", indent,
			      all - listing->count);
	return all == 0 || listing->count < all;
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
}

void outages_add_text(const struct report *report, const struct render_options *options,
		      struct buffer *out)
{
	struct listing listing = listing_of(report, options->is_mail);
	const size_t lines = listing.count ? listing.count + 1 : 0;
	size_t widths[FIELD_COUNT] = { 0 };

	if (!report->lists_outages)
		return;
	for (size_t i = 0; i < lines * FIELD_COUNT; i++) {
		size_t width = text_width(
			field_of(&listing, outage_at(report, i / FIELD_COUNT), i % FIELD_COUNT));

		widths[i % FIELD_COUNT] = GREATER(widths[i % FIELD_COUNT], width);
	}
	buffer_add_string(out, "\nOutages:\n");
	for (size_t line = 0; line < lines; line++) {
		size_t start = out->len;

		add_line(&listing, outage_at(report, line), widths, out);
		if (options->is_terminal)
			table_cut(out, start, table_terminal_width(options), options->is_utf8);
		buffer_add_byte(out, '\n');
	}
	if (add_remark(&listing, "  ", out))
		buffer_add_byte(out, '\n');
	buffer_release(&listing.text);
}

/* A sentence, which fits any screen. */
static void add_sentence(struct listing *listing, const struct outage *outage,
			 struct markup *markup)
{
	struct buffer *text = &markup->text;

	markup_open(markup, LOOK_ASIDE);
	markup_add_swatch(markup, outage->is_planned ? PAINT_PLANNED_DOWN : PAINT_DOWN);
	markup_add(markup, " <b>");
	markup_add_text(markup, field_of(listing, outage, NODE).ptr);
	markup_add(markup, "</b>, ");
	date_add_window(text, listing->report->zone, outage->window, DATE_BRIEF);
	buffer_add_string(text, ": ");
	cell_add_gpu_hours(text, outage->gpu_seconds);
	buffer_printf(text, ". Reason: %s", field_of(listing, outage, REASON).ptr);
	markup_add_words(markup);
	markup_close(markup, LOOK_ASIDE);
}

void outages_add_html(struct markup *markup, const struct report *report)
{
	struct listing listing = listing_of(report, markup->is_mail);

	if (!report->lists_outages)
		return;
	markup_add_element(markup, LOOK_SECTION, "Outages");
	for (size_t i = 0; i < listing.count; i++)
		add_sentence(&listing, &report->outages.items[i], markup);
	if (add_remark(&listing, "", &markup->text))
		markup_add_worded(markup, LOOK_ASIDE);
	buffer_release(&listing.text);
}
