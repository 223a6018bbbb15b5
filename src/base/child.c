#include "gpuacct/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/cleanup.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"

enum {
	SHORTEST_NAP_NS = 50000,
	LONGEST_NAP_NS = 20000000,
};

static void log_command(const char *const *argv)
{
	struct buffer line = { 0 };

	for (; *argv; argv++)
		buffer_join(&line, " ", *argv);
	log_debug("running %s", buffer_string(&line));
	buffer_release(&line);
}

/* Returns 0 or an errno value. `streams` become the child's descriptors 0, 1 and 2. */
static int spawn(struct child *child, const struct child_plan *plan, const int streams[3])
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t mask, ignored;
	int failure;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++) {
		if (streams[fd] < 0)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
		else if (streams[fd] != fd)
			posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	}

	sigemptyset(&mask);
	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &mask);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);

	cleanup_hold_signals(&mask);
	failure = posix_spawn(&child->pid, plan->argv[0], &actions, &attributes,
			      (char *const *)plan->argv, plan->env ? plan->env : environ);
	if (failure)
		child->pid = 0;
	else
		cleanup_add_group(child->pid);
	cleanup_resume_signals(&mask);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

void child_restart_clock(struct child *child)
{
	child->deadline_ns = io_clock_ns() + (int64_t)child->timeout_s * 1000000000;
}

int child_start(struct child *child, const struct child_plan *plan, struct error *err)
{
	const char *slash = strrchr(plan->argv[0], '/');
	int input[2] = { -1, -1 }, output[2] = { -1, -1 }, errors[2] = { -1, -1 }, failure;

	*child = (struct child){ .timeout_s = plan->timeout_s };
	snprintf(child->name, sizeof(child->name), "%s", slash ? slash + 1 : plan->argv[0]);
	child_restart_clock(child);
	log_command(plan->argv);

	if (pipe2(errors, O_CLOEXEC) < 0 ||
	    (plan->output == CHILD_PIPE && pipe2(output, O_CLOEXEC) < 0) ||
	    (plan->input == CHILD_PIPE &&
	     (pipe2(input, O_CLOEXEC) < 0 || fcntl(input[1], F_SETFL, O_NONBLOCK) < 0))) {
		failure = errno;
	} else {
		int streams[3] = { plan->input, plan->output, errors[1] };

		if (plan->input == CHILD_PIPE)
			streams[0] = input[0];
		if (plan->output < 0)
			streams[1] = plan->output == CHILD_PIPE ? output[1] : errors[1];
		failure = spawn(child, plan, streams);
	}

	child->input = input[1];
	child->output = output[0];
	child->errors = errors[0];
	io_close(&input[0]);
	io_close(&output[1]);
	io_close(&errors[1]);
	return failure ? error_set(err, "cannot run %s: %s", plan->argv[0], strerror(failure)) : 0;
}

static void take_messages(struct child *child)
{
	char bytes[16384];
	ssize_t got = io_read(child->errors, bytes, sizeof(bytes));

	if (got <= 0)
		io_close(&child->errors);
	else if (child->messages.len < CHILD_MESSAGE_LIMIT)
		buffer_add(&child->messages, (struct span){ bytes, (size_t)got });
}

/*
 * Wait up to `patience_ns` for `events` on `fd`, taking messages meanwhile so
 * that the child never blocks on them. Returns the events that came, 0, or -1.
 */
static int await(struct child *child, int fd, short events, int64_t patience_ns, struct error *err)
{
	struct pollfd watched[] = { { fd, events, 0 }, { child->errors, POLLIN, 0 } };
	struct timespec patience = { .tv_nsec = patience_ns };

	if (child->timeout_s && io_clock_ns() >= child->deadline_ns)
		return error_set(err,
				 "%s timed out after %d s and was stopped; if it is only slow, "
				 "raise --timeout",
				 child->name, child->timeout_s);
	if (ppoll(watched, ARRAY_LEN(watched), &patience, NULL) < 0 && errno != EINTR)
		return error_set(err, "waiting for %s: %s", child->name, strerror(errno));
	if (watched[1].revents)
		take_messages(child);
	return watched[0].revents;
}

ssize_t child_read(struct child *child, void *into, size_t room, struct error *err)
{
	ssize_t got;
	int ready;

	do
		ready = await(child, child->output, POLLIN, LONGEST_NAP_NS, err);
	while (ready == 0);
	if (ready < 0)
		return -1;
	got = io_read(child->output, into, room);
	return got < 0 ? error_set(err, "reading from %s: %s", child->name, strerror(errno)) : got;
}

int child_read_all(struct child *child, size_t limit, struct buffer *out, struct error *err)
{
	const size_t step = 65536;

	for (size_t total = 0; total <= limit;) {
		ssize_t got = child_read(child, buffer_reserve(out, step), step, err);

		if (got <= 0)
			return (int)got;
		buffer_set_length(out, out->len + (size_t)got);
		total += (size_t)got;
	}
	return error_set(err, "%s printed over %zu MiB, which is the limit", child->name,
			 limit >> 20);
}

/* Wait for the child itself: a daemon that it left behind may hold its pipes for ever. */
static int reap(struct child *child, struct error *err)
{
	int64_t nap_ns = SHORTEST_NAP_NS;
	char how[64];
	int status, unread;
	pid_t ended;

	while ((ended = waitpid(child->pid, &status, WNOHANG)) == 0) {
		if (await(child, -1, 0, nap_ns, err) < 0)
			return -1;
		nap_ns = LESSER(nap_ns + nap_ns / 4, LONGEST_NAP_NS);
	}
	cleanup_forget_group(child->pid);
	child->pid = 0;
	if (ended < 0)
		return error_set(err, "waiting for %s: %s", child->name, strerror(errno));
	while (child->messages.len < CHILD_MESSAGE_LIMIT &&
	       ioctl(child->errors, FIONREAD, &unread) == 0 && unread > 0)
		take_messages(child);

	if (WIFSIGNALED(status))
		snprintf(how, sizeof(how), "was killed by signal %d", WTERMSIG(status));
	else if (WEXITSTATUS(status) != 0)
		snprintf(how, sizeof(how), "failed with status %d", WEXITSTATUS(status));
	else
		return 0;
	return child_error(child, how, err);
}

/* The child's own message on why it stopped is the better error, if there is one. */
static int stopped_reading(struct child *child, struct error *err)
{
	if (reap(child, err) < 0)
		return -1;
	return child_error(child, "closed its input before the end", err);
}

int child_write(struct child *child, struct span bytes, struct error *err)
{
	for (size_t done = 0; done < bytes.len;) {
		ssize_t put = write(child->input, bytes.ptr + done, bytes.len - done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno == EPIPE)
			return stopped_reading(child, err);
		else if (errno != EAGAIN && errno != EINTR)
			return error_set(err, "writing to %s: %s", child->name, strerror(errno));
		else if (await(child, child->input, POLLOUT, LONGEST_NAP_NS, err) < 0)
			return -1;
	}
	return 0;
}

/* A short input fits in the pipe, so a write succeeds even if nobody ever reads it. */
static int await_input_read(struct child *child, struct error *err)
{
	int64_t nap_ns = SHORTEST_NAP_NS;
	int unread, events = 0;

	while (ioctl(child->input, FIONREAD, &unread) == 0 && unread > 0) {
		if (events & POLLERR)
			return stopped_reading(child, err);
		events = await(child, child->input, 0, nap_ns, err);
		if (events < 0)
			return -1;
		nap_ns = LESSER(nap_ns + nap_ns / 4, LONGEST_NAP_NS);
	}
	return 0;
}

int child_finish(struct child *child, struct error *err)
{
	if (child->input >= 0 && await_input_read(child, err) < 0)
		return -1;
	io_close(&child->input);
	return reap(child, err);
}

int child_error(const struct child *child, const char *what, struct error *err)
{
	struct span rest = span_trim(buffer_span(&child->messages)), line;
	struct buffer said = { 0 };

	while (rest.len && said.len < 500 && span_split(&rest, '\n', &line)) {
		line = span_trim(line);
		if (line.len)
			buffer_printf(&said, "%s%.*s", said.len ? " / " : ": ",
				      (int)LESSER(line.len, 250), line.ptr);
	}
	error_set(err, "%s %s%s", child->name, what, buffer_string(&said));
	buffer_release(&said);
	return -1;
}

void child_release(struct child *child)
{
	if (child->pid) {
		cleanup_kill_group(child->pid);
		cleanup_forget_group(child->pid);
		child->pid = 0;
	}
	io_close(&child->input);
	io_close(&child->output);
	io_close(&child->errors);
	buffer_release(&child->messages);
}
