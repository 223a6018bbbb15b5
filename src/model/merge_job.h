/* The rule for the rows of one job. */
#pragma once

#include "gpuacct/model/run.h"

#define DROPPED UINT32_MAX /* as a run's `begin` */

/* qsort() passes no context, so each row brings its own. */
struct job_row {
	uint64_t job;
	struct run *run;
	struct run_set *set;
	uint32_t cluster;
	int64_t captured;
};

static inline void set_begin(struct run *run, uint32_t end_before)
{
	uint32_t begin = run->start ? GREATER(run->start, run->submit) : run->end;

	begin = GREATER(begin, end_before);
	run->begin = LESSER(begin, run->end);
}

/* Set each row's `begin`, which is DROPPED for those that others supersede. */
void merge_job(struct job_row *rows, size_t count);
