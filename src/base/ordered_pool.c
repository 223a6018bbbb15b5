#include "gpuacct/base/ordered_pool.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "gpuacct/base/macros.h"
#include "gpuacct/base/span.h"

enum {
	/* Past this, the one thread that reads cannot keep the others fed. */
	USEFUL_THREADS = 8,
	STACK_SIZE = 1 << 20,
};

struct pool_state {
	const struct ordered_pool *pool;
	size_t slots;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t taken, committed;
	bool is_taking, is_committing, is_over;
	size_t threads;			       /* that have begun */
	size_t line[POOL_SLOTS(MOST_THREADS)]; /* the slots of the pieces, as a ring */
	bool is_used[POOL_SLOTS(MOST_THREADS)], is_worked[POOL_SLOTS(MOST_THREADS)];
};

size_t ordered_pool_threads(void)
{
	const char *given = getenv("GPUACCT_THREADS");
	cpu_set_t processors;
	int64_t count;

	if (given && span_to_number(span_of(given), &count) && count > 0)
		return (size_t)LESSER(count, MOST_THREADS);
	if (sched_getaffinity(0, sizeof(processors), &processors) < 0)
		return 1;
	count = CPU_COUNT(&processors);
	return (size_t)LESSER(count, USEFUL_THREADS);
}

/* A thread keeps to its own slot while it can, since what that holds is in its core's cache. */
static size_t free_slot(const struct pool_state *state, size_t own)
{
	size_t slot = state->is_used[own] ? state->slots - 1 : own;

	while (state->is_used[slot])
		slot--;
	return slot;
}

/* These two are called with the lock held, and let go of it while the pool's functions run. */
static void take_and_work(struct pool_state *state, size_t slot)
{
	bool has_piece;

	state->is_taking = true;
	pthread_mutex_unlock(&state->lock);
	has_piece = state->pool->take(state->pool->context, slot);
	pthread_mutex_lock(&state->lock);
	state->is_taking = false;
	state->is_over |= !has_piece;
	state->is_used[slot] = has_piece;
	state->line[state->taken % state->slots] = slot;
	state->taken += has_piece;
	pthread_cond_broadcast(&state->changed);
	if (!has_piece)
		return;

	pthread_mutex_unlock(&state->lock);
	if (state->pool->work)
		state->pool->work(state->pool->context, slot);
	pthread_mutex_lock(&state->lock);
	state->is_worked[slot] = true;
}

static void commit(struct pool_state *state)
{
	size_t slot = state->line[state->committed % state->slots];
	bool goes_on;

	state->is_committing = true;
	pthread_mutex_unlock(&state->lock);
	goes_on = state->pool->commit(state->pool->context, slot);
	pthread_mutex_lock(&state->lock);
	state->is_committing = state->is_used[slot] = state->is_worked[slot] = false;
	state->is_over |= !goes_on;
	state->committed++;
	pthread_cond_broadcast(&state->changed);
}

/* Whoever finishes a piece also commits all that it held up, so nothing is left behind. */
static void *run(void *argument)
{
	struct pool_state *state = argument;
	size_t own;

	pthread_mutex_lock(&state->lock);
	own = state->threads++;
	for (;;) {
		if (!state->is_committing && state->committed < state->taken &&
		    state->is_worked[state->line[state->committed % state->slots]])
			commit(state);
		else if (state->is_over)
			break;
		else if (!state->is_taking && state->taken - state->committed < state->slots)
			take_and_work(state, free_slot(state, own));
		else
			pthread_cond_wait(&state->changed, &state->lock);
	}
	pthread_mutex_unlock(&state->lock);
	return NULL;
}

void ordered_pool_run(const struct ordered_pool *pool, size_t threads)
{
	struct pool_state state = { .pool = pool,
				    .slots = POOL_SLOTS(threads),
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .changed = PTHREAD_COND_INITIALIZER };
	pthread_t helpers[MOST_THREADS];
	pthread_attr_t attributes;
	sigset_t all, before;
	size_t started = 0;

#ifdef M_ARENA_MAX
	/* An arena for each thread would take 64 MiB of what ulimit -v allows on a login node. */
	mallopt(M_ARENA_MAX, 1);
#endif
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	/* Where the system grants fewer threads, those do all the work. */
	while (started + 1 < threads &&
	       pthread_create(&helpers[started], &attributes, run, &state) == 0)
		started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);

	run(&state);
	while (started > 0)
		pthread_join(helpers[--started], NULL);
	pthread_cond_destroy(&state.changed);
	pthread_mutex_destroy(&state.lock);
}
