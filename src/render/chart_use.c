/* GPUs in use over time. They are mean numbers, so that a short month does not look like a dip. */
#include "render/causes.h"
#include "render/cell.h"
#include "render/chart.h"
#include "render/columns.h"
#include "render/dates.h"
#include "render/lead.h"

static void name_paints(const struct report *report, const char *meaning[PAINT_COUNT])
{
	meaning[PAINT_USED] = report->busy.measured_s ? "busy" : "in use";
	meaning[PAINT_IDLE] = "held but idle";
	meaning[PAINT_UNMEASURED] = "held, unmeasured";
	meaning[PAINT_EXCESS] = "over capacity";
	meaning[PAINT_UNUSED] =
		report->period.window.until > report->now ? "unused or still to come" : "unused";
	meaning[PAINT_UNKNOWN] = "unknown";
	meaning[PAINT_PLANNED_DOWN] = "planned down";
	meaning[PAINT_DOWN] = "down";
	meaning[PAINT_ELSEWHERE] = "held by other jobs";
	for (enum cause cause = 0; cause < CAUSE_COUNT && report->unused.known; cause++)
		meaning[cause_looks[cause].paint] = cause_looks[cause].name;
}

/* Take up to `wanted` from what is left. */
static double take(int64_t *left, int64_t wanted)
{
	int64_t taken = GREATER(LESSER(*left, wanted), 0);

	*left -= taken;
	return (double)taken;
}

/*
 * The causes are of the time so far, outside the gaps. What they leave of a step that is over was
 * held through another partition, and anything else stays blank.
 */
static void add_causes(struct layers *layers, const struct trend_step *use, int64_t room,
		       int64_t now)
{
	const struct report_capacity *capacity = &use->capacity;
	const int64_t unheld_in_gaps_s =
		capacity->available_s - capacity->known_s - use->used_in_gaps_s;

	layers->of[PAINT_UNKNOWN] = take(&room, capacity->unknown_s);
	layers->of[PAINT_DOWN] = take(&room, unheld_in_gaps_s - capacity->unknown_s);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		layers->of[cause_looks[cause].paint] += take(&room, use->unused_s[cause]);
	if (use->period.window.until <= now)
		layers->of[PAINT_ELSEWHERE] = (double)room;
}

/* Held time in its parts, with what it leaves of the capacity. */
static struct layers layers_of(const struct report *report, const struct trend_step *use)
{
	int64_t room = lead_has_capacity(report) ? use->capacity.available_s : use->used_s;
	int64_t excess = use->used_s - room;
	struct layers layers = { 0 };

	if (report->busy.measured_s) {
		layers.of[PAINT_USED] = take(&room, use->busy_s);
		layers.of[PAINT_IDLE] = take(&room, use->measured_s - use->busy_s);
		layers.of[PAINT_UNMEASURED] = take(&room, use->used_s - use->measured_s);
	} else {
		layers.of[PAINT_USED] = take(&room, use->used_s);
	}
	layers.of[PAINT_EXCESS] = (double)GREATER(excess, 0);
	if (report->unused.known) {
		add_causes(&layers, use, room, report->now);
		return layers;
	}
	layers.of[PAINT_DOWN] = take(&room, use->capacity.down_s);
	layers.of[PAINT_PLANNED_DOWN] = take(&room, use->capacity.planned_down_s);
	layers.of[PAINT_UNKNOWN] = take(&room, use->capacity.unknown_s);
	layers.of[PAINT_UNUSED] = (double)room;
	return layers;
}

static struct layers layers_of_steps(const struct report *report)
{
	struct layers sum = { 0 };

	VECTOR_EACH(step, &report->trend) {
		const struct layers layers = layers_of(report, step);

		for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
			sum.of[paint] += layers.of[paint];
	}
	return sum;
}

void chart_add_use_bar(struct markup *markup, const struct report *report)
{
	const struct trend_step whole = { .used_s = report->gpu_seconds,
					  .capacity = report->capacity,
					  .busy_s = report->busy.busy_s,
					  .measured_s = report->busy.measured_s };
	struct layers layers =
		report->unused.known ? layers_of_steps(report) : layers_of(report, &whole);
	const char *meaning[PAINT_COUNT] = { 0 };

	name_paints(report, meaning);
	chart_add_bar(markup, &layers, (double)GREATER(whole.used_s, whole.capacity.available_s),
		      meaning);
}

/* A row does not say how much of its time is unknown or to come, so that is left blank. */
void chart_add_row_bar(struct markup *markup, const struct report *report, const struct cell *cells)
{
	const int64_t available_s =
		column_cell(report, cells, TOPIC_CAPACITY, CAPACITY_AVAILABLE_SECONDS).integer;
	struct trend_step row = {
		.period.window = ALL_TIME,
		.used_s = row_seconds(report, cells),
		.capacity = { .available_s = available_s, .known_s = available_s },
		.busy_s = column_cell(report, cells, TOPIC_BUSY, BUSY_SECONDS).integer,
	};
	struct layers layers;

	row.measured_s =
		row.busy_s + column_cell(report, cells, TOPIC_BUSY, BUSY_IDLE_SECONDS).integer;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		row.unused_s[cause] = column_cell(report, cells, TOPIC_UNUSED, 1 + cause).integer;
	layers = layers_of(report, &row);
	if (available_s)
		chart_add_bar(markup, &layers, (double)GREATER(row.used_s, available_s), NULL);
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
	if (step->gap_s == step->counted_s && step->used_s == 0) {
		buffer_add_string(&title, ": use unknown");
		return buffer_detach(&title);
	}
	buffer_add_string(&title, step->gap_s ? ": partly unknown; at least " : ": ");
	add_level(&title, report, step);
	buffer_add_string(&title, "; ");
	cell_add_gpu_hours(&title, step->used_s);
	buffer_add_string(&title, " held");
	add_hours(&title, step->busy_s, "busy");
	add_hours(&title, step->measured_s - step->busy_s, "idle");
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		add_hours(&title, step->unused_s[cause], cause_looks[cause].name);
	if (lead_has_capacity(report) && !report->unused.known) {
		add_hours(&title, step->capacity.down_s, "down");
		add_hours(&title, step->capacity.planned_down_s, "planned down");
	}
	if (lead_has_capacity(report))
		add_hours(&title, step->capacity.unknown_s, "unknown");
	if (step->period.window.until > report->now)
		buffer_add_string(&title, "; not over yet");
	return buffer_detach(&title);
}

static struct chart_step step_of(const struct report *report, const struct trend_step *step)
{
	struct chart_step bar = { step->period.window, .title = title_of(report, step) };

	if (bar.window.since >= report->now)
		return bar;
	bar.layers = layers_of(report, step);
	if (step->gap_s && !lead_has_capacity(report))
		bar.unknown_part = (double)step->gap_s / (double)step->counted_s;
	for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
		bar.layers.of[paint] /= (double)GREATER(step->counted_s, 1);
	return bar;
}

/* The mean of a stub, or of a step that is partly unknown or to come, ranks with no other. */
static void add_peak(struct markup *markup, const struct report *report)
{
	const struct trend_step *fullest = NULL;
	bool has_parts = false;

	VECTOR_EACH(step, &report->trend) {
		const struct window window = step->period.window;

		if (step->gap_s || window.until > report->now ||
		    !period_is_one(report->trend_unit, window, report->zone))
			has_parts = true;
		else if (gpus_in(step, step->used_s) >
			 (fullest ? gpus_in(fullest, fullest->used_s) : 0))
			fullest = step;
	}
	if (!fullest)
		return;
	buffer_printf(&markup->text,
		      has_parts ? "Of the %ss counted in full, the peak was " : "The peak %s was ",
		      date_unit_name(report->trend_unit));
	date_add_window(&markup->text, report->zone, fullest->period.window, DATE_WEEKDAY);
	buffer_add_string(&markup->text, ", with ");
	add_level(&markup->text, report, fullest);
	buffer_add_string(&markup->text, " on average.");
	markup_add_worded(markup, LOOK_ASIDE);
}

void chart_add_use(struct markup *markup, const struct report *report)
{
	const char *meaning[PAINT_COUNT] = { 0 };
	struct chart chart = { report->zone, .unit = report->trend_unit };

	if (report->trend.count < 2 || (report->gpu_seconds == 0 && !lead_has_capacity(report)))
		return;
	name_paints(report, meaning);
	if (report->busy.measured_s || lead_has_capacity(report) || lead_has_gaps(report))
		chart.meanings = meaning;
	VECTOR_EACH(step, &report->trend)
		*VECTOR_PUSH(&chart.steps) = step_of(report, step);
	buffer_printf(&markup->text, "%s, by %s",
		      report->unused.known ? "Where the GPUs went" : "GPUs in use",
		      date_unit_name(report->trend_unit));
	markup_add_worded(markup, LOOK_SECTION);
	add_peak(markup, report);
	chart_finish(markup, &chart);
}
