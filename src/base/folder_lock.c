#include "gpuacct/base/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/io.h"

int folder_lock(const char *folder, const char *if_held, int timeout_s,
		void (*notice)(const char *note), struct error *err)
{
	const int64_t deadline_ns = io_clock_ns() + timeout_s * SECOND_NS;
	SCOPED(buffer) path = { 0 };
	int fd;

	buffer_printf(&path, "%s/.lock", folder);
	fd = io_make_parents(path.data, 0700) < 0
		     ? -1
		     : open(path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_cannot_write(err, folder);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		const bool is_held = errno == EWOULDBLOCK;

		if (is_held)
			error_set(err, "%s: %s", folder, if_held);
		else
			error_set(err, "%s: cannot lock it: %s", folder, strerror(errno));
		if (!is_held || io_clock_ns() > deadline_ns) {
			io_close(&fd);
			return error_advise(err, "nothing was changed");
		}
		error_advise(err, "waiting for it");
		if (notice)
			notice(err->text);
		notice = NULL;
		usleep(100000);
	}
	return fd;
}
