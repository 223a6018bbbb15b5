/*
 * How an epilog finds its job's recorder. A recorder locks the byte at its job's
 * id in one empty file under /run, and the kernel tells who holds it. Unlike a
 * pid in a file, that cannot outlive the process.
 */
#pragma once

#include "gpuacct/meter/record/job.h"

/* Hold the job's lock until this process ends. */
int record_lock_take(const struct recorded_job *job, struct error *err);

/*
 * End the lock's holder, if any: with TERM, and if that takes too long with KILL, which is an
 * error.
 */
int record_lock_stop_holder(const struct recorded_job *job, struct error *err);
