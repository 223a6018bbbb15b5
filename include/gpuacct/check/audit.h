/* What `check` learns from a live cluster, beyond what any report asks. */
#pragma once

#include "gpuacct/query/query.h"
#include "gpuacct/slurm/sreport.h"

/* In each part, `failure` has text if the part could not be read. */
struct audit {
	struct {
		struct error failure;
		char cluster[80],
			tracked[400]; /* AccountingStorageTRES, of the first that lacks GPUs */
		bool lacks_gpus;
	} tres;

	struct {
		struct error failure;
		char setting[80];     /* the one that reaches furthest */
		int64_t purged_until; /* 0 if nothing is purged */
	} purge;

	struct {
		struct error failure;
		struct sreport
			answer; /* for the whole hours that have been, by the machine's clocks */
		int64_t rolled_until; /* sreport has the hours up to here */
		int64_t absent_s;     /* in its capacity, though the nodes were not there */
		bool resumes_nodes;   /* a cluster powers nodes up for jobs */
		bool hides_reservations;
	} sreport;

	struct {
		bool are_read;
		struct intern without_alloc; /* clusters whose PrologFlags lack it */
	} records;

	struct {
		struct error failure;
		const char *archive;
		struct intern changes; /* OLD=NEW, as Slurm's jobs show */
		struct intern given;   /* by --rename and --forget */
	} names;
	const struct intern *damaged_entries; /* NULL if no archive was read */
};

/* Read Slurm's configuration and sreport's figures, for a live query that is complete. */
void audit_make(struct audit *audit, struct query *query);
void audit_release(struct audit *audit);
