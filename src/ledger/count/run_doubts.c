#include "ledger/count/run_doubts.h"

#include <stdio.h>

void run_doubts_add(struct run_doubts *doubts, const struct run *run, enum warning_code code,
		    int64_t gpu_seconds, const char *why)
{
	const struct run_set *set = &doubts->tally->data->runs;
	struct warning *warning = &doubts->warnings->of[code];
	const struct run **example = &doubts->examples[code];
	const char *user = run_label(set, run, FIELD_USER);
	SCOPED(buffer) id = { 0 };

	warning->count++;
	if (__builtin_add_overflow(warning->gpu_seconds, gpu_seconds, &warning->gpu_seconds))
		warning->gpu_seconds = INT64_MAX;
	if (*example && (run->begin != (*example)->begin ? run->begin > (*example)->begin
							 : run->job >= (*example)->job))
		return;
	*example = run;
	job_id_format(set, run->job, &id);
	snprintf(
		warning->example, sizeof(warning->example), "%s%.40s of %.80s from %s%s",
		run->job ? "job " : "a job", buffer_string(&id), name_or_unknown(user),
		zone_format(doubts->tally->question->zone, run->start ? run->begin : run_ready(run))
			.text,
		why);
}
