/* Pictures made of table cells, since neither Gmail nor Outlook draws SVG. */
#pragma once

#include "render/markup.h"

/* A horizontal bar. What `part` leaves of `whole` has the look `rest`. */
void chart_add_bar(struct markup *markup, int64_t part, int64_t whole, enum look rest);

/* A section on usage against capacity over time. Nothing if there is only one step. */
void chart_add_trend(struct markup *markup, const struct report *report);
