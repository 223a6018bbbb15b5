/* Which of a cluster's weeks a run of "gpuacct archive" visits, and in what order. */
#pragma once

#include "query/archive/week.h"

/* Set the archiver's first four and open its folder. Failures go to its archive. */
void night_run(struct archiver *archiver);
