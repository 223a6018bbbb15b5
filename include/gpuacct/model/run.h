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
#include "gpuacct/model/reading.h"

enum run_ending {
	RUN_FINISHED,
	RUN_SEEN_RUNNING, /* unfinished; `end` is when it was seen */
	RUN_OPEN,	  /* unfinished, and seen at no known time; `end` is its file's latest */
};

/* Times are epoch seconds. Start, Submit and Eligible are sacct's own; 0 is unknown.
 *
 * A job that never started is kept as a run with no `start` and no length. Its allocation is what
 * each of its tasks asked for, and it waited until `end`. */
struct run {
	uint64_t job; /* see job_id_pack(); 0 if there is no id */
	uint32_t start, end, submit, eligible;
	uint32_t begin; /* where it really began, never after `end`; set by merging */
	uint32_t labels, allocation;
	unsigned details : 29; /* in run_set.details, from 1 */
	unsigned ending : 2;
	unsigned is_overtaken : 1; /* unfinished, but a later run of its job shows that it ended */
};

/* What few questions need, and so few runs have. */
struct run_details {
	uint32_t name, nodes; /* in run_set.names */
	uint32_t raw_job;     /* JobIDRaw, if that is not the number in `job` */
};

/* Numbers in run_set.values. Runs share these, since few combinations occur. */
struct labels {
	uint32_t of[LABEL_COUNT];
	uint32_t party; /* only in the view of a closed month; see billed_runs.h */
};

struct share {
	uint32_t type; /* in run_set.gpu_types; 0 if not known */
	uint32_t count[RESOURCE_COUNT];
};

/* What one AllocTRES holds: a stretch of run_set.shares. */
struct allocation {
	uint32_t gpus;
	uint32_t first_share, share_count;
	bool has_zero_gpus; /* as Slurm records no_consume; it then has an empty share */
	bool is_over_limit; /* only a request can be; it then has no share */
};

/* All zero is an empty set. In every table, number 0 means none. */
struct run_set {
	VECTOR(struct run) runs;
	struct intern values[LABEL_COUNT]; /* also has names that no kept run bears */
	struct intern labels;		   /* of struct labels */
	struct intern names; /* job names, host lists, and job ids that are not Slurm's */
	VECTOR(struct run_details) details;
	struct intern gpu_types;
	struct intern metered_hosts;	    /* clusters that no row of sacct can be from */
	MAP(struct allocation) allocations; /* by AllocTRES */
	VECTOR(struct share) shares;
	struct reading_set readings; /* in order once the runs are merged */
	bool has_waiting_jobs;	     /* some that never started */
};

uint32_t run_set_add_labels(struct run_set *set, const struct span texts[LABEL_COUNT]);

/* Number an AllocTRES. `holding` is what it says; more than the limits allow is an error. */
int run_set_add_allocation(struct run_set *set, struct span text, const struct holding *holding,
			   uint32_t *allocation, struct error *err);

/* Number a ReqTRES. Slurm records any count, so one over the limits asks for nothing. */
uint32_t run_set_add_request(struct run_set *set, struct span text, const struct holding *holding);

/* To fill in. They move when another run is given some. */
struct run_details *run_set_details(struct run_set *set, struct run *run);

/* Set one of DETAIL_FIELDS from sacct's text. */
void run_set_detail(struct run_set *set, struct run *run, enum field field, struct span text);

/* Give a run another text for one of its labels. */
void run_set_label(struct run_set *set, struct run *run, enum field label, struct span text);

/* Add a run of another set. The result moves when the next is added. */
struct run *run_set_copy(struct run_set *set, const struct run_set *from, const struct run *run);

typedef VECTOR(uint32_t) new_numbers;

/* What the numbers of one set are in another. All zero to begin with. */
struct renumbering {
	new_numbers labels, allocations, names, reading_names;
};

/*
 * Empty the runs and readings of `from` into `set`. Use one renumbering for all moves between the
 * two.
 */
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

static inline struct run_details run_details(const struct run_set *set, const struct run *run)
{
	return run->details ? set->details.items[run->details - 1] : (struct run_details){ 0 };
}

static inline struct span run_name(const struct run_set *set, const struct run *run)
{
	return intern_span(&set->names, run_details(set, run).name);
}

static inline struct span run_node_list(const struct run_set *set, const struct run *run)
{
	return intern_span(&set->names, run_details(set, run).nodes);
}

/* 0 if it is not known. */
static inline int64_t run_captured(const struct run_set *set, const struct run *run)
{
	return strtoll(run_label(set, run, FIELD_CAPTURED), NULL, 10);
}

/* JobIDRaw, or 0 if that is not known. */
uint32_t run_raw_job(const struct run_set *set, const struct run *run);

/* 0 if it has none. One before Submit is a begin time after 2106, which sacct 20.11 wraps. */
static inline uint32_t run_eligible(const struct run *run)
{
	return run->eligible < run->submit ? 0 : run->eligible;
}

/* From when a job waited: Eligible, or else Submit. */
static inline uint32_t run_ready(const struct run *run)
{
	return GREATER(run->eligible, run->submit);
}

/* When it waited. A job that never started and has no Eligible was held, and so did not. */
static inline struct window run_wait(const struct run *run)
{
	uint32_t ready = run->start ? run_ready(run) : run_eligible(run);

	return (struct window){ ready, ready ? (run->start ? run->start : run->end) : 0 };
}

static inline struct window run_window(const struct run *run)
{
	return (struct window){ run->begin, run->end };
}

/* Whether a merged run was still going when last seen. */
static inline bool run_is_unfinished(const struct run *run)
{
	return run->start && run->ending != RUN_FINISHED && !run->is_overtaken;
}

/* 12, 12_3 and 12+1 as a number that needs no table. False for any other text. */
bool job_id_pack(struct span text, uint64_t *job);

/* Any id: what job_id_pack() declines goes into the set's names. Empty text gives 0. */
uint64_t job_id_add(struct run_set *set, struct span text);

/* Whether an id is a plain number, and not that of a task or a component. */
bool job_id_is_plain(uint64_t job);

/* Of an id that is not Slurm's, its number in the set's names. Else 0. */
uint32_t job_id_name(uint64_t job);

/* Whether it is 12_3, and if so the array and the task. */
bool job_id_is_task(uint64_t job, uint32_t *array, uint32_t *task);

/* Whether it is 12_[3-9], and if so the array and all that follows the opening bracket. */
bool job_id_is_range(const struct run_set *set, uint64_t job, uint32_t *array, struct span *range);

void job_id_format(const struct run_set *set, uint64_t job, struct buffer *out);
