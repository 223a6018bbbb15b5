/* Pictures made of table cells, since neither Gmail nor Outlook draws SVG. */
#pragma once

#include "render/markup.h"

/* How much of each paint a bar has. They are laid on in their order. */
struct layers {
	double of[PAINT_COUNT];
};

/* What each paint means, for a legend. */
typedef const char *const meanings[PAINT_COUNT];

struct chart_step {
	struct window window;
	struct layers layers;
	char *title;
};

/* Upright bars over time. */
struct chart {
	const struct zone *zone;
	enum period_unit unit;
	const char *const *meanings;
	VECTOR(struct chart_step) steps;
};

/* A level bar, whose full length stands for `whole`. */
void chart_add_bar(struct markup *markup, const struct layers *layers, double whole);

/* The meaning of each paint that `layers` has. */
void chart_add_legend(struct markup *markup, const struct layers *layers, meanings meaning);

/* Draw a chart that has some height, with its scale, dates and legend, and release it. */
void chart_finish(struct markup *markup, struct chart *chart);

/* chart_use.c: held time in its parts, with what it leaves of the capacity. */
struct use {
	int64_t held_s, busy_s, measured_s;
	struct report_capacity capacity;
};

extern meanings use_meanings, busy_meanings;
struct layers chart_layers_of_use(const struct report *report, const struct use *use);

/* Each adds a section. The first two add nothing if there would be only one bar. */
void chart_add_use(struct markup *markup, const struct report *report);
void chart_add_budget(struct markup *markup, const struct report *report);
void chart_add_week(struct markup *markup, const struct report *report);

/* chart_week.c: whether the rows are the hours of the week. */
bool chart_is_of_week(const struct report *report);
