/* A prolog or an epilog that fails drains its node, and one that waits holds up its job. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/time.h>
#include <syslog.h>
#include <unistd.h>

#include "cli/option_tables.h"
#include "cli/options.h"
#include "cli/settings.h"
#include "gpuacct/base/cleanup.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/text.h"
#include "gpuacct/meter/record/lock.h"
#include "gpuacct/meter/record/recorder.h"

enum {
	FIRST_SAMPLE_MS = 1000,
	MOST_INHERITED = 1024, /* descriptors */
};

static const struct itimerval time_limit = { .it_value = { .tv_sec = 1, .tv_usec = 800000 } };

static uint32_t job_id; /* 0 until it is known */

static const struct option_row gpu_rows[] = {
	{ "device", 0, "LIST",
	  "the node's GPUs in Slurm's order, as indices or UUIDs of nvidia-smi -L; only where the "
	  "two differ",
	  take_text, .at = SETTING(gpus_metered.devices) },
};

static const struct option_group gpu_options = OPTION_GROUP("GPUs", gpu_rows);

static const struct option_group *const groups[] = { &gpu_options, &general_options, NULL };

static void say(const char *note)
{
	SCOPED(buffer) line = { 0 };

	if (job_id)
		buffer_printf(&line, "job %" PRIu32 ": ", job_id);
	text_add_printable(&line, span_of(note));
	syslog(LOG_WARNING, "%s", buffer_string(&line));
	console_notice(note);
}

static void leave(void)
{
	_exit(STATUS_DONE);
}

static void leave_on_signal(int number)
{
	(void)number;
	_exit(STATUS_DONE);
}

/* Even syslog can hang. */
static void never_fail_or_wait(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, leave_on_signal);
	setitimer(ITIMER_REAL, &time_limit, NULL);
	memory_on_exhaustion(leave);
	openlog("gpuacct-record", LOG_PID, LOG_DAEMON);
}

static int refuse(const struct error *err)
{
	never_fail_or_wait();
	say(err->text);
	return STATUS_DONE;
}

/* slurmd kills the prolog's process group, and waits for all who have its output open. */
static void detach(int kept)
{
	setsid();
	closelog();
	for (int fd = 0; fd < MOST_INHERITED; fd++)
		if (fd != kept)
			close(fd);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (open("/dev/null", O_RDWR) != fd)
			leave();
	(void)!chdir("/");
	signal(SIGALRM, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	openlog("gpuacct-record", LOG_PID, LOG_DAEMON);
}

static int start_recorder(struct recorder_plan plan, struct error *err)
{
	int started[2];
	pid_t child = pipe2(started, O_CLOEXEC) < 0 ? -1 : fork();

	if (child < 0)
		return error_set(err, "cannot start the recorder: %s", strerror(errno));
	if (child == 0) {
		plan.started = started[1];
		detach(plan.started);
		if (recorder_run(&plan, err) < 0) {
			error_prefix(err, "not measured");
			say(err->text);
		}
		cleanup_now();
		leave();
	}
	close(started[1]);
	if (poll(&(struct pollfd){ .fd = started[0] }, 1, FIRST_SAMPLE_MS) == 0)
		return error_set(err,
				 "systemd or the driver is slow to answer, so the job's start is "
				 "not measured; see whether nvidia-persistenced runs");
	return 0;
}

/* A prolog too stops a recorder: that of an earlier attempt, whose epilog never came. */
static int record(const struct settings *settings, char **operands, size_t count, struct error *err)
{
	struct recorder_plan plan = { .dir = operands[0],
				      .devices = settings->gpus_metered.devices,
				      .notice = say };

	if (count != 1 || *plan.dir != '/')
		return error_usage(
			err, "name one folder, by its full path: gpuacct record /var/log/gpuacct");
	if (recorded_job_find(&plan.job, err) < 0)
		return -1;
	job_id = plan.job.id;
	if (!plan.job.gpus && !plan.job.is_epilog)
		return 0;
	if (record_lock_stop_holder(&plan.job, err) < 0)
		say(err->text);
	return plan.job.is_epilog ? 0 : start_recorder(plan, err);
}

static int run_record(struct settings *settings, char **operands, size_t count)
{
	struct error err;

	never_fail_or_wait();
	if (record(settings, operands, count, &err) < 0)
		say(err.text);
	return STATUS_DONE;
}

const struct command record_command = {
	.name = "record",
	.operands = "DIR",
	.summary = "Record how busy each job's GPUs are, from Prolog and Epilog",
	.examples = " gpuacct record /shared/gpuacct           in both of slurmd's scripts\n"
		    " gpuacct record --device 1,2 /var/log/gpu where Slurm does not have GPU 0\n",
	.manual = "gpuacct-record(8)",
	.groups = groups,
	.refuse = refuse,
	.run = run_record,
};
