#include "query/long_runs.h"

#include "gpuacct/base/windows.h"

void long_runs_find(struct long_runs *runs, const struct run_set *set, struct window period)
{
	runs->list.count = 0;
	runs->reach = period;
	VECTOR_EACH(run, &set->runs) {
		const uint32_t since = run->submit && (!run->start || run->submit < run->start)
					       ? run->submit
					       : run->start;
		const struct window window = { since ? since : run->end,
					       run->ending == RUN_OPEN ? INT64_MAX
								       : run->end + INT64_C(1) };

		/* A later sighting may take an unfinished one into the period. */
		if (window.since >= period.until || window_holds(period, window) ||
		    (run->ending == RUN_FINISHED && window.until <= period.since))
			continue;
		*VECTOR_PUSH(&runs->list) = (struct long_run){ window, run_captured(set, run) };
		runs->reach = window_around(runs->reach, window);
	}
}

bool long_runs_may_change(const struct long_runs *runs, const struct dataset *head)
{
	VECTOR_EACH(source, &head->sources) {
		/* A run that ends on a window's first instant is in it. */
		const struct window window = { source->window.since, source->window.until + 1 };

		VECTOR_EACH(run, &runs->list)
			if (windows_meet(run->window, window) &&
			    ((source->kind != SOURCE_SLURM && !source->is_stated) ||
			     source->taken > run->captured))
				return true;
	}
	return false;
}
