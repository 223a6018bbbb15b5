/* Runs that may be counted twice: as the task 12_3 in one file, and by its JobIDRaw in another. */
#include "ledger/count/run_doubts.h"
#include "ledger/warnings/warnings.h"

struct likeness {
	uint32_t cluster, user, gpus;
	uint32_t end;
};

static struct likeness likeness_of(const struct run_set *set, const struct run *run)
{
	const struct labels *labels = run_set_labels(set, run->labels);

	return (struct likeness){ labels->of[FIELD_CLUSTER], labels->of[FIELD_USER],
				  run_allocation(set, run)->gpus,
				  run->ending == RUN_FINISHED ? run->end : run->start };
}

static bool mixes_ids(const struct tally *tally)
{
	bool has[2] = { false, false };

	for (const struct source **source = tally->sources; *source; source++)
		has[(*source)->has_raw_ids] |=
			(*source)->kind != SOURCE_METER && !((*source)->lacks & BIT(FIELD_JOB));
	return has[0] && has[1];
}

void warn_of_duplicates(const struct tally *tally, struct warnings *warnings)
{
	const struct run_set *set = &tally->data->runs;
	const struct window so_far = question_so_far(tally->question);
	struct run_doubts doubts = { tally, .warnings = warnings };
	MAP(bool) tasks = { 0 };

	for (int wants_plain = 0; wants_plain < 2 && mixes_ids(tally); wants_plain++) {
		VECTOR_EACH(run, &set->runs) {
			struct likeness by_end = likeness_of(set, run), by_start = by_end;
			int64_t gpu_seconds =
				selection_count(&tally->selection, run, RESOURCE_GPU) *
				window_length(window_overlap(run_window(run), so_far));

			by_start.end = run->start;
			if (!gpu_seconds || !tally_takes_run(tally, run) ||
			    job_id_is_plain(run->job) != wants_plain)
				continue;
			/* A task whose JobIDRaw is known has already been matched. */
			if (!wants_plain && !run_raw_job(set, run)) {
				*MAP_ADD(&tasks, BYTES_OF(by_end), NULL) = true;
				*MAP_ADD(&tasks, BYTES_OF(by_start), NULL) = true;
			} else if (wants_plain && (MAP_FIND(&tasks, BYTES_OF(by_end)) ||
						   MAP_FIND(&tasks, BYTES_OF(by_start)))) {
				run_doubts_add(&doubts, run, WARNING_POSSIBLE_DUPLICATES,
					       gpu_seconds, "");
			}
		}
	}
	MAP_RELEASE(&tasks);
}
