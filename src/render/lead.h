/* The answer that a page, a mail or a subject leads with. All that is added is printable. */
#pragma once

#include "gpuacct/ledger/report.h"

enum lead {
	LEAD_USE, /* how full the GPUs were */
	LEAD_HOURS,
	LEAD_COST,
	LEAD_DUE,
	LEAD_BUDGET, /* how much of the one budget is spent */
};

enum lead lead_of(const struct report *report);

/* Whether to set the use against capacity. If it is only some people's, the rest was not unused. */
bool lead_has_capacity(const struct report *report);

/* Of a page: whether the sources lack the jobs of some of its time. */
bool lead_has_gaps(const struct report *report);

/* A cell of the one budget that all rows share, such as BUDGET_LEFT. */
struct cell lead_budget_cell(const struct report *report, size_t place);

/* Of all the rows. Unknown if the report is not priced. */
struct cell lead_cost(const struct report *report);

/* "54.99%", "11,439.48" or "€1,204.50". */
void lead_add_figure(struct buffer *out, const struct report *report);

/* Add "`up` 3.1 points" or "`down` 12.5% in hours". False if there is nothing to compare. */
bool lead_add_change(struct buffer *out, const struct report *report, const char *up,
		     const char *down);

/* "March 2025", or for `recent`, "14 days to 17 March 2025". */
void lead_add_period(struct buffer *out, const struct report *report);

/* "account physics on cluster lab". Nothing if there is no filter, and the cluster has no name. */
void lead_add_scope(struct buffer *out, const struct report *report);
