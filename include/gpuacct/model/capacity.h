/*
 * How many GPUs there were. A snapshot is one source's account of one cluster
 * for a while, as a list of spans. Surveys may overlap, as dumps do;
 * capacity_resolve() picks one for each moment.
 */
#pragma once

#include "gpuacct/model/filter.h"

/* What capacity can be split by within one cluster. */
#define SPLITTING_FACETS (BIT(FACET_PARTITION) | BIT(FACET_GPU_TYPE))

/* In order of preference. The names are the JSON report's capacity.source. */
enum capacity_origin {
	CAPACITY_GIVEN,
	CAPACITY_TABLE,
	CAPACITY_SINFO_FILE,
	CAPACITY_EVENTS,
	CAPACITY_SINFO,
	CAPACITY_ORIGIN_COUNT
};

/* A choice_list of the origins. */
const char *capacity_origin_at(size_t index);

/* Some GPUs of one type during one stretch. Names are numbers in capacity.names. */
struct capacity_span {
	struct window window;
	int64_t gpus;
	uint32_t cluster;
	uint32_t type;
	/*
	 * Each GPU is in one span with no partitions, and again in one that
	 * lists all of its partitions, with commas. The first kind answers for
	 * the cluster, where Slurm has a history; the second only for partitions.
	 */
	uint32_t partitions;
	bool is_down;	  /* these are in another span too, and were down */
	bool is_guess;	  /* the count is from another time */
	bool is_in_total; /* once resolved: it counts for the question as a whole */
};

struct capacity_snapshot {
	enum capacity_origin origin;
	uint32_t cluster; /* 0 if it names none */
	uint32_t scope;	  /* for a bare number: the filters that it was given for, in words */
	unsigned facets;  /* BIT(facet) of what it can be split by, besides the cluster */
	struct window window;
	int64_t taken;
	size_t first_span, span_count;
};

/* All zero is unknown capacity. */
struct capacity {
	struct intern names;
	VECTOR(struct capacity_snapshot) snapshots;
	VECTOR(struct capacity_span) spans;
	struct error failure; /* why Slurm could not say, if it was asked */
};

/* Begin a snapshot. The spans that are added next belong to it, and are cut to its window. */
void capacity_add_snapshot(struct capacity *capacity, struct capacity_snapshot snapshot);
void capacity_add_span(struct capacity *capacity, struct capacity_span span);

/* Add the snapshots of `from`, as far as they reach into a window. */
void capacity_add_all(struct capacity *capacity, const struct capacity *from, struct window window);

/* A snapshot for -g: `gpus` for all that `filter` asks about. */
void capacity_add_number(struct capacity *capacity, int64_t gpus, const struct filter *filter,
			 struct window window, int64_t now);

/* Give the snapshots that name no cluster this one. */
void capacity_name_cluster(struct capacity *capacity, struct span cluster,
			   const struct filter *filter);

void capacity_release(struct capacity *capacity);

/* The capacity for one question: spans that pass its filter, and do not overlap. */
struct resolved_capacity {
	bool is_known;
	bool has_gaps;		     /* no snapshot covers some of the time */
	enum capacity_origin origin; /* the least preferred one that was used */
	unsigned facets;	     /* BIT(facet) of what it can be split by */
	const struct intern *names;
	VECTOR(struct capacity_span) spans;
	VECTOR(uint32_t) clusters; /* those that it covers, as far as it names them */
};

/*
 * Of the snapshots that can answer `filter`, the latest stands at each moment.
 * Time that none covers takes the nearest moment, as a guess.
 */
void capacity_resolve(const struct capacity *capacity, const struct filter *filter,
		      struct window window, struct resolved_capacity *resolved);

/* Whether a span counts for a partition, or for any in `filter`. A table may use any case. */
bool capacity_span_is_in_partition(const struct intern *names, const struct capacity_span *span,
				   const char *partition);
bool capacity_span_passes_partitions(const struct intern *names, const struct capacity_span *span,
				     const struct filter *filter);

/* The first of `clusters` that passes the filter and that the capacity leaves out, or NULL. */
const char *resolved_capacity_missing_cluster(const struct resolved_capacity *resolved,
					      const struct filter *filter,
					      const struct intern *clusters);

void resolved_capacity_release(struct resolved_capacity *resolved);
