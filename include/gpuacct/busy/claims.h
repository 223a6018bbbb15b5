/*
 * A job's label on a GPU is only a claim, which a prolog made and an epilog may have failed to take
 * back. A reading that may be another job's is left out of reports, so its time is unmeasured.
 * Files keep it, since the doubt rests on which runs are at hand. Our own recorder is told its GPUs
 * by Slurm, and is believed.
 */
#pragma once

#include "gpuacct/model/run.h"

/*
 * Among the tidy readings of merged runs, mark as doubtful each one that Slurm's account does not
 * bear out:
 * - its node is not among its run's;
 * - its run has more GPUs with its label at one time than it held;
 * - its GPU has the label of another run at the same time.
 * Returns whether there are some and all are marked. *why then tells of the first.
 */
bool claims_sift(struct run_set *set, struct error *why);
