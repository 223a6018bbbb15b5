/* Bringing one entry of an archive up to date, by the rules of history. */
#pragma once

#include "gpuacct/query/archive.h"
#include "query/archive_readings.h"

/* For one cluster. Set the first two and open the store; the rest starts as zero. */
struct archiver {
	struct archive_update update;
	const struct account_tree *accounts; /* today's */
	struct store store;

	struct readings_progress readings;
	size_t failures;	 /* that were said, and did not stop the rest */
	int64_t corrected_until; /* the latest End that asking again has changed */
	bool knows_unfinished, has_told_of_capacity;
	struct intern unfinished; /* the rows that Slurm has no End for now */
};

int archive_week_update(struct archiver *archiver, const struct period *week, struct error *err);

/* Take corrections into a week after the period, if it has an entry. */
int archive_week_follow(struct archiver *archiver, const struct period *week, struct error *err);

void archiver_release(struct archiver *archiver);
