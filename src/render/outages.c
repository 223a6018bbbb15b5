#include "render/outages.h"

#include "render/cell.h"
#include "render/dates.h"
#include "render/listing.h"

enum {
	NODE,
	FROM,
	UNTIL,
	HOURS,
	REASON
};

static const char *cluster_of(const struct report *report, size_t item)
{
	return report->outages.items[item].cluster;
}

static void add_time(struct buffer *out, const struct report *report, int64_t instant)
{
	const struct time_text time = zone_format(report->zone, instant);

	buffer_printf(out, "%.10s %.5s", time.text, time.text + sizeof("YYYY-MM-DD"));
}

static void add_field(struct buffer *out, const struct report *report, size_t item, size_t field)
{
	const struct outage *outage = &report->outages.items[item];

	if (field == NODE)
		buffer_add_string(out, outage->node);
	else if (field == HOURS)
		cell_add_plain(out, cell_hours(outage->gpu_seconds));
	else if (field == REASON)
		buffer_printf(out, "%s%s",
			      !outage->reason	? "left out"
			      : *outage->reason ? outage->reason
						: "none given",
			      outage->is_planned ? " (planned)" : "");
	else
		add_time(out, report, field == FROM ? outage->window.since : outage->window.until);
}

static enum paint add_sentence(struct buffer *out, struct listing *listing,
			       const struct report *report, size_t item)
{
	const struct outage *outage = &report->outages.items[item];

	buffer_add_string(out, ", ");
	date_add_window(out, report->zone, outage->window, DATE_BRIEF);
	buffer_add_string(out, ": ");
	cell_add_gpu_hours(out, outage->gpu_seconds);
	buffer_printf(out, ". Reason: %s", listing_field(listing, item, REASON));
	return outage->is_planned && !report->unused.is_shown ? PAINT_PLANNED_DOWN : PAINT_DOWN;
}

static const struct listing_form form = {
	"Outages", "No node was down.", SIZE_MAX, "-o lists",
	.fields = {
		[NODE] = { .heading = "Node" },
		[FROM] = { .heading = "From" },
		[UNTIL] = { .heading = "Until" },
		[HOURS] = { "GPU-hours", .is_number = true },
		[REASON] = { "Reason", .is_phrase = true },
	},
	cluster_of, add_field, add_sentence,
};

void outages_add_text(const struct report *report, const struct render_options *options,
		      struct buffer *out)
{
	if (report->lists_outages)
		listing_add_text(&form, report->outages.count, report, options, out);
}

void outages_add_html(struct markup *markup, const struct report *report)
{
	if (report->lists_outages)
		listing_add_html(&form, report->outages.count, report, markup);
}
