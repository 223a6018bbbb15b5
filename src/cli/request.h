/* From the settings to a report: the way that the report, recent and check all go. */
#pragma once

#include "cli/billing.h"
#include "gpuacct/query/query.h"

/* Set the first four, and leave the rest zero. */
struct report_request {
	struct settings *settings;
	const char *period; /* as period_parse() takes it, or NULL */
	/* For a command with a period of its own making; else NULL. */
	int (*make_period)(const struct settings *settings, const struct period_clock *clock,
			   struct period *period, struct error *err);
	bool doubts_pending; /* for check */

	struct zone zone, dump_zone;
	struct question question;
	struct question fetched; /* the same, over all the time that its report needs */
	struct dataset data;
	struct query query;
	struct billing billing;
	const struct dataset *counted; /* `data`, or a closed month's view of it */
	struct report report;
	char joined[40];
};

/* Take PERIOD, or YEAR MONTH, from a command's operands. */
int request_take_operands(struct report_request *request, char **operands, size_t count,
			  struct error *err);

/* Make the question and the query, and no more. request_run() does this too. */
int request_prepare(struct report_request *request, struct error *err);

/* After that, for an archive: take its zone, unless one was given. */
int request_take_archives_zone(struct report_request *request, struct error *err);

/* After that, for files: set the zone of their local times, if one was given. */
int request_set_files_zone(struct report_request *request, struct error *err);

/* From the operands to the exit status, which is `deliver`'s if there is a report. Releases it. */
int request_run(struct report_request *request, char **operands, size_t count,
		int (*deliver)(struct report_request *request));

void request_release(struct report_request *request);
