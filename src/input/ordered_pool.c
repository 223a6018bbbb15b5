#include "gpuacct/input/ordered_pool.h"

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

struct race {
	const struct relay *relay;
	size_t slots;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t taken, committed;
	bool is_taking, is_committing, is_over;
	bool is_worked[RELAY_SLOTS(MOST_THREADS)];
};

size_t relay_threads(void)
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

/* These two are called with the lock held, and let go of it while the relay's functions run. */
static void take_and_work(struct race *race)
{
	size_t slot = race->taken % race->slots;
	bool has_piece;

	race->is_taking = true;
	pthread_mutex_unlock(&race->lock);
	has_piece = race->relay->take(race->relay->context, slot);
	pthread_mutex_lock(&race->lock);
	race->is_taking = false;
	race->is_over |= !has_piece;
	race->taken += has_piece;
	pthread_cond_broadcast(&race->changed);
	if (!has_piece)
		return;

	pthread_mutex_unlock(&race->lock);
	race->relay->work(race->relay->context, slot);
	pthread_mutex_lock(&race->lock);
	race->is_worked[slot] = true;
}

static void commit(struct race *race)
{
	size_t slot = race->committed % race->slots;
	bool goes_on;

	race->is_committing = true;
	pthread_mutex_unlock(&race->lock);
	goes_on = race->relay->commit(race->relay->context, slot);
	pthread_mutex_lock(&race->lock);
	race->is_committing = race->is_worked[slot] = false;
	race->is_over |= !goes_on;
	race->committed++;
	pthread_cond_broadcast(&race->changed);
}

/* Whoever finishes a piece also commits all that it held up, so nothing is left behind. */
static void *run(void *argument)
{
	struct race *race = argument;

	pthread_mutex_lock(&race->lock);
	for (;;) {
		if (!race->is_committing && race->is_worked[race->committed % race->slots])
			commit(race);
		else if (race->is_over)
			break;
		else if (!race->is_taking && race->taken - race->committed < race->slots)
			take_and_work(race);
		else
			pthread_cond_wait(&race->changed, &race->lock);
	}
	pthread_mutex_unlock(&race->lock);
	return NULL;
}

void relay_run(const struct relay *relay, size_t threads)
{
	struct race race = { .relay = relay,
			     .slots = RELAY_SLOTS(threads),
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
	       pthread_create(&helpers[started], &attributes, run, &race) == 0)
		started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);

	run(&race);
	while (started > 0)
		pthread_join(helpers[--started], NULL);
	pthread_cond_destroy(&race.changed);
	pthread_mutex_destroy(&race.lock);
}
