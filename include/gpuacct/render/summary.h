/* The few words that sum a report up, in a banner, a title or a subject. All are printable. */
#pragma once

#include "gpuacct/ledger/report.h"

/* "54.99%", or for `recent`, "55%". With no percentage, "11439.48 GPU-hours". */
void summary_add_figure(struct buffer *out, const struct report *report);

/* "€1,204.50 for GPU use, March 2025 (account physics on cluster lab)" */
void summary_add_answer(struct buffer *out, const struct report *report);

/*
 * The same, but with no filter it is "GPU usage, 2025-03: 54.99%", which mail rules may look for.
 */
void summary_add_subject(struct buffer *out, const struct report *report);

/* For --compare: "+12.50% on 2025-02 (10168.43 GPU-hours, 49.10%)". */
void summary_add_change(struct buffer *out, const struct report *report);

/* "These are the first 100 of 10,000 rows. ..." */
void summary_add_omission(struct buffer *out, size_t shown, size_t all);

/* What "busy" means, and how much was not measured. For a report that shows busy time. */
void summary_add_busy(struct buffer *out, const struct report *report);
