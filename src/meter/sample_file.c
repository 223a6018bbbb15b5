#include "gpuacct/meter/sample_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/io.h"

/* Opening /dev/stdout afresh would write over what others have put in the file behind it. */
static int open_path(struct sample_file *file, const char *path)
{
	struct stat status;
	int fd;

	file->length = -1;
	if (is_standard_output(path))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (strcmp(path, "/dev/stderr") == 0)
		return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (io_make_parents(path, 0777) < 0)
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		file->length = 0;
	return fd;
}

/* The next record goes over the trailer. Both are in one write, so that no reader sees half. */
static int write_with_trailer(struct sample_file *file, struct span record)
{
	SCOPED(buffer) bytes = { 0 };

	buffer_add(&bytes, record);
	buffer_add_string(&bytes, file->trailer);
	if (lseek(file->fd, file->length, SEEK_SET) < 0 ||
	    io_write_all(file->fd, buffer_span(&bytes)) < 0)
		return -1;
	file->length += (off_t)record.len;
	return 0;
}

static int append(struct sample_file *file, struct span record)
{
	return file->length < 0 ? io_write_all(file->fd, record) : write_with_trailer(file, record);
}

int sample_file_open(struct sample_file *file, const char *path, const char *header,
		     const char *trailer, notice_printer *notice, struct error *err)
{
	*file = (struct sample_file){ .trailer = trailer, .notice = notice };
	file->fd = open_path(file, path);
	if (file->fd < 0)
		return error_cannot_write(err, path);
	file->path = path;
	sample_file_add(file, span_of(header));
	return 0;
}

static void fail(struct sample_file *file)
{
	struct error err;

	error_set(&err, "warning: %s: cannot write: %s; the file ends here, but the totals go on",
		  file->path, strerror(errno));
	file->has_failed = true;
	file->notice(err.text);
}

void sample_file_add(struct sample_file *file, struct span record)
{
	if (!sample_file_is_open(file) || append(file, record) == 0)
		return;
	fail(file);
	if (file->length >= 0 && ftruncate(file->fd, file->length) == 0 && file->length)
		write_with_trailer(file, span_of(""));
}

int sample_file_close(struct sample_file *file)
{
	if (!file->path)
		return 0;
	if (file->length < 0)
		sample_file_add(file, span_of(file->trailer));
	if (close(file->fd) < 0 && !file->has_failed)
		fail(file);
	file->path = NULL;
	return file->has_failed ? -1 : 0;
}
