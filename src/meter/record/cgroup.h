/*
 * Leaving the prolog's cgroup. Under PrologFlags=RunInJob that is a step's, and Slurm drains the
 * node if it does not empty. Otherwise it is slurmd's, where a process can make a restart fail.
 */
#pragma once

#include "gpuacct/meter/totals.h"

/*
 * Move this process to a scope of its own, where systemd runs. Staying in a step's cgroup is an
 * error. Staying in another, though systemd runs, is only a notice.
 */
int record_cgroup_leave(uint32_t job, notice_printer *notice, struct error *err);
