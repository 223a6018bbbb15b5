/* A report's reservations for people. Neither adds anything to a report that does not list them. */
#pragma once

#include "gpuacct/render/format.h"
#include "render/markup.h"

/* Where the sources cannot tell, an empty list would say that there were none. */
static inline bool reservations_are_known(const struct report *report)
{
	return report->unused.is_shown &&
	       (report->unused.reservations.count || (report->unused.known & BIT(CAUSE_RESERVED)));
}

renderer reservations_add_text;
void reservations_add_html(struct markup *markup, const struct report *report);
