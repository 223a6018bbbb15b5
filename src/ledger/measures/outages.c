#include "ledger/measures/outages.h"

static int by_cause(const struct outage *a, const struct outage *b)
{
	int order = strverscmp(a->node, b->node);

	if (order == 0)
		order = strcmp(a->cluster, b->cluster);
	if (order == 0)
		order = strcmp(a->reason, b->reason);
	return order ? order : COMPARE(a->is_planned, b->is_planned);
}

static int by_cause_then_time(const void *left, const void *right)
{
	const struct outage *a = left, *b = right;
	int order = by_cause(a, b);

	return order ? order : COMPARE(a->window.since, b->window.since);
}

static int by_importance(const void *left, const void *right)
{
	const struct outage *a = left, *b = right;

	if (a->is_planned != b->is_planned)
		return COMPARE(a->is_planned, b->is_planned);
	return a->gpu_seconds != b->gpu_seconds ? COMPARE(b->gpu_seconds, a->gpu_seconds)
						: by_cause_then_time(a, b);
}

/* One outage has a span for each type of GPU, in each dump or week that saw it. */
static void join_parts(struct report *report)
{
	struct outage *last = NULL;

	VECTOR_SORT(&report->outages, by_cause_then_time);
	VECTOR_EACH(part, &report->outages) {
		if (last && by_cause(last, part) == 0 && part->window.since <= last->window.until) {
			last->window.until = GREATER(last->window.until, part->window.until);
			last->gpu_seconds += part->gpu_seconds;
			continue;
		}
		last = last ? last + 1 : report->outages.items;
		*last = *part;
	}
	report->outages.count = last ? (size_t)(last - report->outages.items) + 1 : 0;
}

void outages_list(const struct available *available, const struct tally *tally,
		  struct report *report)
{
	const struct resolved_capacity *resolved = &available->resolved;

	report->lists_outages =
		resolved->is_known && (available->splits & resolved->facets & BY_NODE);
	if (!report->lists_outages)
		return;
	VECTOR_EACH(span, &resolved->spans) {
		int64_t seconds;

		if (!span->node || (span->kind != SPAN_DOWN && span->kind != SPAN_PLANNED_DOWN))
			continue;
		seconds = windows_seconds(&tally->counted, span->window);
		if (seconds)
			*VECTOR_PUSH(&report->outages) = (struct outage){
				.cluster = intern_string(resolved->names, span->cluster),
				.node = intern_string(resolved->names, span->node),
				.reason = intern_string(resolved->names, span->reason),
				.window = span->window,
				.gpu_seconds = seconds * span->gpus,
				.is_planned = span->kind == SPAN_PLANNED_DOWN,
			};
	}
	join_parts(report);
	VECTOR_SORT(&report->outages, by_importance);
}
