/* How sacct is asked for jobs. */
#pragma once

#include "gpuacct/slurm/commands.h"

/* Keeps a command line short. */
#define MOST_JOBS_ASKED 1000

struct job_request {
	const char *cluster;	   /* "" for the local one */
	unsigned fields;	   /* BIT(field) of what is needed */
	const struct intern *jobs; /* these, whatever their time; or NULL */

	/*
	 * Neither way of asking for a window is whole. By state, sacct hides a job that has a
	 * Start, no End, and is not RUNNING, such as one that was suspended later. Otherwise it
	 * hides a job that has no Eligible, as 22.05 leaves some tasks of arrays.
	 */
	bool is_by_state;
	struct window window;
};

struct words sacct_command(const struct job_request *request, const char *delimiter);

/* For a table of these jobs' JobID, Start and Suspended. */
struct words sacct_suspensions_command(const char *cluster, const struct intern *jobs);

/* Whether sacct failed for MaxQueryTimeRange, or for the limit on the size of one reply. */
bool sacct_found_it_too_wide(const struct child *sacct);
