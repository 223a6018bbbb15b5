/* The time that a request is about. */
#pragma once

#include "cli/request.h"

/* Set the zone, the clock and the period, as far as the command line tells them. */
int request_set_times(struct report_request *request, const char *zone, struct error *err);

/* The period is then the windows of our dumps, and all that other files hold. */
int request_take_period_from_files(struct report_request *request, struct error *err);

/* Set the plan's earlier period, if it compares. */
int request_find_earlier(struct report_request *request, struct error *err);
