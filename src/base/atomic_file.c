#include "gpuacct/base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/cleanup.h"
#include "gpuacct/base/io.h"
#include "gpuacct/base/log.h"
#include "gpuacct/base/memory.h"
#include "gpuacct/base/place.h"

static int fail(const struct atomic_file *file, struct error *err)
{
	return error_cannot_write(err, file->name);
}

static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

static int open_temporary(struct atomic_file *file, mode_t mode)
{
	int folder = folder_length(file->target);
	struct buffer name = { 0 };
	uint64_t unique;
	sigset_t mask;

	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return -1;
	buffer_printf(&name, "%.*s.%.100s.%016" PRIx64 ".tmp", folder, file->target,
		      file->target + folder, unique);

	cleanup_hold_signals(&mask);
	file->fd = open(buffer_string(&name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (file->fd >= 0) {
		file->temporary = buffer_detach(&name);
		cleanup_add_file(file->temporary);
	}
	cleanup_resume_signals(&mask);
	buffer_release(&name);
	return file->fd;
}

static bool is_standard_stream(const struct stat *status, int fd)
{
	struct stat stream;

	return fstat(fd, &stream) == 0 && stream.st_dev == status->st_dev &&
	       stream.st_ino == status->st_ino;
}

int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode, struct error *err)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;
	int why_not = errno;

	*file = (struct atomic_file){ .fd = -1, .name = memory_copy_string(path) };
	if (!exists && (why_not != ENOENT || !*path)) {
		errno = why_not;
		return fail(file, err);
	}
	/* /dev/stdout may lead to a log that others append to, which a rename would cut off. */
	for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++) {
		if (span_starts(span_of(path), "/dev/") && is_standard_stream(&old, fd)) {
			file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
			return file->fd < 0 ? fail(file, err) : 0;
		}
	}
	if (exists && !S_ISREG(old.st_mode)) {
		file->fd = open(path, O_WRONLY | O_CLOEXEC);
		return file->fd < 0 ? fail(file, err) : 0;
	}

	file->target = place_follow_links(path);
	/* A folder can be entered by those who can read the file. */
	if ((exists && access(file->target, W_OK) < 0) ||
	    io_make_parents(file->target, mode | (mode & 0444) >> 2) < 0 ||
	    open_temporary(file, exists ? 0600 : mode) < 0)
		return fail(file, err);
	if (exists && fchown(file->fd, old.st_uid, old.st_gid) < 0)
		log_debug("%s: cannot keep its owner: %s", path, strerror(errno));
	if (exists && fchmod(file->fd, old.st_mode & 0777) < 0)
		log_debug("%s: cannot keep its mode: %s", path, strerror(errno));
	return 0;
}

int atomic_file_write(struct atomic_file *file, struct span bytes, struct error *err)
{
	return io_write_all(file->fd, bytes) < 0 ? fail(file, err) : 0;
}

int atomic_file_close(struct atomic_file *file, struct error *err)
{
	int fd = file->fd;

	file->fd = -1;
	return close(fd) < 0 ? fail(file, err) : 0;
}

int atomic_file_sync(struct atomic_file *file, struct error *err)
{
	if (!file->name || file->fd < 0)
		return 0;
	if (file->temporary && fsync(file->fd) < 0)
		return fail(file, err);
	return atomic_file_close(file, err);
}

static void forget_temporary(struct atomic_file *file)
{
	cleanup_forget_file(file->temporary);
	free(file->temporary);
	file->temporary = NULL;
}

void atomic_file_sync_name(const char *path)
{
	char *folder = span_copy((struct span){ path, (size_t)folder_length(path) });
	int fd = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && fsync(fd) < 0)
		log_debug("%s: cannot sync its folder: %s", path, strerror(errno));
	io_close(&fd);
	free(folder);
}

int atomic_file_rename(struct atomic_file *file, struct error *err)
{
	if (!file->temporary)
		return 0;
	if (rename(file->temporary, file->target) < 0)
		return fail(file, err);
	forget_temporary(file);
	return 0;
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
	bool is_renamed = file->temporary != NULL;

	if (atomic_file_sync(file, err) < 0 || atomic_file_rename(file, err) < 0)
		return -1;
	if (is_renamed)
		atomic_file_sync_name(file->target);
	return 0;
}

void atomic_file_release(struct atomic_file *file)
{
	if (file->name)
		io_close(&file->fd);
	if (file->temporary) {
		unlink(file->temporary);
		forget_temporary(file);
	}
	free(file->name);
	free(file->target);
	*file = (struct atomic_file){ 0 };
}
