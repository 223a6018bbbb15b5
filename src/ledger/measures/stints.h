/*
 * Which readings count. A run's time is cut wherever one of its readings begins or ends. In each
 * stretch the origin that measured most counts, once for each GPU, up to the GPUs that were held.
 */
#pragma once

#include "gpuacct/model/run_readings.h"
#include "gpuacct/model/selection.h"

/* A reading in one such stretch. */
struct stint {
	const struct reading *reading;
	uint32_t since, until;
	bool tells_busy, tells_energy;
	bool is_never_busy; /* its GPU did nothing in the run, within the period */
};

/* Passes once over the runs, and holds the stints of one. Set the first three members to begin. */
struct stints {
	const struct selection *selection; /* other runs, and those outside the period, have none */
	struct window period;
	bool is_unclipped;
	bool has_busy, has_energy, has_memory; /* some run that was passed */

	size_t passed;
	VECTOR(struct stint) list; /* of the last of those, by time */
	struct run_readings readings;
	VECTOR(struct candidate) open;
	struct gpu_marks *gpus; /* by name */
	size_t poll_mark;
	int64_t held_gpus, joules;
};

struct run_work {
	struct work all;
	int64_t never_busy_s;
};

/* What all of a run's GPUs did in a window. No later run may have been asked about. */
struct run_work stints_add_up(struct stints *stints, const struct run *run, struct window window);

/* Pass the rest of the runs. After a failure, the figures that it gave were not whole. */
int stints_finish(struct stints *stints, struct error *err);

void stints_release(struct stints *stints);
