/* The top of a page: its title, the figure that it leads with, and the few around that. */
#pragma once

#include "render/markup.h"

void html_add_lead(struct markup *markup, const struct report *report);
