/* How many jobs waited in a record, and the doubts about that. */
#pragma once

#include "gpuacct/model/tasks.h"
#include "ledger/count/tally.h"

struct waits {
	struct tally *tally;
	struct task_counts tasks;
	MAP(const struct run *) federated; /* by job and user: the record whose cluster counts */
	bool has_raw_ids;
};

void waits_begin(struct waits *waits, struct tally *tally);
int64_t waits_count_jobs(struct waits *waits, const struct run *run, bool warns);
void waits_release(struct waits *waits);
