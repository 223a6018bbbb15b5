#include "gpuacct/meter/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "gpuacct/base/cleanup.h"
#include "gpuacct/meter/totals.h"

static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR2, SIGALRM };

/* The queue is a pipe, since the handler may run on a thread that a library made. */
static int queue[2];

static void enqueue(int number, siginfo_t *info, void *context)
{
	struct caught_signal caught = { 0 };
	int before = errno;

	(void)context;
	caught.number = number;
	caught.is_from_kernel = info->si_code == SI_KERNEL;
	caught.sender = info->si_pid;
	/* A queue that is full wakes its reader just as well. */
	(void)!write(queue[1], &caught, sizeof(caught));
	errno = before;
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_sigaction = enqueue,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	sigset_t one;

	sigaction(number, &action, NULL);
	sigemptyset(&one);
	sigaddset(&one, number);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

int signals_prepare(struct error *err)
{
	if (pipe2(queue, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set(err, "cannot make a pipe: %s; see ulimit -n", strerror(errno));
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	catch_signal(SIGCHLD);
	catch_signal(SIGUSR1);
	cleanup_on_signals();
	return 0;
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void signals_catch_endings(void)
{
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (!is_ignored(endings[i]))
			catch_signal(endings[i]);
}

void signals_obey_endings(void)
{
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (!is_ignored(endings[i]))
			signal(endings[i], SIG_DFL);
}

bool signals_await(int64_t patience_ns, struct caught_signal *caught)
{
	struct timespec patience = { (time_t)(patience_ns / SECOND_NS),
				     (long)(patience_ns % SECOND_NS) };
	struct pollfd watched = { queue[0], POLLIN, 0 };

	ppoll(&watched, 1, patience_ns < 0 ? NULL : &patience, NULL);
	return read(queue[0], caught, sizeof(*caught)) == sizeof(*caught);
}

bool signal_needs_passing(const struct caught_signal *caught, pid_t child)
{
	if (!caught->is_from_kernel)
		return caught->sender != child;
	/*
	 * The terminal's keys signal the whole group, but a hang-up goes to the session's leader
	 * first.
	 */
	if (caught->number == SIGHUP)
		return getsid(0) == getpid();
	return caught->number == SIGALRM;
}

int signals_start_thread(pthread_t *thread, void *(*run)(void *), void *argument, struct error *err)
{
	sigset_t all, before;
	int failure;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failure = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure ? error_set(err, "cannot start a thread: %s; see ulimit -u",
				   strerror(failure))
		       : 0;
}
