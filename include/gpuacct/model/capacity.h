/*
 * How many GPUs there were. A snapshot is what one source says of one cluster for a while, as a
 * list of spans. Snapshots may overlap, as dumps do; resolved_capacity.h picks among them.
 */
#pragma once

#include "gpuacct/model/filter.h"

/* What capacity can be split by: facets, and its nodes. */
#define BY_NODE BIT(FACET_COUNT)
#define SPLITTING_FACETS (BIT(FACET_PARTITION) | BIT(FACET_GPU_TYPE))
#define DETAIL_FACETS (BIT(FACET_PARTITION) | BY_NODE)

/* A choice_list of those, by the number of their bit. */
const char *capacity_split_at(size_t index);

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

enum span_kind {
	SPAN_PRESENT,
	SPAN_DOWN,	   /* also in a present span */
	SPAN_PLANNED_DOWN, /* likewise: maintenance, or power saving on site */
	SPAN_ABSENT, /* not capacity, though sreport counts it: FUTURE, or a cloud node that is off
		      */

	/*
	 * The rest are marks. They count no GPUs, and without a type or partitions are about all.
	 */
	SPAN_GUESS,	/* the count is from another time */
	SPAN_MISMATCH,	/* today's nodes do not add up to the cluster */
	SPAN_UNTRACKED, /* jobs do not show these GPUs */
	SPAN_UNTYPED,	/* jobs show them, but not their type */
	SPAN_KIND_COUNT
};

/*
 * Some GPUs of one type during one stretch. Names are numbers in capacity.names.
 *
 * Each GPU is in a span with no node and no partitions, which answers for the cluster, where
 * Slurm has a history. It is again in a detailed span, which answers only for nodes and partitions.
 */
struct capacity_span {
	struct window window;
	int64_t gpus;
	enum span_kind kind;
	uint32_t cluster, type;
	uint32_t node, partitions; /* with commas */
	uint32_t reason;	   /* of an outage */
	uint32_t cpus, memory_mb;  /* what jobs can have of its node; 0 if not known */
	uint32_t shards;	   /* of all of its node's GPUs; likewise */
	bool hides_shards;	   /* Slurm did not track them, so their jobs show none */
	bool is_asleep;	  /* planned down only to save power, and so there for the asking */
	bool is_in_total; /* once resolved: its GPUs count for the question as a whole */
};

static inline bool capacity_span_is_mark(const struct capacity_span *span)
{
	return span->kind >= SPAN_GUESS;
}

static inline bool capacity_span_is_detail(const struct capacity_span *span)
{
	return span->node || span->partitions;
}

struct capacity_snapshot {
	enum capacity_origin origin;
	uint32_t cluster; /* 0 if it names none */
	uint32_t scope;	  /* for a bare number: the filters that it was given for, in words */
	unsigned facets;  /* what it can be split by, besides the cluster */
	struct window window;
	int64_t taken;	    /* by the real clock */
	int64_t seen_until; /* after this it only foresees */
	bool is_on_command_line;
	size_t first_span, span_count;
};

static inline bool capacity_snapshot_is_given(const struct capacity_snapshot *snapshot)
{
	return snapshot->origin < CAPACITY_EVENTS;
}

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

/* The same for all time, less what is said twice or can never stand. */
void capacity_add_distinct(struct capacity *capacity, const struct capacity *from);

/* A snapshot for -g: `gpus` for all that `filter` asks about. `frame` has its window and time. */
void capacity_add_number(struct capacity *capacity, int64_t gpus, const struct filter *filter,
			 struct capacity_snapshot frame);

/* A snapshot that says of a cluster that it had no GPUs, however a question splits them. */
void capacity_add_nothing(struct capacity *capacity, const char *cluster,
			  struct capacity_snapshot frame);

/* The scope of a number that was given under some of a filter's facets. */
uint32_t capacity_add_scope(struct capacity *capacity, const struct filter *filter,
			    unsigned facets);

/* Give this cluster to the snapshots of the command line that name none. */
void capacity_name_cluster(struct capacity *capacity, struct span cluster,
			   const struct filter *filter);

/* Whether a span counts for any partition in `filter`. A table may use any case. */
bool capacity_span_passes_partitions(const struct intern *names, const struct capacity_span *span,
				     const struct filter *filter);

void capacity_release(struct capacity *capacity);
