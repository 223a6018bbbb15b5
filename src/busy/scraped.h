/* Which job and GPU one exporter's series are of, by their labels. */
#pragma once

#include "busy/exporters.h"
#include "busy/known_nodes.h"
#include "busy/promql.h"

/* A GPU or a slice of one. Its texts last as long as the list. */
struct scraped_device {
	const char *name; /* NODE:INDEX, and .INSTANCE for a slice of MIG */
	const char *cluster, *cluster_name;
	uint32_t gpu; /* the same for one GPU that is scraped under several names */
	bool has_known_node;
	int64_t interval_ms; /* between its scrapes when last seen, or 0 */
};

/* Set the first two. */
struct scraped {
	const struct exporter *exporter;
	struct known_nodes *nodes;

	MAP(struct scraped_device) list;
	struct intern texts;
};

struct labelled {
	uint32_t job, device; /* the second is a place in the list */
};

/* False if the series has no job's id, or a metric of that kind says nothing of its device. */
bool scraped_identify(struct scraped *scraped, const json_t *series, enum metric_kind kind,
		      struct labelled *found);

void scraped_release(struct scraped *scraped);
