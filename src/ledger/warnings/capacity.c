/* The warnings about the capacity as a whole. */
#include "ledger/warnings/warnings.h"

void warn_of_capacity(const struct tally *tally, const struct available *available,
		      const char *scope, struct warnings *warnings)
{
	const struct question *question = tally->question;
	const struct report_capacity so_far =
		available_in(available, tally, &tally->total,
			     &(struct extent){ .window = question_so_far(question) });
	const struct cell percent = used_percent(&tally->total, &so_far);
	SCOPED(buffer) used = { 0 };

	warnings_merge(warnings, &available->doubts);
	if (available->matches_no_node)
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1, "no node matches %s", scope);
	if (percent.kind != CELL_UNKNOWN)
		buffer_printf(&used, ", and %.2f%% of the GPU time so far was used", percent.real);
	if (question->period.window.until > question->now)
		warnings_add(warnings, WARNING_PARTIAL_WINDOW, 1, "it is now %s%s",
			     zone_format(question->zone, question->now).text, buffer_string(&used));
	warnings->of[WARNING_OVER_CAPACITY].gpu_seconds +=
		available_warn_if_over(&tally->total, &so_far, "", warnings);
}
