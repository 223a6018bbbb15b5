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
	double unknown_part; /* of the room above the layers, since a blank would read as no use */
};

/* Upright bars over time. */
struct chart {
	const struct zone *zone;
	enum period_unit unit;
	const char *const *meanings;
	VECTOR(struct chart_step) steps;
};

/* A level bar, whose full length stands for `whole`. It has a legend unless `meaning` is NULL. */
void chart_add_bar(struct markup *markup, const struct layers *layers, double whole,
		   meanings meaning);

/* A level bar of a percentage. Its full length stands for 100, or for `whole` if that is more. */
void chart_add_gauge(struct markup *markup, enum paint paint, double percent, double whole);

/* Draw a chart that has some height, with its scale, dates and legend, and release it. */
void chart_finish(struct markup *markup, struct chart *chart);

/* chart_use.c: the whole period's use against its capacity, as a level bar. */
void chart_add_use_bar(struct markup *markup, const struct report *report);

/* The same for a row that has its own capacity and the causes, with no legend. */
void chart_add_row_bar(struct markup *markup, const struct report *report,
		       const struct cell *cells);

/* Each adds a section. The first two add nothing if there would be only one bar. */
void chart_add_use(struct markup *markup, const struct report *report);
void chart_add_budget(struct markup *markup, const struct report *report);
void chart_add_week(struct markup *markup, const struct report *report);

/* chart_week.c: whether the rows are the hours of the week. */
bool chart_is_of_week(const struct report *report);
