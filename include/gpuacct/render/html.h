/* The report as HTML for a mail client. For a browser, see render_html(). */
#pragma once

#include "gpuacct/ledger/report.h"

/* `excerpt` has the first rows of a report that has `all_rows`. */
void html_add_mail(const struct report *excerpt, size_t all_rows, struct buffer *out);
