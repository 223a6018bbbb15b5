/* What the files of query/ offer each other. */
#pragma once

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/model/nodes.h"
#include "gpuacct/query/query.h"
#include "gpuacct/slurm/sacct_command.h"

/* slices.c: what one or more calls of sacct ask for. */
struct fetch {
	struct query *query;
	struct read_options reading;
	struct job_request request;
	int64_t widest_s; /* shrinks when Slurm refuses a slice */
	struct window whole;
	int64_t began_ns;
};

void fetch_begin(struct fetch *fetch, struct query *query, struct window whole);
int fetch_rows(struct fetch *fetch, struct window left, struct source *source, struct dataset *data,
	       struct error *err);

/* cache.c: add one cluster's rows to the query's data, and their traits to `source`. */
int cache_fetch(struct query *query, const char *cluster, struct source *source, struct error *err);

/* lookup.c: small questions to Slurm. A failure is only logged, unless there is an `err`. */
void lookup_ahead(struct query *query);
int lookup_clusters(struct query *query, struct intern *clusters, struct error *err);
void lookup_privacy(struct query *query, struct source *source);
void lookup_accounts(struct query *query);
void lookup_names(struct query *query);
void lookup_forgotten(struct query *query);

/* capacity.c */

/* Leaves `capacity` empty unless it is good enough to keep. Returns whether GPUs are tracked. */
bool capacity_for_cache(struct query *query, const char *cluster, struct window window,
			struct capacity *capacity);

void capacity_ask_ahead(struct query *query);
void capacity_complete(struct query *query);
