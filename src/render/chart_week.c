/* --by weekday,hour as a grid of shades. It shows mean GPUs: a month has five of some weekdays. */
#include "render/cell.h"
#include "render/chart.h"
#include "render/columns.h"
#include "render/lead.h"

enum {
	DAYS = 7,
	HOURS = 24,
	SHADES = PAINT_DEEPEST - PAINT_PALEST + 1,
	HOURS_A_LABEL = 3,
	CELL_HEIGHT_PX = 20,
};

struct slot {
	int64_t seconds, gpu_seconds;
};

struct week {
	struct slot slots[DAYS * HOURS];
	size_t lowest, highest; /* of the slots that the period has */
};

/* A gap would pale the hours that it falls on, as if they had been idle. */
bool chart_is_of_week(const struct report *report)
{
	const struct column *keys = report->columns.items;

	return report->key_count == 2 && keys[0].time == NAMES_PART_OF_WEEK &&
	       keys[1].time == NAMES_PART_OF_WEEK && report->gpu_seconds > 0 &&
	       !report->has_others && !lead_has_gaps(report);
}

static size_t slot_at(const struct zone *zone, int64_t instant)
{
	int64_t day = zone_day(zone, period_around(PERIOD_DAY, instant, zone).window.since);

	return (size_t)calendar_weekday(day) * HOURS +
	       (size_t)(zone_wall(zone, instant) / HOUR_S) % HOURS;
}

static double gpus_in(const struct week *week, size_t slot)
{
	return (double)week->slots[slot].gpu_seconds /
	       (double)GREATER(week->slots[slot].seconds, 1);
}

static void add_up(struct week *week, const struct report *report)
{
	bool is_first = true;

	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);

		week->slots[slot_at(report->zone, cells->instant)].gpu_seconds +=
			row_seconds(report, cells);
	}
	for (size_t slot = 0; slot < ARRAY_LEN(week->slots); slot++) {
		week->slots[slot].seconds = report->week_seconds[slot / HOURS][slot % HOURS];
		if (week->slots[slot].seconds == 0)
			continue;
		if (is_first || gpus_in(week, slot) < gpus_in(week, week->lowest))
			week->lowest = slot;
		if (is_first || gpus_in(week, slot) > gpus_in(week, week->highest))
			week->highest = slot;
		is_first = false;
	}
}

/* The shades span the lowest hour to the highest, since the grid is for telling hours apart. */
static enum paint shade_of(const struct week *week, size_t slot)
{
	double lowest = gpus_in(week, week->lowest), range = gpus_in(week, week->highest) - lowest;
	int shade = range > 0 ? (int)((gpus_in(week, slot) - lowest) / range * SHADES) : SHADES;

	return week->slots[slot].seconds ? PAINT_PALEST + (unsigned)LESSER(shade, SHADES - 1)
					 : PAINT_NONE;
}

static void add_day(struct markup *markup, const struct week *week, int day)
{
	markup_add(markup, "<tr>");
	buffer_printf(&markup->text, "%.3s", calendar_weekday_name(day));
	markup_add_worded(markup, LOOK_AXIS);
	for (size_t hour = 0; hour < HOURS; hour++) {
		size_t slot = (size_t)day * HOURS + hour;

		if (week->slots[slot].seconds) {
			buffer_printf(&markup->text, "%.3s %02zu:00: %.1f GPUs; ",
				      calendar_weekday_name(day), hour, gpus_in(week, slot));
			cell_add_gpu_hours(&markup->text, week->slots[slot].gpu_seconds);
		}
		markup_add_block(markup, shade_of(week, slot), 0, CELL_HEIGHT_PX);
	}
	markup_add(markup, "</tr>\n");
}

static void add_hours(struct markup *markup)
{
	markup_add(markup, "<tr><td width=\"28\"></td>");
	for (int hour = 0; hour < HOURS; hour += HOURS_A_LABEL) {
		markup_begin(markup, LOOK_AXIS, "", "");
		buffer_printf(markup->out, " colspan=\"%d\">%02d:00", HOURS_A_LABEL, hour);
		markup_close(markup, LOOK_AXIS);
	}
	markup_add(markup, "</tr>\n");
}

static void add_extreme(struct buffer *out, const struct week *week, size_t slot)
{
	buffer_printf(out, "on %ss from %02zu:00, with %.1f",
		      calendar_weekday_name((int)(slot / HOURS)), slot % HOURS,
		      gpus_in(week, slot));
}

void chart_add_week(struct markup *markup, const struct report *report)
{
	struct week week = { 0 };

	add_up(&week, report);
	markup_add_element(markup, LOOK_SECTION, "GPUs in use, by hour of the week");
	buffer_add_string(&markup->text, "Use was highest ");
	add_extreme(&markup->text, &week, week.highest);
	buffer_add_string(&markup->text, " GPUs in use on average, and lowest ");
	add_extreme(&markup->text, &week, week.lowest);
	buffer_add_byte(&markup->text, '.');
	markup_add_worded(markup, LOOK_ASIDE);

	markup_open(markup, LOOK_WEEK);
	add_hours(markup);
	for (int day = 0; day < DAYS; day++)
		add_day(markup, &week, day);
	markup_close(markup, LOOK_WEEK);

	markup_open(markup, LOOK_LEGEND);
	buffer_printf(markup->out, "%.1f ", gpus_in(&week, week.lowest));
	for (enum paint paint = PAINT_PALEST; paint <= PAINT_DEEPEST; paint++)
		markup_add_swatch(markup, paint);
	buffer_printf(markup->out, " %.1f GPUs", gpus_in(&week, week.highest));
	markup_close(markup, LOOK_LEGEND);
}
