#include "gpuacct/base/cleanup.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpuacct/base/macros.h"

/* Far more than are ever open at once: a child for each thread, and three files. */
enum {
	SLOT_COUNT = 128
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static _Atomic(pid_t) groups[SLOT_COUNT];
static _Atomic(const char *) files[SLOT_COUNT];
static void (*_Atomic last_words)(void);

void cleanup_kill_group(pid_t leader)
{
	if (leader <= 1 || kill(-leader, SIGKILL) < 0)
		return;
	while (waitpid(leader, NULL, 0) < 0 && errno == EINTR)
		;
}

void cleanup_now(void)
{
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		const char *path = atomic_exchange(&files[i], NULL);

		if (path)
			unlink(path);
		cleanup_kill_group(atomic_exchange(&groups[i], 0));
	}
}

void cleanup_set_last_words(void (*say)(void))
{
	last_words = say;
}

static void clean_up_and_die(int number)
{
	void (*say)(void) = atomic_exchange(&last_words, NULL);

	cleanup_now();
	if (say)
		say();
	signal(number, SIG_DFL);
	raise(number);
}

void cleanup_on_signals(void)
{
	struct sigaction action = { .sa_handler = clean_up_and_die }, before;

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
}

void cleanup_hold_signals(sigset_t *before)
{
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < ARRAY_LEN(fatal_signals); i++)
		sigaddset(&held, fatal_signals[i]);
	pthread_sigmask(SIG_BLOCK, &held, before);
}

void cleanup_resume_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void swap_group(pid_t from, pid_t to)
{
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		pid_t expected = from;

		if (atomic_compare_exchange_strong(&groups[i], &expected, to))
			return;
	}
}

static void swap_file(const char *from, const char *to)
{
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		const char *expected = from;

		if (atomic_compare_exchange_strong(&files[i], &expected, to))
			return;
	}
}

void cleanup_add_group(pid_t leader)
{
	swap_group(0, leader);
}

void cleanup_forget_group(pid_t leader)
{
	swap_group(leader, 0);
}

void cleanup_add_file(const char *path)
{
	swap_file(NULL, path);
}

void cleanup_forget_file(const char *path)
{
	swap_file(path, NULL);
}
