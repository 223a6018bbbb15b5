/* The warnings about sources, capacity and single runs. */
#include <stdio.h>

#include "gpuacct/model/runaways.h"
#include "ledger/ledger.h"

static void warn_of_sources(struct ledger *ledger)
{
	struct warnings *warnings = &ledger->report->warnings;
	const struct source *metered = NULL, *other = NULL;

	warnings_merge(warnings, &ledger->data->warnings);
	for (size_t i = 0; ledger->sources[i]; i++) {
		const struct source *source = ledger->sources[i];
		struct warnings own = source->warnings;

		/* Other sources may make up for this one: see coverage.c. */
		own.of[WARNING_PRIVATE_DATA].count = 0;
		warnings_merge(warnings, &own);
		*(source->kind == SOURCE_METER ? &metered : &other) = source;
	}
	if (metered && other)
		warnings_add(warnings, WARNING_MIXED_SOURCES, 1, "%s and %s", metered->name,
			     other->name);
}

static void warn_of_capacity(struct ledger *ledger)
{
	const struct question *question = ledger->question;
	const struct zone *zone = question->zone;
	struct report *report = ledger->report;
	int64_t available_s = available_in(ledger, question_so_far(question)).available_s;
	struct buffer *about = &ledger->scratch;

	if (question->period.window.until > question->now) {
		buffer_reset(about);
		buffer_printf(about, "it is now %s", zone_format(zone, question->now).text);
		if (available_s > 0)
			buffer_printf(about, ", and %.2f%% of the GPU time so far was used",
				      cell_percent(report->gpu_seconds, available_s).real);
		warnings_add(&report->warnings, WARNING_PARTIAL_WINDOW, 1, "%s",
			     buffer_string(about));
	}
	if (!report->capacity.source)
		return;

	if (report->gpu_seconds > available_s)
		warnings_add(&report->warnings, WARNING_OVER_CAPACITY, 1, "%.2f GPU-hours of %.2f",
			     cell_hours(report->gpu_seconds).real, cell_hours(available_s).real)
			->gpu_seconds = report->gpu_seconds - available_s;
	VECTOR_EACH(span, &ledger->resolved.spans) {
		if (span->kind != SPAN_GUESS && span->kind != SPAN_MISMATCH)
			continue;
		warnings_add(&report->warnings, WARNING_CAPACITY_TODAY, 1, "%s, from %s to %s",
			     ledger->resolved.origin == CAPACITY_SINFO ? "today's sinfo stands in"
			     : span->kind == SPAN_MISMATCH
				     ? "Slurm's history does not match today's nodes"
				     : "there is no whole record of it",
			     zone_format(zone, span->window.since).text,
			     zone_format(zone, span->window.until).text);
	}
}

/* Also where the cut has left nothing of it in the period, and so nothing for --where to pass. */
static void warn_of_forgotten(struct ledger *ledger, const struct run *run, struct window so_far)
{
	const struct window counted = run->start ? run_window(run) : run_wait(run);
	const struct window cut = runaway_time_cut(ledger->data, run);
	const int64_t gpus = selection_count(&ledger->selection, run, RESOURCE_GPU);
	const int64_t seconds = window_length(window_overlap(window_around(counted, cut), so_far));
	char why[100];

	if (!gpus || !seconds || !ledger->selection.labels[run->labels])
		return;
	if (run->start ? !windows_meet(cut, so_far) && !ledger_takes_run(ledger, run)
		       : !(plan_measures(ledger->plan) & BIT(MEASURE_QUEUE)))
		return;
	snprintf(why, sizeof(why), ", which the controller does not know, so it %s until %s",
		 run->start ? "counts" : "waits",
		 zone_format(ledger->question->zone, run->end).text);
	warn_about_run(ledger, run, WARNING_RUNAWAY, run->start ? gpus * seconds : 0, why);
}

static void warn_of_run(struct ledger *ledger, const struct run *run, int64_t held_s)
{
	const struct selection *selection = &ledger->selection;
	int64_t gpus = selection_count(selection, run, RESOURCE_GPU);
	int64_t outside_s = window_length(run_window(run)) - held_s;

	if (gpus && runaway_is_overdue(&ledger->data->runs, run, ledger->question->now) &&
	    !runaway_is_forgotten(ledger->data, run))
		warn_about_run(ledger, run, WARNING_RUNAWAY, gpus * held_s,
			       ", which is over a day past its time limit, and still counts");
	if (ledger->plan->is_unclipped && gpus && outside_s > 0)
		warn_about_run(ledger, run, WARNING_UNCLIPPED, gpus * outside_s, "");
	if (selection_count(selection, run, RESOURCE_SHARD) ||
	    selection_count(selection, run, RESOURCE_MPS))
		warn_about_run(ledger, run, WARNING_FRACTIONAL_GPUS, 0, "");
}

static void warn_of_runs(struct ledger *ledger)
{
	const struct run_set *set = &ledger->data->runs;
	struct window so_far = question_so_far(ledger->question);
	bool look_at_all = ledger->plan->is_unclipped;

	VECTOR_EACH(share, &set->shares)
		look_at_all |= share->count[RESOURCE_SHARD] || share->count[RESOURCE_MPS];
	if (!look_at_all && !ledger->has_unfinished_run && !ledger->data->words.count)
		return;
	VECTOR_EACH(run, &set->runs) {
		if (runaway_is_forgotten(ledger->data, run))
			warn_of_forgotten(ledger, run, so_far);
		if ((look_at_all || run_is_unfinished(run)) && ledger_takes_run(ledger, run) &&
		    windows_meet(run_window(run), so_far))
			warn_of_run(ledger, run,
				    window_length(window_overlap(run_window(run), so_far)));
	}
}

void warn_of_jobs(struct ledger *ledger)
{
	warn_of_sources(ledger);
	warn_of_gaps(ledger);
}

void warn_of_figures(struct ledger *ledger)
{
	warn_of_capacity(ledger);
	warn_of_runs(ledger);
	/* A statement has too few of the runs to tell, and takes this from the whole report. */
	if (!ledger->plan->statement)
		warn_of_untracked(ledger);
	warn_of_duplicates(ledger);
}

void ledger_warn(struct ledger *ledger)
{
	struct warning *warnings = ledger->report->warnings.of;

	warn_of_figures(ledger);
	if (!ledger->plan->statement) {
		warn_of_unmatched(ledger);
		where_warn(ledger);
	}
	warn_of_unmeasured(ledger);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++)
		if (!warnings[code].count)
			warnings[code] = ledger->ranking_warnings.of[code];
}
