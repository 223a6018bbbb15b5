/*
 * One cluster's folder of an archive, and its index: which weeks there are, and what each still
 * needs. A lost index costs time, since all entries are then opened, but no figure.
 */
#pragma once

#include "query/archive/renames.h"
#include "query/store.h"

enum week_mark {
	WEEK_NEW = BIT(0),     /* it was never stored, so with no entry it is not lost */
	WEEK_QUIET = BIT(1),   /* it is from before the archive's time, so a gap in it is no news */
	WEEK_UNSEEN = BIT(2),  /* its entry is to be verified */
	WEEK_DUE = BIT(3),     /* Slurm is to be asked */
	WEEK_REFRESH = BIT(4), /* the same, as under --refresh */
	WEEK_OPEN = BIT(5),    /* it has not settled */
	WEEK_GAP = BIT(6),
	WEEK_COARSE = BIT(7), /* Slurm did not tell its capacity, or the account tree */
	WEEK_BARE = BIT(8),   /* nor its reservations, or the nodes' sizes */
};

struct week_state {
	int64_t since;
	unsigned marks;
	int64_t digest; /* of the last answer, while it is open */
	bool has_entry;
	bool needs_readings;
	bool is_set_aside; /* in this run */
};

/* All are 0 where they are not known. */
struct folder_notes {
	int64_t taken;		/* of the last capture */
	int64_t evidence;	/* the latest End that sacct has shown */
	int64_t oldest;		/* since when the cluster is known to have been there */
	int64_t turn, gap_turn; /* the weeks that were last verified, and last asked for in vain */
	int64_t host;  /* a digest of the machine's name, where this was the local cluster */
	int64_t ended; /* when Slurm was found to list it no more; 1 if its entries tell the end */
	int64_t is_retired, is_silent;
};

struct folder {
	struct store store;
	const struct renames *renames;
	bool has_index;
	struct folder_notes notes;
	VECTOR(struct week_state) weeks; /* each from the first to the last */
};

/* A folder that does not exist has no weeks. Close it, even on failure. */
int folder_open(struct folder *folder, struct query *query, const struct renames *renames,
		const char *cluster, struct error *err);
void folder_close(struct folder *folder);

/*
 * Before writing: sweep, mark the entries that something else has touched, and date this run's
 * captures after all others.
 */
void folder_prepare(struct folder *folder);

/* Add the weeks up to and within a window. Those that it lacked get `marks`. */
void folder_reach(struct folder *folder, struct window window, unsigned marks);

int folder_save(const struct folder *folder, struct error *err);

/* NULL for a time before the first week or after the last. */
struct week_state *folder_week(const struct folder *folder, int64_t instant);

/* The nearest week with an entry after the one that holds an instant, or before it; or NULL. */
const struct week_state *folder_neighbour(const struct folder *folder, int64_t instant,
					  bool is_later);

/* The notes of the newest entry that can be read. Returns whether there is one. */
bool folder_read_head(const struct folder *folder, struct dataset *head);

/* Add a source that knows nothing of a window. */
void folder_add_loss(const struct folder *folder, struct window window, struct dataset *entry);

/*
 * As store_load(), with the names of --rename. For a week that is lost the dataset gets a source
 * that knows nothing of it.
 */
enum entry_state folder_load(const struct folder *folder, int64_t week, bool keep_all,
			     struct dataset *entry, struct error *err);

/* Merge an entry that is to be written. */
int folder_merge(const struct folder *folder, struct dataset *entry, struct error *err);

int64_t folder_this_host(void);
