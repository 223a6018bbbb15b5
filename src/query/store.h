/*
 * The store of weeks behind the cache and the archive: FOLDER/CLUSTER/2025-W07, an ordinary,
 * unfiltered dump of each UTC week. An entry appears whole, by rename.
 */
#pragma once

#include "query/fetch.h"

/* One cluster's part of the store. */
struct store {
	struct query *query;
	bool is_archive;
	const char *cluster;
	struct buffer folder, path;
	struct zone utc;
	bool loads_side_by_side; /* store_load() is called on several threads */

	/* For the weeks that Slurm is asked about. */
	struct fetch fetch;
	struct capacity capacity; /* from the first of them on */
	bool has_capacity, tracks_gpus;
	bool is_borne_out; /* sreport has no more for the last of them than sacct gave */
};

enum entry_state {
	ENTRY_WHOLE,
	ENTRY_MISSING,
	ENTRY_DAMAGED,
	ENTRY_CLOSED, /* to this user, or to this release */
};

/* `whole` is all the time that may be fetched. */
void store_open(struct store *store, struct query *query, bool is_archive, const char *cluster,
		struct window whole);
void store_close(struct store *store);

struct period store_week(const struct store *store, int64_t instant);

/* The path lasts until the next call that names a week. */
const char *store_path(struct store *store, const struct period *week);

/* Fill an empty dataset. For any state but the first, it stays empty and *err says why. */
enum entry_state store_load(const struct store *store, const struct period *week, bool keep_all,
			    struct dataset *entry, struct error *err);

/* What Slurm says of the capacity from a week on. It is asked once, so go oldest first. */
const struct capacity *store_capacity(struct store *store, const struct period *week);

/* Fill an empty dataset with what Slurm says of a week, merged. Returns its source, or NULL. */
struct source *store_fetch(struct store *store, const struct period *week, struct dataset *entry,
			   struct error *err);

/* With `keeps_old`, an entry that is there is set aside under a name that begins with a dot. */
int store_save(struct store *store, const struct period *week, const struct dataset *entry,
	       bool keeps_old, struct error *err);

/* Whether one of an entry's captures was taken so long after the week that it has all of it. */
bool store_has_settled(const struct dataset *entry, const struct period *week);

/* Remove what a run that was killed outright left half written. */
void store_sweep(struct store *store);

/* The start of the first week that has an entry, or INT64_MAX. */
int64_t store_first_week(const struct store *store);

/* Add the clusters that have a folder. */
int store_list_clusters(const char *folder, struct intern *clusters, struct error *err);
