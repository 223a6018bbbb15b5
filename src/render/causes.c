#include "render/causes.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"

const struct cause_look cause_looks[CAUSE_COUNT] = {
	[CAUSE_OUTAGE] = { "outage", "on a node that was down, drained or under maintenance",
			   "lost to outages", PAINT_DOWN },
	[CAUSE_RESERVED] = { "reserved", "in a reservation", "held back by reservations",
			     PAINT_RESERVED },
	[CAUSE_STRANDED] = { "stranded", "on a node whose CPUs, memory or shards were taken",
			     "stranded on full nodes", PAINT_STRANDED },
	[CAUSE_WANTED] = { "wanted", "free while a job waited for one, perhaps on a limit",
			   "wanted by waiting jobs", PAINT_WANTED },
	[CAUSE_SPARE] = { "spare", "free, and nobody asked", "spare", PAINT_UNUSED },
};

static const char estimates[] =
	"Stranded, wanted and spare are estimates where a job had several nodes.";

static bool is_known(const struct report *report, enum cause cause)
{
	return report->unused.known & BIT(cause);
}

static void add_largest(struct buffer *out, const struct report *report)
{
	const struct report_unused *unused = &report->unused;
	int64_t all_s = 0;

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		all_s += unused->seconds[cause];
	if (all_s == 0) {
		buffer_add_string(out, unused->known ? "No GPU is known to have gone unused."
						     : "Why GPUs were unused is not known.");
		return;
	}
	buffer_add_string(out, "Of the ");
	cell_add_gpu_hours(out, all_s);
	buffer_printf(out, " unused, the largest part (%.0f%%) was %s.",
		      cell_percent(unused->seconds[unused->largest], all_s).real,
		      cause_looks[unused->largest].as_largest);
	if (!unused->place.name)
		return;
	buffer_printf(out, " %s ", unused->place.kind);
	text_add_start(out, span_of(unused->place.name), MAIL_LONGEST_NAME);
	buffer_add_string(out, " had the most of that");
	if (unused->place.seconds)
		buffer_printf(
			out, " (%.0f%%)",
			cell_percent(unused->place.seconds, unused->seconds[unused->largest]).real);
	buffer_add_byte(out, '.');
}

static void add_meaning(struct buffer *out, const struct report *report, enum cause cause)
{
	buffer_printf(out, "%s%s.", cause_looks[cause].meaning,
		      is_known(report, cause) ? "" : " (not known)");
}

void causes_add_text(const struct report *report, const struct render_options *options,
		     struct buffer *out)
{
	(void)options;
	if (!report->unused.is_shown)
		return;
	buffer_add_byte(out, '\n');
	add_largest(out, report);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		buffer_printf(out, "\n  %-8s  ", cause_looks[cause].name);
		add_meaning(out, report, cause);
	}
	buffer_printf(out, "\n%s\n", estimates);
}

void causes_add_largest(struct markup *markup, const struct report *report)
{
	if (!report->unused.is_shown)
		return;
	add_largest(&markup->text, report);
	markup_add_worded(markup, LOOK_FINDING);
}

void causes_add_meanings(struct markup *markup, const struct report *report)
{
	if (!report->unused.known)
		return;
	markup_add_element(markup, LOOK_SECTION, "Why GPUs were unused");
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (is_known(report, cause)) {
			buffer_add_string(&markup->text, ", ");
			cell_add_gpu_hours(&markup->text, report->unused.seconds[cause]);
		}
		buffer_add_string(&markup->text, ": ");
		add_meaning(&markup->text, report, cause);
		markup_add_entry(markup, LOOK_ENTRY, cause_looks[cause].paint,
				 cause_looks[cause].name);
	}
	markup_add_element(markup, LOOK_LEGEND, estimates);
}
