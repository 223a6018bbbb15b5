/*
 * A stand-in for the clocks, for LD_PRELOAD. It takes these variables:
 *
 *   CLOCK_STARTS   the epoch seconds that the clock shows at first
 *   CLOCK_SKIPS    a file with a number of seconds. Until that many have been skipped, the
 *                  sampling loop does not wait: the clocks jump to its deadline. Once it has
 *                  to wait, it writes the number to that path and ".done".
 *
 * So hours pass at once, with every sample in its place however busy the machine is. Nothing is
 * skipped from when a thread's sleep ends until it sleeps again, so its children do not time out.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

#define SECOND_NS INT64_C(1000000000)
#define NAP_NS (SECOND_NS / 50)
#define SHORT_NAP_NS (SECOND_NS / 1000)

static _Atomic int64_t skipped_ns, sleep_ends_ns = INT64_MAX;
static int64_t epoch_shift_ns;

static int64_t ns_of(const struct timespec *time)
{
	return time->tv_sec * SECOND_NS + time->tv_nsec;
}

static struct timespec time_of(int64_t ns)
{
	return (struct timespec){ ns / SECOND_NS, ns % SECOND_NS };
}

static int64_t real_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	syscall(SYS_clock_gettime, clock, &time);
	return ns_of(&time);
}

__attribute__((constructor)) static void set_clock(void)
{
	const char *starts = getenv("CLOCK_STARTS");

	if (starts)
		epoch_shift_ns = strtoll(starts, NULL, 10) * SECOND_NS - real_ns(CLOCK_REALTIME);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int64_t ns = real_ns(clock);

	if (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME)
		ns += skipped_ns + (clock == CLOCK_REALTIME ? epoch_shift_ns : 0);
	*time = time_of(ns);
	return 0;
}

static int64_t ns_until(const struct timespec *deadline)
{
	return ns_of(deadline) - real_ns(CLOCK_MONOTONIC) - skipped_ns;
}

/* Returns whether it could skip all of `wanted_ns`. */
static int skip(const char *path, int64_t wanted_ns)
{
	FILE *file = fopen(path, "re");
	char text[32] = "", done[1024];
	int64_t left_ns;

	if (file) {
		(void)!fgets(text, sizeof(text), file);
		fclose(file);
	}
	left_ns = strtoll(text, NULL, 10) * SECOND_NS - skipped_ns;
	if (left_ns > 0)
		skipped_ns += left_ns < wanted_ns ? left_ns : wanted_ns;
	if (left_ns >= wanted_ns)
		return 1;
	snprintf(done, sizeof(done), "%s.done", path);
	file = fopen(done, "ae");
	if (file) {
		fprintf(file, "%s\n", text);
		fclose(file);
	}
	return 0;
}

/* The main thread waits here only for the last sample, which takes real time. */
int pthread_cond_timedwait(pthread_cond_t *change, pthread_mutex_t *lock,
			   const struct timespec *deadline)
{
	const char *skips = gettid() == getpid() ? NULL : getenv("CLOCK_SKIPS");
	int64_t left_ns = ns_until(deadline);
	int is_held = real_ns(CLOCK_MONOTONIC) + skipped_ns >= sleep_ends_ns;
	int64_t nap_ns = is_held ? SHORT_NAP_NS : NAP_NS;
	struct timespec wake;

	if (left_ns <= 0 || (skips && !is_held && skip(skips, left_ns)))
		return ETIMEDOUT;
	wake = time_of(ns_of(deadline) - skipped_ns);
	if (skips && ns_until(deadline) > nap_ns)
		wake = time_of(real_ns(CLOCK_MONOTONIC) + nap_ns);
	pthread_cond_clockwait(change, lock, CLOCK_MONOTONIC, &wake);
	return ns_until(deadline) > 0 ? 0 : ETIMEDOUT;
}

/* gpuacct only ever sleeps until a time on the monotonic clock. */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *deadline,
		    struct timespec *rest)
{
	(void)clock, (void)flags, (void)rest;
	sleep_ends_ns = ns_of(deadline);
	for (int64_t left_ns; (left_ns = ns_until(deadline)) > 0;) {
		struct timespec nap = time_of(getenv("CLOCK_SKIPS") ? SHORT_NAP_NS : left_ns);

		nanosleep(&nap, NULL);
	}
	return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
