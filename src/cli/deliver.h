/* Getting a finished result out: to files, standard output and mail. */
#pragma once

#include "cli/request.h"

/* Write the report or its statements, warn and mail. Returns the exit status. */
int deliver_report(struct report_request *request);

/* Write `text` where the report would go, and the dump if there is one. */
int deliver_text(const struct report_request *request, struct buffer text, struct error *err);
