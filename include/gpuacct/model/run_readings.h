/* Which readings belong to a run: those of its cluster and job that meet it in time. */
#pragma once

#include "gpuacct/model/run.h"

/* All zero to begin with. One list serves for run after run. */
struct run_readings {
	VECTOR(const struct reading *) found;
	struct buffer job_name;
	bool takes_doubtful;
};

/* Fill the list from a tidy set, which need not be the run's own. */
void run_readings_find(struct run_readings *list, const struct reading_set *readings,
		       const struct run_set *set, const struct run *run, struct window window);

void run_readings_release(struct run_readings *list);

/* A reading of all of a run's time, with no figures yet, and with names in set->readings. */
struct reading run_readings_blank(struct run_set *set, const struct run *run);

/* Tidy the readings of merged runs, and drop those that belong to none. */
void run_readings_prune(struct run_set *set);
