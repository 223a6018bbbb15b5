/*
 * How many jobs a record stands for. The tasks of an array that have not started share one, such as
 * 12_[3-9]. Slurm updates its range only some time after a task leaves it, and two captures show
 * two ranges, so a task counts only in the record that tells most about it.
 */
#pragma once

#include "gpuacct/model/run.h"

struct task_count {
	int64_t tasks;
	bool is_cut; /* sacct did not print all of the range, so there are more */
};

/* All zero to begin with. */
struct task_counts {
	MAP(struct task_count) of_run; /* by its place in the set */
};

/* The set must be merged. */
void task_counts_make(struct task_counts *counts, const struct run_set *set);
struct task_count task_count_of(const struct task_counts *counts, const struct run_set *set,
				const struct run *run);
void task_counts_release(struct task_counts *counts);
