/* What sacctmgr tells of slurmdbd's settings, and of the names that it knows. */
#pragma once

#include "gpuacct/model/filter.h"
#include "gpuacct/slurm/commands.h"

/* Fill slurm->config, if it is still empty. */
int accounting_config(struct slurm *slurm, struct error *err);

/* The release of Slurm's commands, such as 2205; 0 if it is not known. */
int accounting_release(struct slurm *slurm);

/* How far a setting such as PurgeJobAfter reaches by the real clock; 0 for not at all. */
int64_t accounting_purged_until(struct slurm *slurm, const char *setting);

/* Fill an empty tree with all of today's, as that of a window, or leave it empty. */
int accounting_tree(struct slurm *slurm, struct window window, int64_t taken,
		    struct account_tree *tree, struct error *err);

/* Start those two commands early. */
void accounting_config_ahead(struct slurm *slurm);
void accounting_tree_ahead(struct slurm *slurm);

/* Add the names that Slurm has of a facet. */
int accounting_names(struct slurm *slurm, enum facet facet, struct intern *names,
		     struct error *err);

/* Add the clusters that have events of late, which with no -M is the local one. */
int accounting_local_cluster(struct slurm *slurm, struct intern *names, struct error *err);

/* Add the clusters that were deleted. slurmdbd keeps their jobs, but `-M all` leaves them out. */
int accounting_deleted_clusters(struct slurm *slurm, struct intern *deleted, struct error *err);

/* Add the clusters of a member's federation, if it is in one. */
int accounting_federation(struct slurm *slurm, const char *member, struct intern *clusters,
			  struct error *err);
