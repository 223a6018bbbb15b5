#include "render/chart.h"

#include "render/table.h"

enum {
	BAR_HEIGHT_PX = 10,
	TREND_HEIGHT_PX = 130,
};

static const char *const unit_names[] = {
	[PERIOD_DAY] = "day",	      [PERIOD_WEEK] = "week", [PERIOD_MONTH] = "month",
	[PERIOD_QUARTER] = "quarter", [PERIOD_YEAR] = "year",
};

/* Mean numbers of GPUs, so that a short month or part of a day does not look like a dip. */
struct bar_levels {
	double used, available;
};

void chart_add_bar(struct markup *markup, int64_t part, int64_t whole, enum look rest)
{
	size_t percent = table_bar_length(part, whole, 100);

	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	markup_add_block(markup, LOOK_USED, percent, BAR_HEIGHT_PX);
	markup_add_block(markup, rest, 100 - percent, BAR_HEIGHT_PX);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
}

static struct bar_levels level_of(const struct report *report, const struct trend_step *step)
{
	int64_t length = window_length(window_overlap(step->period.window, report->period.window));
	double seconds = (double)GREATER(length, 1);

	return (struct bar_levels){ (double)step->used_s / seconds,
				    (double)step->available_s / seconds };
}

static size_t height_px(double gpus, double top)
{
	return (size_t)(gpus / top * TREND_HEIGHT_PX + 0.5);
}

static void add_layer(struct markup *markup, enum look look, size_t from_px, size_t to_px)
{
	if (to_px <= from_px)
		return;
	markup_add(markup, "<tr>");
	markup_add_block(markup, look, 100, to_px - from_px);
	markup_add(markup, "</tr>");
}

static int decimals_of(double gpus)
{
	return gpus == (double)(int64_t)gpus ? 0 : 1;
}

static void add_level_in_words(struct buffer *out, struct bar_levels level)
{
	if (level.available > 0)
		buffer_printf(out, "%.1f of %.*f GPUs", level.used, decimals_of(level.available),
			      level.available);
	else
		buffer_printf(out, "%.1f GPUs", level.used);
}

static void add_step(struct markup *markup, const struct report *report,
		     const struct trend_step *step, double top)
{
	struct bar_levels level = level_of(report, step);
	size_t used = height_px(level.used, top);
	size_t available = report->capacity.source ? height_px(level.available, top) : used;
	struct buffer words = { 0 };

	add_level_in_words(&words, level);
	markup_open_with(markup, LOOK_STEP, "title=\"%s: %s\"", step->period.label,
			 buffer_string(&words));
	markup_open(markup, LOOK_GRID);
	add_layer(markup, LOOK_EXCESS, available, used);
	add_layer(markup, LOOK_IDLE, used, available);
	add_layer(markup, LOOK_USED, 0, LESSER(used, available));
	markup_close(markup, LOOK_GRID);
	markup_close(markup, LOOK_STEP);
	markup_add(markup, "\n");
	buffer_release(&words);
}

/* A line with `left` at one end. What comes before close_axis() stands at the other. */
static void open_axis(struct markup *markup, const char *left)
{
	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	markup_add_element(markup, LOOK_AXIS, left);
	markup_open_with(markup, LOOK_AXIS, "align=\"right\" width=\"70%%\"");
}

static void close_axis(struct markup *markup)
{
	markup_close(markup, LOOK_AXIS);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
	markup_add(markup, "\n");
}

static void add_key(struct markup *markup, enum look look, const char *meaning)
{
	markup_add(markup, " &nbsp;");
	markup_add_element(markup, look, "■");
	buffer_printf(markup->out, "&nbsp;%s", meaning);
}

static void add_scale_and_keys(struct markup *markup, const struct report *report, double top)
{
	struct buffer scale = { 0 };
	bool has_excess = false;

	VECTOR_EACH(step, &report->trend)
		has_excess |= step->used_s > step->available_s;
	buffer_printf(&scale, "%.*f GPU%s", decimals_of(top), top, top == 1 ? "" : "s");
	open_axis(markup, buffer_string(&scale));
	add_key(markup, LOOK_USED_KEY, "in use");
	if (report->capacity.source)
		add_key(markup, LOOK_IDLE_KEY, "unused");
	if (report->capacity.source && has_excess)
		add_key(markup, LOOK_EXCESS_KEY, "over capacity");
	close_axis(markup);
	buffer_release(&scale);
}

static void add_caption(struct markup *markup, const struct report *report)
{
	const struct trend_step *busiest = report->trend.items;
	const char *unit = unit_names[report->trend_unit];

	VECTOR_EACH(step, &report->trend)
		if (level_of(report, step).used > level_of(report, busiest).used)
			busiest = step;

	markup_open(markup, LOOK_SECTION);
	buffer_printf(markup->out, "GPUs in use, by %s", unit);
	markup_close(markup, LOOK_SECTION);
	if (busiest->used_s == 0)
		return;
	markup_open(markup, LOOK_ASIDE);
	buffer_printf(markup->out, "The busiest %s was %s, with ", unit, busiest->period.label);
	add_level_in_words(markup->out, level_of(report, busiest));
	markup_add(markup, " in use on average.");
	markup_close(markup, LOOK_ASIDE);
}

void chart_add_trend(struct markup *markup, const struct report *report)
{
	double top = 0;

	VECTOR_EACH(step, &report->trend) {
		struct bar_levels level = level_of(report, step);

		top = GREATER(top, GREATER(level.used, level.available));
	}
	if (report->trend.count < 2 || top <= 0)
		return;

	add_caption(markup, report);
	add_scale_and_keys(markup, report, top);
	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>\n");
	VECTOR_EACH(step, &report->trend)
		add_step(markup, report, step, top);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
	open_axis(markup, report->trend.items[0].period.label);
	markup_add_text(markup, report->trend.items[report->trend.count - 1].period.label);
	close_axis(markup);
}
