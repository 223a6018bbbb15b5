/*
 * The store of weeks behind the cache and the archive: FOLDER/CLUSTER/2025-W07, an ordinary,
 * unfiltered dump of each UTC week. An entry appears whole, by rename.
 */
#pragma once

#include "gpuacct/query/query.h"

/* Clocks differ a little, so only a capture from beyond this is dated after now. */
#define CLOCK_SLACK_S HOUR_S

/* What such a capture is dated instead. Only an imported row is older. */
#define OLDEST_CAPTURE 2

/* The UTC week that holds an instant. 1970 began on a Thursday. */
static inline struct window week_around(int64_t instant)
{
	const int64_t since = floor_divide(instant + 3 * DAY_S, WEEK_S) * WEEK_S - 3 * DAY_S;

	return (struct window){ since, since + WEEK_S };
}

/* The whole weeks that a window touches. */
static inline struct window weeks_around(struct window window)
{
	return (struct window){ week_around(window.since).since,
				week_around(window.until - 1).until };
}

/* One cluster's part of the store. */
struct store {
	struct query *query;
	bool is_archive;
	const char *cluster;
	struct buffer folder;
	struct zone utc;
	bool loads_side_by_side; /* store_load() is called on several threads */
};

enum entry_state {
	ENTRY_WHOLE,
	ENTRY_MISSING,
	ENTRY_DAMAGED,
	ENTRY_CLOSED, /* to this user, to this release, or just now */
};

void store_open(struct store *store, struct query *query, bool is_archive, const char *cluster);
void store_close(struct store *store);

/* Here and below, a week is named by any instant in it. */
struct period store_week(const struct store *store, int64_t week);

/* The path of a file in the folder, and of a week's entry. The caller frees it. */
char *store_path(const struct store *store, const char *name);
char *store_entry_path(const struct store *store, int64_t week);

/* The start of the week that a file of the archive is named for, or 0. */
int64_t store_week_named(const char *name);

/* Fill an empty dataset. For any state but the first, it stays empty and *err says why. */
enum entry_state store_load(const struct store *store, int64_t week, bool keep_all,
			    struct dataset *entry, struct error *err);

/* As dump_read_head(). */
bool store_load_head(const struct store *store, int64_t week, struct dataset *head);

/* As store_load() for any dump, which may have been altered, and is taken as it is. */
enum entry_state store_read(const struct store *store, const char *path, bool keep_all,
			    struct dataset *data, struct error *err);

/* With `keeps_old`, an entry that is there is set aside under a name that begins with a dot. */
int store_save(const struct store *store, int64_t week, const struct dataset *entry, bool keeps_old,
	       struct error *err);

/* Write any dump, or any text, in the archive. Only a checked dump can be an entry. */
int store_write(const struct store *store, const char *path, const struct period *period,
		const struct dataset *data, bool is_checked, bool keeps_old, struct error *err);
int store_write_text(const char *path, struct span text, struct error *err);

/* Add a file's text to `text`: 1, 0 if there is no such file, or -1. */
int store_read_text(const char *path, struct buffer *text, struct error *err);

/* Remove what a run that was killed outright left half written in a folder. */
void store_sweep(const char *folder, bool is_archive);

/* Add the clusters that have an entry in an archive. */
int store_list_clusters(const char *folder, struct intern *clusters, struct error *err);
