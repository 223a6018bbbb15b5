/* A report's outages for people. Neither adds anything to a report that does not list them. */
#pragma once

#include "gpuacct/render/format.h"
#include "render/markup.h"

renderer outages_add_text;
void outages_add_html(struct markup *markup, const struct report *report);
