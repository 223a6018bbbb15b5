#include "ledger/compare.h"

#include <stdio.h>

#include "gpuacct/base/log.h"
#include "ledger/warnings/warnings.h"

static bool is_cut_short(const struct question *question)
{
	const struct period_clock clock = { question->zone, .now = question->now };
	struct error unused;
	struct period whole;

	return period_parse(question->period.label, &clock, &whole, &unused) == 0 &&
	       whole.window.until > question->period.window.until;
}

/* Rates may begin with the report's own period, and then only the earlier cost is not known. */
static int count_earlier(struct comparison *earlier, const struct ground *ground,
			 const struct tally *own, struct error *err)
{
	struct tally_request request = own->request;

	request.needs &= TALLY_COSTS;
	request.fields = 0;
	request.watch = NULL;
	request.budget_period = question_so_far(own->question);
	if (ground_count(ground, own->data, request, &earlier->tally, &earlier->warnings, err) == 0)
		return 0;
	if (!request.needs)
		return -1;
	log_debug("no previous_cost: %s", err->text);
	tally_release(&earlier->tally);
	request.needs = 0;
	return ground_count(ground, own->data, request, &earlier->tally, &earlier->warnings, err);
}

int compare_count(struct comparison *earlier, const struct ground *ground, const struct plan *plan,
		  struct tally *own, struct report *report, struct error *err)
{
	const struct question *question = &ground->question;
	const struct row *total = &earlier->tally.total;
	struct report_previous *previous = &report->previous;

	if (count_earlier(earlier, ground, own, err) < 0)
		return error_prefix(err, "for the earlier period %s", question->period.label);
	ground_warn(ground, &earlier->tally, plan, report->scope, &earlier->warnings);
	*previous = (struct report_previous){ true, question->period, is_cut_short(question),
					      .capacity = available_for(&ground->available,
									&earlier->tally) };
	if (warnings_lack_jobs(&earlier->warnings) || !window_length(question_so_far(question)))
		return 0;
	previous->gpu_seconds = cell_integer(row_held(total));
	previous->runs = cell_integer(total->runs);
	previous->used_percent = used_percent(total, &previous->capacity);
	VECTOR_EACH(row, &earlier->tally.rows)
		tally_add_row(own, row->keys, own->steps.items);
	return 0;
}

void compare_warn(const struct comparison *earlier, struct warnings *warnings)
{
	const char *label = earlier->tally.question->period.label;

	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		const struct warning *doubt = &earlier->warnings.of[code], own = warnings->of[code];

		if (doubt->count && own.count)
			snprintf(warnings->of[code].example, sizeof(own.example),
				 "%.260s; also in the earlier period, %s", own.example, label);
		else if (doubt->count)
			warnings_add(warnings, code, doubt->count,
				     "%.260s, in the earlier period, %s", doubt->example, label);
	}
}
