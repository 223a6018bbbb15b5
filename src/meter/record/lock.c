#include "gpuacct/meter/record/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/io.h"

#define TERM_PATIENCE_NS (SECOND_NS * 14 / 10)
#define KILL_PATIENCE_NS (SECOND_NS * 2 / 10)

static int open_lock_file(const struct recorded_job *job, struct error *err)
{
	const char *folder = io_variable("GPUACCT_RUN_DIR");
	SCOPED(buffer) path = { 0 };
	int fd;

	buffer_printf(&path, "%s/gpuacct-record.%s.%s", folder ? folder : "/run", job->cluster,
		      job->node);
	fd = open(path.data, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		error_set(err,
			  "%s: cannot open: %s; set GPUACCT_RUN_DIR to a local folder of this "
			  "user's alone",
			  path.data, strerror(errno));
	return fd;
}

static struct flock lock_of(const struct recorded_job *job)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = job->id, .l_len = 1
	};
}

int record_lock_take(const struct recorded_job *job, struct error *err)
{
	struct flock lock = lock_of(job);
	int fd = open_lock_file(job, err);

	if (fd >= 0 && fcntl(fd, F_SETLK, &lock) < 0) {
		error_set(err, "an earlier recorder of this job has not ended; see ps");
		io_close(&fd);
	}
	return fd < 0 ? -1 : 0;
}

/* 0 if there is none that we may signal. */
static pid_t holder_of(int fd, const struct recorded_job *job)
{
	struct flock lock = lock_of(job);

	return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid > 1
		       ? lock.l_pid
		       : 0;
}

static bool ends_on(int number, int64_t patience_ns, int fd, const struct recorded_job *job)
{
	int64_t deadline_ns = io_clock_ns() + patience_ns;
	pid_t holder = holder_of(fd, job);

	if (holder)
		kill(holder, number);
	for (; holder && io_clock_ns() < deadline_ns; holder = holder_of(fd, job))
		usleep(5000);
	return !holder;
}

int record_lock_stop_holder(const struct recorded_job *job, struct error *err)
{
	int fd = open_lock_file(job, err), result = 0;

	if (fd < 0)
		return -1;
	if (!ends_on(SIGTERM, TERM_PATIENCE_NS, fd, job))
		result = error_set(err,
				   "the recorder hung, and %s; its last readings may be missing; "
				   "see whether nvidia-smi and the folder of records answer",
				   ends_on(SIGKILL, KILL_PATIENCE_NS, fd, job)
					   ? "was killed"
					   : "has not yet died of a KILL");
	close(fd);
	return result;
}
