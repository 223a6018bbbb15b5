/* The warnings about the capacity as a whole. */
#include "ledger/warnings/warnings.h"

void warn_of_capacity(const struct tally *tally, const struct available *available,
		      const char *scope, struct warnings *warnings)
{
	const struct question *question = tally->question;
	const struct report_capacity so_far =
		available_in(available, NULL, &tally->counted, question_so_far(question));
	const int64_t used_s = row_held(&tally->total);
	struct buffer used = { 0 };

	warnings_merge(warnings, &available->doubts);
	if (available->matches_no_node)
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1, "no node matches %s", scope);
	if (so_far.available_s > 0)
		buffer_printf(&used, ", and %.2f%% of the GPU time so far was used",
			      cell_percent(used_s, so_far.available_s).real);
	if (question->period.window.until > question->now)
		warnings_add(warnings, WARNING_PARTIAL_WINDOW, 1, "it is now %s%s",
			     zone_format(question->zone, question->now).text, buffer_string(&used));
	if (so_far.source && used_s > so_far.available_s)
		warnings_add(warnings, WARNING_OVER_CAPACITY, 1, "%.2f GPU-hours of %.2f",
			     cell_hours(used_s).real, cell_hours(so_far.available_s).real)
			->gpu_seconds = used_s - so_far.available_s;
	buffer_release(&used);
}
