/*
 * One cluster's GPUs, and what they are doing at the moment that a sweep has reached.
 *
 * A host has a bank for each type. Like GPUs, of one type in the same partitions, are a pool, and a
 * host's part of a pool is a lot. A stock is all of one type, by the cluster's own record.
 */
#pragma once

#include "gpuacct/ledger/report.h"
#include "gpuacct/model/resolved_capacity.h"

/* A host alone cannot tell wanted from spare. */
enum {
	STATE_FREE = CAUSE_WANTED,
	STATE_COUNT
};

/*
 * What is cut from the GPUs that a pool's hosts show in each state, since they were held after all.
 * One more cut is from the free ones: those that were wanted.
 */
enum {
	CUT_WANTED = STATE_COUNT,
	CUT_COUNT
};

/* Some GPUs, and why they were unused in the slot of time that was last closed. */
struct lot {
	/* One of its node's. NULL for GPUs that the cluster had, and no node shows. */
	const struct capacity_span *span;
	uint32_t pool;
	bool is_in_scope;
	int64_t seconds[CAUSE_COUNT];

	int64_t gpus[STATE_COUNT], since;
	int64_t state_s[STATE_COUNT];
	double marks[CUT_COUNT]; /* its pool's `rates` at `since` */
	double cut_s[CUT_COUNT]; /* its share of what was cut */
};

struct pool {
	const char *type, *partitions;
	uint32_t stock;
	uint32_t first_lot, lot_count;
	bool is_rest; /* it has a stock less its hosts, which may be negative */

	int64_t gpus[STATE_COUNT];
	int64_t over, unplaced; /* held on hosts that have no room for them */
	bool has_changed;
	int64_t cuts[CUT_COUNT], next_cuts[CUT_COUNT], since;
	int64_t cut_s[CUT_COUNT];
	double rates[CUT_COUNT]; /* for how long one GPU in the state has been cut */
};

struct stock {
	const char *type;
	uint32_t first_pool, pool_count, rest;
	bool is_listed; /* by the capacity, and not only by jobs */
	/* The cluster's GPUs, and those of them that are down, less what the hosts account for. */
	int64_t room, down;
	int64_t over; /* of its pools */
	bool has_changed, had_over, had_surplus;
};

/* What a bank adds to the sums of its pool and its stock. */
struct bank_sums {
	uint32_t lot;
	bool has_lot;
	int64_t claimed; /* of its stock: unused here, or held as that type */
	int64_t down, over;
};

struct bank {
	uint32_t stock, lot;
	int64_t present, down, held;
	struct bank_sums sums;
};

/* The jobs of one reservation in one bank. */
struct tenant {
	uint32_t id, bank;
	int64_t gpus;
};

#define WHOLE_BANK INT64_MAX

/* A reservation's part of a bank. */
struct booking {
	uint32_t host, bank;
	uint32_t use; /* in the list of reservations */
	uint32_t id;  /* of its jobs; 0 if it has none */
	int64_t gpus;
	bool is_maintenance;
	bool takes_any_job; /* the jobs do not show their reservation */

	int64_t reserved, used, since; /* in scope */
	int64_t reserved_s, used_s;
	bool has_ended;
};

/* CPUs are in thousandths, and memory in those of a MiB. */
struct host {
	VECTOR(struct bank) banks;
	int64_t cpus, memory, shards; /* 0 if not known */
	int64_t cpus_held, memory_held, shards_held, mps_held;
	VECTOR(uint32_t) bookings; /* those that stand now */
	VECTOR(struct tenant) tenants;
	VECTOR(const struct capacity_span *) spans; /* of its presence */
	bool has_changed;
};

/* A span of the capacity, in the site's terms. */
struct site_span {
	const struct capacity_span *span;
	const char *partitions;		 /* in order, and interned */
	uint32_t stock, host, bank, lot; /* the last three only if it has a node */
};

struct site {
	const struct intern *names;
	MAP(struct stock) stocks;  /* by type, in lower case */
	VECTOR(struct pool) pools; /* by type, then partitions; the rests come last */
	VECTOR(struct lot) lots;   /* by pool */
	MAP(struct host) hosts;	   /* by name */
	VECTOR(struct site_span) spans;
	VECTOR(struct booking) bookings;
	VECTOR(uint32_t) open_bookings; /* those that have stood in this slot of time */
	VECTOR(uint32_t) changed_pools; /* at this instant */
};

/* `cluster` is a number in the capacity's names. `texts` takes the lists of partitions. */
void site_make(struct site *site, const struct resolved_capacity *capacity, uint32_t cluster,
	       struct intern *texts);
void site_release(struct site *site);

/* These add what the capacity does not list, with no GPUs. */
uint32_t site_stock(struct site *site, struct span type);
uint32_t site_host(struct site *site, struct span name);
uint32_t host_bank(struct host *host, uint32_t stock);

static inline void site_change_pool(struct site *site, uint32_t pool)
{
	if (!site->pools.items[pool].has_changed)
		*VECTOR_PUSH(&site->changed_pools) = pool;
	site->pools.items[pool].has_changed = true;
}

/* One of its spans at an instant, or else the nearest. NULL if the capacity does not list it. */
const struct capacity_span *host_span_at(const struct host *host, int64_t instant);

/* The next part of `amount`, for weights that have added up to `so_far` of `sum`. */
static inline int64_t part_by_weight(int64_t amount, int64_t so_far, int64_t weight, int64_t sum)
{
	const wide_number whole = (uint64_t)amount, divisor = (uint64_t)sum;

	return (int64_t)((whole * (uint64_t)(so_far + weight) + divisor - 1) / divisor -
			 (whole * (uint64_t)so_far + divisor - 1) / divisor);
}
