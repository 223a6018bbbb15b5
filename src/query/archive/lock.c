#include "query/archive/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "query/store.h"

/* A full disk fails every week alike. */
#define MOST_FAILURES_SAID 20

/* The lock goes with the process, so no crash leaves one behind. Returns its descriptor, or -1. */
static int lock_folder(struct query *query, struct error *err)
{
	const int64_t deadline_ns = io_clock_ns() + query->slurm.timeout_s * SECOND_NS;
	SCOPED(buffer) path = { 0 };
	bool has_waited = false;
	int fd;

	buffer_printf(&path, "%s/.lock", query->archive);
	fd = io_make_parents(path.data, 0700) < 0
		     ? -1
		     : open(path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_set(err, "%s: cannot write: %s", query->archive, strerror(errno));
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			error_set(err, "%s: cannot lock it: %s", query->archive, strerror(errno));
		else
			error_set(err, "%s: another \"gpuacct archive\" is at work there",
				  query->archive);
		if (errno != EWOULDBLOCK || io_clock_ns() > deadline_ns) {
			io_close(&fd);
			return error_advise(err, "nothing was changed");
		}
		error_advise(err, "waiting for it");
		if (!has_waited)
			query->notice(err->text);
		has_waited = true;
		usleep(100000);
	}
	return fd;
}

int archive_open(struct archive *archive, struct query *query, struct error *err)
{
	*archive = (struct archive){ query, .lock = lock_folder(query, err) };
	if (archive->lock < 0)
		return -1;
	query->taken = time(NULL);
	store_sweep(query->archive, true);
	return renames_load(&archive->renames, query->archive, err);
}

int archive_fail(struct archive *archive, const struct error *err)
{
	const uint32_t count = archive->failures.count;

	if (intern_add_string(&archive->failures, err->text) > count && count < MOST_FAILURES_SAID)
		archive->query->notice(err->text);
	return -1;
}

int archive_close(struct archive *archive, int result, const char *summary, struct error *err)
{
	const uint32_t failures = archive->failures.count;

	archive->query->progress("");
	intern_release(&archive->failures);
	renames_release(&archive->renames);
	io_close(&archive->lock);
	if (result < 0 || failures == 0)
		return result;
	error_set(err, "%s %s", archive->query->archive, summary);
	if (failures > MOST_FAILURES_SAID)
		error_advise(err, "%" PRIu32 " more failures were not shown",
			     failures - MOST_FAILURES_SAID);
	return -1;
}
