/* Getting a finished result out: to files, standard output and mail. */
#pragma once

#include "cli/request.h"

/*
 * Write the dump if there is one, `result` to -o if there is one, and `shown`
 * to standard output. No file is replaced unless all of it succeeds.
 */
int deliver_bytes(const struct report_request *request, struct span result, struct span shown,
		  struct error *err);

/* How to render for where the output goes. */
struct render_options deliver_options(const struct settings *settings);

/* Render the report, warn, write and mail. Returns the exit status. */
int deliver_report(const struct report_request *request);
