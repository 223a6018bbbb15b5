/* What the files of query/ offer each other. */
#ifndef GPUACCT_QUERY_PARTS_H
#define GPUACCT_QUERY_PARTS_H

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/model/nodes.h"
#include "gpuacct/query/query.h"

/* slices.c: what one or more calls of sacct ask for. */
struct fetch {
	struct query *query;
	struct read_options reading;
	const struct intern *clusters; /* none for the local one */
	const struct intern *partitions;
	int64_t widest_s; /* shrinks when Slurm refuses a slice */
	struct window whole;
	int64_t began_ns;
};

void fetch_begin(struct fetch *fetch, struct query *query, struct window whole);
int fetch_rows(struct fetch *fetch, struct window left, struct source *source, struct dataset *data,
	       struct error *err);

/* cache.c: add one cluster's rows to the query's data, and their traits to `source`. */
int cache_fetch(struct query *query, const char *cluster, struct source *source, struct error *err);

/* checksum.c: a checksum that a cache entry carries as its first note. */
extern const char checksum_placeholder[];
int checksum_write(const struct atomic_file *file, struct error *err);
bool checksum_is_right(const char *path);

/* lookup.c: small questions to Slurm. A failure is only logged, unless there is an `err`. */
int lookup_reply(struct query *query, const char *line, struct buffer *reply, struct error *err);

/* Fill query->config, if it is still empty. */
int lookup_config(struct query *query, struct error *err);

/* The user from whom a daemon with this configuration hides a kind of data: us, or NULL. */
const char *lookup_hidden_from(struct query *query, struct span config, const char *kind);

void lookup_ahead(struct query *query);
int lookup_clusters(struct query *query, struct intern *clusters, struct error *err);
void lookup_privacy(struct query *query, struct source *source);
void lookup_accounts(struct query *query);
void lookup_names(struct query *query);
void lookup_forgotten(struct query *query);

/* capacity.c */
bool capacity_is_given(const struct query *query);

/* Leaves `capacity` empty unless it is good enough to keep. Returns whether GPUs are tracked. */
bool capacity_for_cache(struct query *query, const char *cluster, struct window window,
			struct capacity *capacity);

/* Add what Slurm's events say of the query's clusters, whatever capacity was given. */
void capacity_ask_events(struct query *query, struct capacity *capacity);
void capacity_ask_ahead(struct query *query);
void capacity_complete(struct query *query);

/* sreport.c: fill in the rest of audit->sreport, whose window is set. */
int sreport_ask(struct query *query, struct audit *audit, struct error *err);

/* node_capacity.c: `frame` has the snapshot's window and time; these fill in the rest. */
void capacity_add_inventory(struct capacity *capacity, const struct inventory *inventory,
			    struct capacity_snapshot frame);

/* Adds a snapshot for each cluster whose GPUs can be told. Returns whether an event lists one. */
bool capacity_add_history(struct capacity *capacity, struct history *history,
			  const struct inventory *inventory, struct capacity_snapshot frame,
			  int64_t now);

/* capacity_add_table.c */
int capacity_add_table(struct capacity *capacity, const struct rules *table,
		       struct capacity_snapshot frame, struct error *err);

#endif
