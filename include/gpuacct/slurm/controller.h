/* What a cluster's controller tells of today. A `cluster` of "" is the local one. */
#pragma once

#include "gpuacct/model/nodes.h"
#include "gpuacct/slurm/commands.h"

int controller_config(struct slurm *slurm, const char *cluster, struct buffer *config,
		      struct error *err);

/* Whether, by its config, it powers nodes up for jobs. */
bool controller_resumes_nodes(struct span config);

/* Add JobID and JobIDRaw of each job that it has, or just had. False if it shows only some. */
bool controller_jobs(struct slurm *slurm, const char *cluster, struct intern *jobs);

/* Add all of its nodes, as those of the cluster `name`, or none. */
int controller_nodes(struct slurm *slurm, const char *cluster, const char *name,
		     struct inventory *inventory, struct error *err);

/* Give those nodes their CPUs and memory. */
int controller_node_sizes(struct slurm *slurm, const char *cluster, const char *name,
			  struct inventory *inventory, struct error *err);

/* The same from what `scontrol -o show node` printed. Returns how many nodes it told of. */
size_t controller_parse_sizes(struct span text, const char *name, struct inventory *inventory);

/* Add the local cluster's name, if slurm.conf is a file here that says it and no fed_display. */
bool controller_name_in_file(struct intern *names);

/* Whether a job, by its JobIDRaw, is on a node of the local cluster: 1, 0, or -1. */
int controller_has_job_on(struct slurm *slurm, uint32_t job, const char *node, struct error *err);

/* The number of GPUs on a node of the local cluster, or -1. */
int64_t controller_gpus_on(struct slurm *slurm, const char *node, struct error *err);
