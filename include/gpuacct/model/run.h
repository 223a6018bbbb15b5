/*
 * A run is one stretch in which one job held a fixed set of GPUs. A large site
 * has millions, so a run holds only numbers: the text is in its set's tables.
 */
#pragma once

#include "gpuacct/base/buffer.h"
#include "gpuacct/base/intern.h"
#include "gpuacct/base/map.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/period.h"
#include "gpuacct/model/fields.h"
#include "gpuacct/model/holding.h"

enum run_ending {
	RUN_FINISHED,
	RUN_SEEN_RUNNING, /* unfinished; `end` is when it was seen */
	RUN_OPEN,	  /* unfinished, and seen at no known time; merging sets `end` */
};

/* Times are epoch seconds. Start, Submit and Eligible are sacct's own; 0 is unknown. */
struct run {
	uint64_t job; /* see job_id_pack(); 0 if there is no id */
	uint32_t start, end, submit, eligible;
	uint32_t begin; /* where it really began, never after `end`; set by merging */
	uint32_t labels, allocation;
	unsigned name : 29;
	unsigned ending : 2;
	unsigned is_overtaken : 1; /* unfinished, but a later run of its job shows that it ended */
};

/* Numbers in run_set.values. Runs share these, since few combinations occur. */
struct labels {
	uint32_t of[LABEL_COUNT];
};

struct share {
	uint32_t type; /* in run_set.gpu_types; 0 if not known */
	uint32_t count[RESOURCE_COUNT];
};

/* What one AllocTRES holds: a stretch of run_set.shares. */
struct allocation {
	uint32_t gpus;
	uint32_t first_share, share_count;
};

/* All zero is an empty set. In every table, number 0 means none. */
struct run_set {
	VECTOR(struct run) runs;
	struct intern values[LABEL_COUNT]; /* also has names that no kept run bears */
	struct intern labels;		   /* of struct labels */
	struct intern names;		   /* job names, and job ids that are not Slurm's */
	struct intern gpu_types;
	struct intern metered_hosts;	    /* clusters that no row of sacct can be from */
	MAP(struct allocation) allocations; /* by AllocTRES */
	VECTOR(struct share) shares;
};

uint32_t run_set_add_labels(struct run_set *set, const struct span texts[LABEL_COUNT]);

/* Number an AllocTRES. `holding` is what it says; more than the limits allow is an error. */
int run_set_add_allocation(struct run_set *set, struct span text, const struct holding *holding,
			   uint32_t *allocation, struct error *err);

void run_set_name(struct run_set *set, struct run *run, struct span name);

/* What the numbers of one set are in another. All zero to begin with. */
struct renumbering {
	VECTOR(uint32_t) labels, allocations, names;
};

/* Empty the runs of `from` into `set`. Use one renumbering for all moves between the two. */
void run_set_move(struct run_set *set, struct run_set *from, struct renumbering *numbers);
void renumbering_release(struct renumbering *numbers);

/* The number of the next cluster that is no metered host, or 0. Begin after 0. */
uint32_t run_set_next_cluster(const struct run_set *set, uint32_t after);

void run_set_release(struct run_set *set);

static inline const struct labels *run_set_labels(const struct run_set *set, uint32_t labels)
{
	static const struct labels none;

	return labels ? (const void *)intern_string(&set->labels, labels) : &none;
}

static inline const struct allocation *run_set_allocation(const struct run_set *set, uint32_t id)
{
	static const struct allocation none;

	return id ? &set->allocations.items[id - 1] : &none;
}

static inline const struct allocation *run_allocation(const struct run_set *set,
						      const struct run *run)
{
	return run_set_allocation(set, run->allocation);
}

static inline const char *run_label(const struct run_set *set, const struct run *run,
				    enum field label)
{
	return intern_string(&set->values[label], run_set_labels(set, run->labels)->of[label]);
}

static inline struct window run_window(const struct run *run)
{
	return (struct window){ run->begin, run->end };
}

/* Whether a merged run was still going when last seen. */
static inline bool run_is_unfinished(const struct run *run)
{
	return run->ending != RUN_FINISHED && !run->is_overtaken;
}

/* 12, 12_3 and 12+1 as a number that needs no table. False for any other text. */
bool job_id_pack(struct span text, uint64_t *job);

/* Any id: what job_id_pack() declines goes into the set's names. Empty text gives 0. */
uint64_t job_id_add(struct run_set *set, struct span text);
void job_id_format(const struct run_set *set, uint64_t job, struct buffer *out);
