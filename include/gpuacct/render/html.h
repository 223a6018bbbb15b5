/* The report as HTML for a mail client. For a browser, see render_html(). */
#pragma once

#include "gpuacct/ledger/report.h"

/* Fill `out`, with as many of the first rows as leave a document that `fits`. */
void html_add_mail(const struct report *report, bool (*fits)(struct span html), struct buffer *out);
