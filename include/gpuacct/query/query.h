/* From a question to all that its report is made from: which source, and what to ask it. */
#pragma once

#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"
#include "gpuacct/sacct/reader.h"
#include "gpuacct/slurm/commands.h"

struct query {
	const struct question *question;
	struct dataset *data;
	struct slurm slurm;
	struct read_options reading; /* `keep_all` means that a dump will be written */

	bool all_clusters;

	const char *cache; /* a folder, or NULL */
	bool refresh;
	void (*progress)(const char *line); /* may be NULL */
	void (*notice)(const char *note);   /* for trouble that changes no figure; may be NULL */

	/* Capacity that was given. The first of these stands. */
	int64_t gpus;
	const struct rules *capacity_table;
	const char *sinfo;

	unsigned capacity_facets; /* BIT(facet) of what capacity will be split by */
	bool needs_accounts;
	struct filter names; /* besides the filter's, names to look up if no job has them */

	struct source *source; /* of a live query, once query_jobs() has begun; else NULL */
};

/* Read capacity that was given, first, so that a faulty file costs no query. */
int query_given_capacity(struct query *query, struct error *err);

/* Add the rows of the question's period, from sacct or the cache. */
int query_jobs(struct query *query, struct error *err);

/*
 * With the runs merged, fetch what the sources did not bring: capacity, the
 * account tree, and what Slurm knows of unmatched names and unfinished jobs. A report can
 * do without each of them, and says so.
 */
void query_complete(struct query *query);

/* Whether capacity was given, so that Slurm's events are not in the dataset. */
bool capacity_is_given(const struct query *query);

/* Add what Slurm's events say of a live query's clusters, whatever capacity was given. */
void capacity_ask_events(struct query *query, struct capacity *capacity);

void query_release(struct query *query);
