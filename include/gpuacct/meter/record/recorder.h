/* The process that a prolog leaves behind, which measures one job's GPUs on one node. */
#pragma once

#include "gpuacct/meter/record/job.h"
#include "gpuacct/meter/totals.h"

struct recorder_plan {
	struct recorded_job job;
	const char *dir;
	const char *devices; /* --device, or NULL */
	notice_printer *notice;
	int started; /* a descriptor, which is closed after the first sample */
};

/*
 * Record until TERM comes, or the job is seen to be over. Call it once, and
 * then _exit(): threads are left running. If it hangs, ALRM ends the process.
 */
int recorder_run(const struct recorder_plan *plan, struct error *err);
