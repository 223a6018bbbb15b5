#include "render/reservations.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"
#include "render/dates.h"
#include "render/listing.h"

enum {
	NAME,
	RESERVED,
	USED,
	OWNERS,
	WHEN
};

/* Each day of a DAILY reservation is one. */
#define MOST_ON_A_PAGE 20

static const char *cluster_of(const struct report *report, size_t item)
{
	return report->unused.reservations.items[item].cluster;
}

static void add_field(struct buffer *out, const struct report *report, size_t item, size_t field)
{
	const struct reservation_use *use = &report->unused.reservations.items[item];

	if (field == NAME)
		buffer_printf(out, "%s%s%s", *use->name ? use->name : "number ",
			      *use->name ? "" : use->id, use->is_maintenance ? " (MAINT)" : "");
	else if (field == OWNERS)
		buffer_add_string(out, *use->owners ? use->owners : "-");
	else if (field == RESERVED || field == USED)
		cell_add_plain(out, cell_hours(field == USED ? use->used_s : use->reserved_s));
	else
		date_add_window(out, report->zone, use->window, DATE_BRIEF);
}

/* A group's reservation names each of its members. */
static void add_owners(struct buffer *out, const char *owners)
{
	SCOPED(buffer) spaced = { 0 };
	struct span rest = span_of(owners), owner;

	while (span_split(&rest, ',', &owner))
		buffer_printf(&spaced, "%s%.*s", spaced.len ? ", " : "", (int)owner.len, owner.ptr);
	buffer_add_string(out, " For ");
	text_add_start(out, buffer_span(&spaced), MAIL_LONGEST_PHRASE);
	buffer_add_byte(out, '.');
}

static enum paint add_sentence(struct buffer *out, struct listing *listing,
			       const struct report *report, size_t item)
{
	const struct reservation_use *use = &report->unused.reservations.items[item];

	buffer_printf(out, ", %s: ", listing_field(listing, item, WHEN));
	cell_add_gpu_hours(out, use->reserved_s);
	buffer_add_string(out, " reserved, ");
	if (use->used_s)
		cell_add_grouped(out, cell_hours(use->used_s), UNIT_HOURS);
	buffer_add_string(out, use->used_s ? " used." : "none used.");
	if (*use->owners)
		add_owners(out, use->owners);
	return use->is_maintenance ? PAINT_DOWN : PAINT_RESERVED;
}

static const struct listing_form form = {
	"Reservations, emptiest first", "There was none.", MOST_ON_A_PAGE, "-f text lists",
	.fields = {
		[NAME] = { "Name", .gives_way = true },
		[RESERVED] = { "GPU-hours", .is_number = true },
		[USED] = { "Used", .is_number = true },
		[OWNERS] = { "Owners", .gives_way = true },
		[WHEN] = { .heading = "When" },
	},
	cluster_of, add_field, add_sentence,
};

void reservations_add_text(const struct report *report, const struct render_options *options,
			   struct buffer *out)
{
	if (reservations_are_known(report))
		listing_add_text(&form, report->unused.reservations.count, report, options, out);
}

void reservations_add_html(struct markup *markup, const struct report *report)
{
	if (reservations_are_known(report))
		listing_add_html(&form, report->unused.reservations.count, report, markup);
}
