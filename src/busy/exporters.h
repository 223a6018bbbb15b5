/* The exporters that label a GPU's series with its Slurm job, and the PromQL that asks for them. */
#pragma once

#include "gpuacct/base/buffer.h"

enum metric_kind {
	METRIC_BUSY,
	METRIC_BUSY_STAND_IN, /* where the first is missing */
	METRIC_MEMORY,
	METRIC_POWER,
	METRIC_COUNT
};

struct metric {
	const char *name; /* NULL if the exporter has none */
	double scale;	  /* to a share of 1, bytes or watts */
	bool is_of_card;  /* a slice of a GPU has none, or the whole card's */
};

struct exporter {
	const char *name; /* the origin of its readings */
	const char *job_label, *gpu_label, *serial_label;
	const char *prefix; /* that a site may put before the metrics' names, or NULL */
	int64_t lag_s;	    /* how much older than its job label a value can be */
	struct metric metrics[METRIC_COUNT];
};

/* NULL past the last. */
const struct exporter *exporter_at(size_t index);

/* Scale a sample. False for the NaN or huge number that stands for what could not be read. */
bool exporter_take_value(const struct exporter *exporter, enum metric_kind kind, double *value);

/* The kind of a series by its name, or METRIC_COUNT. */
enum metric_kind exporter_find_metric(const struct exporter *exporter, struct span name);

/*
 * Add a query with a series for each job and GPU, over the range that ends a millisecond before a
 * time. It gives the fewest samples that a series has, or else their mean, or for memory their
 * peak.
 */
void exporter_add_query(const struct exporter *exporter, enum metric_kind kind, bool counts,
			int64_t range_ms, struct buffer *out);

/* Add a query for the samples themselves. `kinds` is a mask, and `jobs` is like 7|8|12. */
void exporter_add_raw_query(const struct exporter *exporter, unsigned kinds, const char *jobs,
			    int64_t range_s, struct buffer *out);
