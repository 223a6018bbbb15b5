/* From a question to all that its report is made from: which source, and what to ask it. */
#pragma once

#include "gpuacct/busy/busy_source.h"
#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"
#include "gpuacct/sacct/reader.h"
#include "gpuacct/slurm/commands.h"

struct query {
	const struct question *question;
	struct dataset *data;
	struct slurm slurm;
	struct read_options reading; /* `keep_all` means that a dump will be written */
	bool is_now_given;	     /* by --now */

	bool all_clusters;
	struct window skipped; /* in the middle of the period: none of its jobs is needed */

	const char *cache, *archive; /* folders, or NULL */
	bool refresh;
	char *archive_as_files; /* the same folder, where -r names it, so that Slurm is not asked */
	struct busy_source busy;
	void (*progress)(const char *line);
	void (*notice)(const char *note); /* for trouble that changes no figure */

	/* Capacity that was given. The first of these stands. */
	int64_t gpus;
	const struct rules *capacity_table;
	const char *sinfo;

	unsigned capacity_facets; /* BIT(facet) of what capacity will be split by */
	bool needs_accounts, needs_types;
	bool needs_causes;   /* reservations, and the nodes' CPUs and memory */
	struct filter names; /* besides the filter's, names to look up if no job has them */

	int64_t taken; /* when it began, by the real clock */

	/* Set by query_jobs(). */
	bool is_live;	/* no files were named */
	bool has_asked; /* sacct, for some of the period */
	bool has_asked_capacity;
	bool sees_other_users;
	struct intern clusters; /* none for the local one, until its name is known */
	struct intern deleted_clusters;
	struct intern damaged_entries; /* of the archive: a message for each */
};

/* By --now or the real clock, whichever is sooner. */
static inline int64_t query_now(const struct query *query)
{
	return LESSER(query->question->now, query->taken);
}

/* Whether reservations and the nodes' sizes are to be shown or written. */
static inline bool query_wants_causes(const struct query *query)
{
	return query->needs_causes ||
	       (query->reading.keep_all &&
		!(filter_facets(&query->question->filter) & ~CAPACITY_FACETS));
}

/* A file does not say when it was saved, but --now may. */
static inline void query_extend_open_runs(const struct query *query, struct run_set *set)
{
	if (!query->is_now_given)
		return;
	VECTOR_EACH(run, &set->runs)
		if (run->ending == RUN_OPEN)
			run->end = GREATER(run->end, (uint32_t)query->question->now);
}

/* Read capacity that was given, first, so that a faulty file costs no query. */
int query_given_capacity(struct query *query, struct error *err);

/* Add the rows of the question's period, from sacct, the cache or the archive. */
int query_jobs(struct query *query, struct error *err);

/*
 * With the runs merged, fetch what the sources did not bring: capacity, the
 * account tree, reservations, and what Slurm knows of unmatched names and unfinished jobs. A report
 * can do without each of them, and says so.
 */
void query_complete(struct query *query);

/* With the runs merged, add the readings of --busy-from, if the question or a dump needs them. */
int query_readings(struct query *query, struct window window, struct error *err);

void query_release(struct query *query);
