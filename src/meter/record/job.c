#include "gpuacct/meter/record/job.h"

#include <stdlib.h>

#include "gpuacct/base/io.h"
#include "gpuacct/busy/records.h"

/* The name becomes a cell, and part of a file's name. */
static int find_name(const char *variable, const char **name, struct error *err)
{
	*name = io_variable(variable);
	if (!*name || **name == '.' || strchr(*name, ':') || !records_can_name(span_of(*name)))
		return error_set(err, "%s is not a name; leave it as slurmd sets it", variable);
	return 0;
}

/*
 * CUDA's list has UUIDs for MIG slices, and from 25.11 perhaps for all. 20.11 has only that list.
 */
static const char *find_gpus(void)
{
	const char *visible = io_variable("CUDA_VISIBLE_DEVICES"),
		   *own = io_variable("SLURM_JOB_GPUS");

	if (visible && strstr(visible, "MIG-"))
		return NULL;
	if (visible && (span_starts(span_of(visible), "GPU-") || (!own && is_digit(*visible))))
		return visible;
	return own;
}

int recorded_job_find(struct recorded_job *job, struct error *err)
{
	const char *context = io_variable("SLURM_SCRIPT_CONTEXT"),
		   *id = io_variable("SLURM_JOB_ID");
	int64_t number;

	*job = (struct recorded_job){ .is_epilog = context && strcmp(context, "epilog_slurmd") == 0,
				      .gpus = find_gpus() };
	if (!context || (!job->is_epilog && strcmp(context, "prolog_slurmd") != 0))
		return error_set(err,
				 "SLURM_SCRIPT_CONTEXT is %.80s; run this from the scripts that "
				 "Prolog and Epilog name in slurm.conf",
				 context ? context : "not set");
	if (!id || !span_to_number(span_of(id), &number) || number == 0 || number > UINT32_MAX)
		return error_set(err, "SLURM_JOB_ID is not a job's id; leave it as slurmd sets it");
	job->id = (uint32_t)number;
	if (find_name("SLURM_CLUSTER_NAME", &job->cluster, err) < 0)
		return -1;
	return find_name("SLURMD_NODENAME", &job->node, err);
}
