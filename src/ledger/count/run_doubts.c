#include "ledger/ledger.h"

#include <stdio.h>

void warn_about_run(struct ledger *ledger, const struct run *run, enum warning_code code,
		    int64_t gpu_seconds, const char *why)
{
	const struct run_set *set = &ledger->data->runs;
	struct warning *warning = &ledger->report->warnings.of[code];
	const struct run **example = &ledger->examples[code];
	const char *user = run_label(set, run, FIELD_USER);

	warning->count++;
	if (__builtin_add_overflow(warning->gpu_seconds, gpu_seconds, &warning->gpu_seconds))
		warning->gpu_seconds = INT64_MAX;

	/* The earliest is the example, so that the order of the rows does not show. */
	if (*example && (run->begin != (*example)->begin ? run->begin > (*example)->begin
							 : run->job >= (*example)->job))
		return;
	*example = run;
	buffer_reset(&ledger->scratch);
	job_id_format(set, run->job, &ledger->scratch);
	snprintf(warning->example, sizeof(warning->example), "%s%.40s of %.80s from %s%s",
		 run->job ? "job " : "a job", buffer_string(&ledger->scratch),
		 *user ? user : UNKNOWN_NAME,
		 zone_format(ledger->question->zone, run->start ? run->begin : run_ready(run)).text,
		 why);
}
