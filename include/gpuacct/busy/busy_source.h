/* What --busy-from names: a Prometheus server, or a folder of "gpuacct record". */
#pragma once

#include "gpuacct/base/warning.h"
#include "gpuacct/model/filter.h"

struct busy_options {
	const char *from; /* NULL for none */
	const char *token_file, *ca_file;
	int timeout_s;
};

/* Set the first group, and zero the rest. */
struct busy_source {
	struct busy_options options;
	const struct filter *filter; /* only its clusters count */
	bool has_several_clusters;   /* though each set of runs may have only one */

	struct busy_server *server;
	struct warnings warnings;

	/* What all reading so far has met. */
	bool has_runs, has_readings;
	bool has_run_without_id;
	char other_cluster[80]; /* the label of a series whose job was of another */
};

/* Add the readings of merged runs within a window to their set. A failure adds none. */
int busy_source_read(struct busy_source *source, struct window window, struct run_set *set,
		     struct error *err);

/* Whether readings are missing for a reason that an admin can mend. *note then says which. */
bool busy_source_is_amiss(const struct busy_source *source, struct error *note);

void busy_source_release(struct busy_source *source);

static inline bool busy_source_wants(const struct busy_source *source, const struct run_set *set,
				     const struct run *run, struct window window)
{
	const char *cluster = run_label(set, run, FIELD_CLUSTER);

	return run_allocation(set, run)->gpus && windows_meet(run_window(run), window) &&
	       (!*cluster || filter_passes(source->filter, FACET_CLUSTER, cluster)) &&
	       !intern_has(&set->metered_hosts, cluster);
}
