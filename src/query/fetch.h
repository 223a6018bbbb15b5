/* Asking sacct for the jobs of one cluster. */
#pragma once

#include "gpuacct/query/query.h"
#include "gpuacct/slurm/sacct_command.h"

/* Slurm takes no time from the first days of 1970. */
#define EARLIEST (4 * WEEK_S)

struct fetch {
	struct query *query;
	const char *cluster; /* "" for the local one */
	struct read_options reading;
	int64_t widest_s;    /* shrinks when Slurm refuses a slice */
	struct window whole; /* for showing progress */
	int64_t began_ns;
	int64_t taken;
};

/* With `keep_all`, the rows have all that a dump keeps. */
struct fetch fetch_begin(struct query *query, const char *cluster, struct window whole,
			 bool keep_all);

/* Add a source for a window, and its rows as far as it has been. Returns NULL on failure. */
struct source *fetch_window(struct fetch *fetch, struct window window, struct dataset *data,
			    struct error *err);

/* Add, in one call, the jobs that were eligible in a window, or before it with no End. */
int fetch_alive(struct fetch *fetch, struct window window, struct source *source,
		struct dataset *data, struct error *err);

/* Add what Slurm has today of these runs, merged, whatever their time has become. */
int fetch_runs(struct fetch *fetch, const struct run_set *wanted, struct run_set *found,
	       struct error *err);
