/*
 * The archive: gpuacct-archive(1) has its rules. In each of these, what goes wrong with one
 * cluster, week or file is given to query->notice, and the rest goes on; the error then sums it up.
 */
#pragma once

#include "gpuacct/query/query.h"

struct archive_update {
	bool has_period; /* else all that Slurm has */
	bool replaces;	 /* take the new answer whole, and set the old entries aside */
};

/* Bring the query's clusters and period up to date with Slurm. */
int archive_update(struct query *query, struct archive_update update, struct error *err);

/* Take in files that are read with query->reading. Nothing changes unless all can be. */
int archive_import(struct query *query, const char *const *paths, size_t count, bool has_period,
		   struct error *err);

/* Give a user's runs another name; or for NULL one that tells nothing, and no job names. */
int archive_rename(struct query *query, const char *user, const char *name, struct error *err);

/*
 * If a path is an archive, or one cluster's folder of it, and holds nothing else: make it the
 * query's, to be read with no word from sacct.
 */
bool archive_take_path(struct query *query, const char *path);

/* For a report: fill query->clusters, with no word from Slurm if that can be done. */
int archive_find_clusters(struct query *query, struct error *err);

/* Set the zone of the data's defaults, from the query's clusters or else all that are stored. */
void archive_find_zone(struct query *query);

/* The same from the dumps below a path, for an archive that they will begin. */
void archive_find_files_zone(struct query *query, const char *path);

/* If a path is an archive, give merged runs the names that it has for them. */
void archive_apply_names(struct query *query, const char *path);

/*
 * For a report's merged runs: add OLD=NEW to `changes` for each user whom Slurm now calls
 * otherwise, and to `given` the names that only the archive may have.
 */
int archive_find_renamed(struct query *query, struct intern *changes, struct intern *given,
			 struct error *err);
