/* The warnings about single runs. */
#include <stdio.h>

#include "gpuacct/model/runaways.h"
#include "ledger/count/run_doubts.h"
#include "ledger/warnings/warnings.h"

/* Also where the cut has left nothing of it in the period, and so nothing for --where to pass. */
static void warn_of_forgotten(struct run_doubts *doubts, const struct run *run,
			      struct window so_far)
{
	const struct tally *tally = doubts->tally;
	const struct window counted = run->start ? run_window(run) : run_wait(run);
	const struct window cut = runaway_time_cut(tally->data, run);
	const int64_t gpus = selection_count(&tally->selection, run, RESOURCE_GPU);
	const int64_t seconds = window_length(window_overlap(window_around(counted, cut), so_far));
	char why[100];

	if (!(gpus || tally_charges_run(tally, run)) || !seconds ||
	    !tally->selection.labels[run->labels])
		return;
	if (run->start ? !windows_meet(cut, so_far) && !tally_takes_run(tally, run)
		       : !(tally->request.needs & TALLY_WAITS))
		return;
	snprintf(why, sizeof(why), ", which the controller does not know, so it %s until %s",
		 run->start ? "counts" : "waits",
		 zone_format(tally->question->zone, run->end).text);
	run_doubts_add(doubts, run, WARNING_RUNAWAY, run->start ? gpus * seconds : 0, why);
}

/* A file of later times would show the job if it still ran. */
static void warn_of_open(struct run_doubts *doubts, const struct run *run, struct window so_far)
{
	const struct tally *tally = doubts->tally;
	char why[120];

	if (run->end >= so_far.until || !tally->selection.labels[run->labels] ||
	    !(selection_count(&tally->selection, run, RESOURCE_GPU) ||
	      tally_charges_run(tally, run)))
		return;
	for (const struct source **source = tally->sources; *source; source++)
		if (run->end < so_far.since && windows_meet((*source)->window, so_far))
			return;
	snprintf(why, sizeof(why),
		 ", which has no End, so without Elapsed or --now it counts until %s",
		 zone_format(tally->question->zone, run->end).text);
	run_doubts_add(doubts, run, WARNING_COVERAGE_GAP, 0, why);
}

static void warn_of_run(struct run_doubts *doubts, const struct run *run, int64_t held_s)
{
	const struct tally *tally = doubts->tally;
	const struct selection *selection = &tally->selection;
	int64_t gpus = selection_count(selection, run, RESOURCE_GPU);
	int64_t outside_s = window_length(run_window(run)) - held_s;

	if ((gpus || tally_charges_run(tally, run)) &&
	    runaway_is_overdue(&tally->data->runs, run, tally->question->now) &&
	    !runaway_is_forgotten(tally->data, run))
		run_doubts_add(doubts, run, WARNING_RUNAWAY, gpus * held_s,
			       ", which is over a day past its time limit, and still counts");
	if (tally->request.is_unclipped && gpus && outside_s > 0)
		run_doubts_add(doubts, run, WARNING_UNCLIPPED, gpus * outside_s, "");
	if (!tally_charges_run(tally, run) && (selection_count(selection, run, RESOURCE_SHARD) ||
					       selection_count(selection, run, RESOURCE_MPS)))
		run_doubts_add(doubts, run, WARNING_FRACTIONAL_GPUS, 0, "");
}

void warn_of_runs(const struct tally *tally, struct warnings *warnings)
{
	const struct run_set *set = &tally->data->runs;
	const struct window so_far = question_so_far(tally->question);
	struct run_doubts doubts = { tally, .warnings = warnings };
	bool look_at_all = tally->request.is_unclipped;

	VECTOR_EACH(share, &set->shares)
		look_at_all |= share->count[RESOURCE_SHARD] || share->count[RESOURCE_MPS];
	VECTOR_EACH(run, &set->runs) {
		if (run->ending != RUN_FINISHED && runaway_is_forgotten(tally->data, run))
			warn_of_forgotten(&doubts, run, so_far);
		if (run->ending == RUN_OPEN && run_is_unfinished(run))
			warn_of_open(&doubts, run, so_far);
		if ((look_at_all || run_is_unfinished(run)) && tally_takes_run(tally, run) &&
		    windows_meet(run_window(run), so_far))
			warn_of_run(&doubts, run,
				    window_length(window_overlap(run_window(run), so_far)));
	}
}
