/* Bringing one entry of an archive up to date, and marking what it still needs. */
#pragma once

#include "gpuacct/query/archive.h"
#include "query/answer.h"
#include "query/archive/folder.h"
#include "query/archive/lock.h"

/* For one cluster. */
struct archiver {
	struct archive *archive;
	struct archive_update update;
	const struct account_tree *accounts; /* today's; NULL if Slurm did not tell */
	struct window period;		     /* as far as it has been */
	struct folder folder;
	struct asker asker;

	struct window gone; /* from the first to the last time that was found gone for good */
	bool knows_unfinished;
	struct dataset unfinished; /* the rows that Slurm has no End for now */
};

/* Open an entry, and mark it by what it holds. */
int week_verify(struct archiver *archiver, struct week_state *state, struct error *err);

/* Add the asker's last answer, unless it is the same as the one before. */
int week_take(struct archiver *archiver, struct week_state *state, const struct answer *answer,
	      struct error *err);
