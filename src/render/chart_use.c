/* GPUs in use over time. They are mean numbers, so that a short month does not look like a dip. */
#include "render/cell.h"
#include "render/chart.h"
#include "render/dates.h"
#include "render/lead.h"

#define CAPACITY_MEANINGS                                                                          \
	[PAINT_EXCESS] = "over capacity", [PAINT_UNUSED] = "unused",                               \
	[PAINT_PLANNED_DOWN] = "planned down", [PAINT_DOWN] = "down"

meanings use_meanings = { [PAINT_USED] = "in use", CAPACITY_MEANINGS };
meanings busy_meanings = { [PAINT_USED] = "busy",
			   [PAINT_IDLE] = "held but idle",
			   [PAINT_UNMEASURED] = "held, unmeasured",
			   CAPACITY_MEANINGS };

/* Take up to `wanted` from what is left. */
static double take(int64_t *left, int64_t wanted)
{
	int64_t taken = GREATER(LESSER(*left, wanted), 0);

	*left -= taken;
	return (double)taken;
}

struct layers chart_layers_of_use(const struct report *report, const struct use *use)
{
	int64_t room = lead_has_capacity(report) ? use->capacity.available_s : use->held_s;
	int64_t excess = use->held_s - room;
	struct layers layers = { 0 };

	if (report->busy.measured_s) {
		layers.of[PAINT_USED] = take(&room, use->busy_s);
		layers.of[PAINT_IDLE] = take(&room, use->measured_s - use->busy_s);
		layers.of[PAINT_UNMEASURED] = take(&room, use->held_s - use->measured_s);
	} else {
		layers.of[PAINT_USED] = take(&room, use->held_s);
	}
	layers.of[PAINT_EXCESS] = (double)GREATER(excess, 0);
	layers.of[PAINT_DOWN] = take(&room, use->capacity.down_s);
	layers.of[PAINT_PLANNED_DOWN] = take(&room, use->capacity.planned_down_s);
	layers.of[PAINT_UNUSED] = (double)room;
	return layers;
}

static double gpus_in(const struct trend_step *step, int64_t gpu_seconds)
{
	return (double)gpu_seconds / (double)GREATER(step->counted_s, 1);
}

static void add_level(struct buffer *out, const struct report *report,
		      const struct trend_step *step)
{
	double used = gpus_in(step, step->used_s),
	       available = gpus_in(step, step->capacity.available_s);

	buffer_printf(out, "%.*f", used > 0 && used < 1 ? 2 : 1, used);
	if (lead_has_capacity(report))
		buffer_printf(out, " of %.*f", available != (double)(int64_t)available, available);
	buffer_add_string(out, " GPUs in use");
}

static void add_hours(struct buffer *out, int64_t gpu_seconds, const char *what)
{
	if (gpu_seconds == 0)
		return;
	buffer_add_string(out, ", ");
	cell_add_grouped(out, cell_hours(gpu_seconds), UNIT_HOURS);
	buffer_printf(out, " %s", what);
}

static char *title_of(const struct report *report, const struct trend_step *step)
{
	struct buffer title = { 0 };

	date_add_window(&title, report->zone, step->period.window, DATE_BRIEF | DATE_WEEKDAY);
	if (step->period.window.since >= report->now || step->counted_s == 0) {
		buffer_add_string(&title, step->counted_s ? ": still to come" : ": not counted");
		return buffer_detach(&title);
	}
	buffer_add_string(&title, ": ");
	add_level(&title, report, step);
	buffer_add_string(&title, "; ");
	cell_add_grouped(&title, cell_hours(step->used_s), UNIT_HOURS);
	buffer_add_string(&title, " GPU-hours held");
	add_hours(&title, step->busy_s, "busy");
	add_hours(&title, step->measured_s - step->busy_s, "idle");
	if (lead_has_capacity(report)) {
		add_hours(&title, step->capacity.down_s, "down");
		add_hours(&title, step->capacity.planned_down_s, "planned down");
	}
	return buffer_detach(&title);
}

static struct chart_step step_of(const struct report *report, const struct trend_step *step)
{
	const struct use use = { step->used_s, step->busy_s, step->measured_s, step->capacity };
	struct chart_step bar = { step->period.window, .title = title_of(report, step) };

	if (bar.window.since < report->now)
		bar.layers = chart_layers_of_use(report, &use);
	for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
		bar.layers.of[paint] /= (double)GREATER(step->counted_s, 1);
	return bar;
}

static void add_caption(struct markup *markup, const struct report *report)
{
	const struct trend_step *fullest = report->trend.items;
	const char *unit = date_unit_name(report->trend_unit);

	VECTOR_EACH(step, &report->trend)
		if (gpus_in(step, step->used_s) > gpus_in(fullest, fullest->used_s))
			fullest = step;

	buffer_printf(&markup->text, "GPUs in use, by %s", unit);
	markup_add_worded(markup, LOOK_SECTION);
	if (fullest->used_s == 0)
		return;
	buffer_printf(&markup->text, "The peak %s was ", unit);
	date_add_window(&markup->text, report->zone, fullest->period.window, DATE_WEEKDAY);
	buffer_add_string(&markup->text, ", with ");
	add_level(&markup->text, report, fullest);
	buffer_add_string(&markup->text, " on average.");
	markup_add_worded(markup, LOOK_ASIDE);
}

void chart_add_use(struct markup *markup, const struct report *report)
{
	struct chart chart = { report->zone, .unit = report->trend_unit };

	if (report->trend.count < 2 || (report->gpu_seconds == 0 && !lead_has_capacity(report)))
		return;
	if (report->busy.measured_s)
		chart.meanings = busy_meanings;
	else if (lead_has_capacity(report))
		chart.meanings = use_meanings;
	VECTOR_EACH(step, &report->trend)
		*VECTOR_PUSH(&chart.steps) = step_of(report, step);
	add_caption(markup, report);
	chart_finish(markup, &chart);
}
