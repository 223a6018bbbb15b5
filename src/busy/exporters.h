/* The exporters that label a GPU's series with its Slurm job, and the PromQL that asks for them. */
#pragma once

#include "gpuacct/base/buffer.h"

struct metric {
	const char *name; /* a regular expression */
	double scale;	  /* to a share of 1, bytes or watts */
	bool is_of_card;  /* a slice of a GPU has none, or the whole card's */
};

struct exporter {
	const char *name; /* the origin of its readings */
	const char *job_label, *gpu_label;
	const char *unsliced;  /* matches the series of whole GPUs */
	struct metric busy[2]; /* the second stands in where the first is missing */
	struct metric memory, power;
};

/* NULL past the last. */
const struct exporter *exporter_at(size_t index);

/*
 * What can be asked of a GPU's samples in a range. A GPU that is scraped twice has two series, so
 * the time that is covered goes by the count of the fullest, and only a mean by that of all.
 */
enum figure {
	FIGURE_BUSY_COUNT,
	FIGURE_PEAK_MEMORY,
	FIGURE_BUSY_SUM,
	FIGURE_BUSY_FULLEST,
	FIGURE_POWER_COUNT,
	FIGURE_POWER_SUM,
	FIGURE_POWER_FULLEST,
	FIGURE_COUNT
};

/* Whether several series give their greatest, and not their sum. */
bool figure_is_greatest(enum figure figure);

/* The samples of one job, or with 0 of all, in the range that ends a millisecond before a time. */
struct sample_range {
	uint32_t job;
	int64_t length_ms;
};

/* Add a query with a series for each job and GPU. */
void exporter_add_query(const struct exporter *exporter, enum figure figure,
			struct sample_range range, struct buffer *out);

/* Add a query for the samples themselves. */
void exporter_add_raw_query(const struct exporter *exporter, struct sample_range range,
			    struct buffer *out);
