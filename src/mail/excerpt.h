/* As much of a report as the body of a mail can take. */
#pragma once

#include "gpuacct/ledger/report.h"

struct excerpt {
	struct report report; /* borrows from the whole one; never for report_release() */
	struct intern shortened;
};

/* The first `rows` rows at most, with long names cut short. The totals stay whole. */
void excerpt_take(struct excerpt *excerpt, const struct report *whole, size_t rows);
void excerpt_release(struct excerpt *excerpt);
