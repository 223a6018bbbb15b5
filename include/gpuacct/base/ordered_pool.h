/*
 * Work that is done on several threads, with results that do not depend on how
 * many. Each piece is taken in order, worked on alone, and committed in order.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MOST_THREADS 32

/* A piece lives in a slot. With one to spare, a thread need not wait for a slower one. */
#define POOL_SLOTS(threads) ((threads) + 1)

struct ordered_pool {
	void *context;
	/* Put the next piece in a slot, or return false. One call at a time. */
	bool (*take)(void *context, size_t slot);
	void (*work)(void *context, size_t slot); /* may be NULL */
	/* One call at a time. After false, no more are taken; those already taken still come. */
	bool (*commit)(void *context, size_t slot);
};

/* GPUACCT_THREADS, or else the processors that we may use, up to 8. */
size_t ordered_pool_threads(void);

/* The caller is one of the threads, and the only one that takes signals. */
void ordered_pool_run(const struct ordered_pool *pool, size_t threads);
