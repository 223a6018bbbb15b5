/* --each: one report for each user, account or group. */
#pragma once

#include "cli/request.h"

/* Before any work, with the tables read: what goes with --each, and what needs it. */
int statements_check(const struct settings *settings, struct error *err);

/*
 * Make all statements, then warn, write and mail. The request's report has a row for each. Returns
 * the exit status.
 */
int statements_deliver(const struct report_request *request);
