/* Usage against capacity over time, for a chart. */
#pragma once

#include "ledger/available.h"

/* For a chart: about as many steps as fit across a phone. */
static inline enum period_unit trend_unit_for(struct window window)
{
	int64_t days = window_length(window) / DAY_S;

	if (days <= 45)
		return PERIOD_DAY;
	if (days <= 250)
		return PERIOD_WEEK;
	return days <= 1500 ? PERIOD_MONTH : PERIOD_YEAR;
}

/* Count again what a tally counted, by the steps of the chart. */
int trend_make(const struct tally *tally, const struct available *available, struct report *report,
	       struct error *err);
