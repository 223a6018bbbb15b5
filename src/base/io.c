#include "gpuacct/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/memory.h"

/* Whoever gave us a stream may have made it non-blocking. */
static bool may_try_again(int fd, short events)
{
	if (errno == EAGAIN && poll(&(struct pollfd){ fd, events, 0 }, 1, -1) > 0)
		return true;
	return errno == EINTR;
}

ssize_t io_read(int fd, void *into, size_t room)
{
	ssize_t got;

	do
		got = read(fd, into, room);
	while (got < 0 && may_try_again(fd, POLLIN));
	return got;
}

int io_write_all(int fd, struct span bytes)
{
	for (size_t done = 0; done < bytes.len;) {
		ssize_t put = write(fd, bytes.ptr + done, bytes.len - done);

		if (put < 0 && !may_try_again(fd, POLLOUT))
			return -1;
		if (put > 0)
			done += (size_t)put;
	}
	return 0;
}

int io_read_all(int fd, size_t limit, struct buffer *out)
{
	const size_t step = 65536;

	for (size_t total = 0; total <= limit;) {
		ssize_t got = io_read(fd, buffer_reserve(out, step), step);

		if (got <= 0)
			return (int)got;
		buffer_set_length(out, out->len + (size_t)got);
		total += (size_t)got;
	}
	errno = EFBIG;
	return -1;
}

void io_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

int io_make_parents(const char *path, mode_t mode)
{
	char *folder = memory_copy_string(path);
	int result = 0;

	for (char *slash = folder; result == 0 && *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(folder, F_OK) < 0 && mkdir(folder, mode) < 0 && errno != EEXIST)
			result = -1;
		*slash = '/';
	}
	free(folder);
	return result;
}

const char *io_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

char *io_find_program(const char *name, const char *folders)
{
	struct span rest = span_of(folders ? folders : ""), folder;
	struct buffer path = { 0 };
	struct stat status;

	while (span_split(&rest, ':', &folder)) {
		/* An empty entry would mean the current folder, which root must not trust. */
		if (folder.len == 0)
			continue;
		buffer_reset(&path);
		buffer_printf(&path, "%.*s/%s", (int)folder.len, folder.ptr, name);
		if (stat(buffer_string(&path), &status) == 0 && S_ISREG(status.st_mode) &&
		    access(buffer_string(&path), X_OK) == 0)
			return buffer_detach(&path);
	}
	buffer_release(&path);
	return NULL;
}

int64_t io_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
