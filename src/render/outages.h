/* A report's outages for people. Neither adds anything to a report that does not list them. */
#pragma once

#include "render/markup.h"

void outages_add_text(const struct report *report, struct buffer *out);
void outages_add_html(struct markup *markup, const struct report *report);
