/* What sacctmgr tells of slurmdbd's settings, and of the names that it knows. */
#pragma once

#include "gpuacct/model/filter.h"
#include "gpuacct/slurm/commands.h"

/* Fill slurm->config, if it is still empty. */
int accounting_config(struct slurm *slurm, struct error *err);

/* All of the tree, as it is `now`, or nothing. */
int accounting_tree(struct slurm *slurm, int64_t now, struct account_tree *tree, struct error *err);

/* Start those two commands early. */
void accounting_config_ahead(struct slurm *slurm);
void accounting_tree_ahead(struct slurm *slurm);

/* Add the names that Slurm has of a facet. */
int accounting_names(struct slurm *slurm, enum facet facet, struct intern *names,
		     struct error *err);

/* Add the clusters that have events of late, which with no -M is the local one. */
int accounting_local_cluster(struct slurm *slurm, struct intern *names, struct error *err);

/* The user from whom a daemon with this configuration hides a kind of data: us, or NULL. */
const char *accounting_hidden_from(struct slurm *slurm, struct span config, const char *kind);
