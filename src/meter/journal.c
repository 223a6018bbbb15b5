#include "gpuacct/meter/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/io.h"

/* Opening /dev/stdout afresh would write over what others have put in the file behind it. */
static int open_path(struct journal *journal, const char *path)
{
	struct stat status;
	int fd;

	journal->length = -1;
	if (is_standard_output(path))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (strcmp(path, "/dev/stderr") == 0)
		return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (io_make_parents(path, 0777) < 0)
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		journal->length = 0;
	return fd;
}

/* The next record goes over the trailer. Both are in one write, so that no reader sees half. */
static int write_with_trailer(struct journal *journal, struct span record)
{
	SCOPED(buffer) bytes = { 0 };

	buffer_add(&bytes, record);
	buffer_add_string(&bytes, journal->trailer);
	if (lseek(journal->fd, journal->length, SEEK_SET) < 0 ||
	    io_write_all(journal->fd, buffer_span(&bytes)) < 0)
		return -1;
	journal->length += (off_t)record.len;
	return 0;
}

static int append(struct journal *journal, struct span record)
{
	return journal->length < 0 ? io_write_all(journal->fd, record)
				   : write_with_trailer(journal, record);
}

int journal_open(struct journal *journal, const char *path, const char *header, const char *trailer,
		 notice_printer *notice, struct error *err)
{
	*journal = (struct journal){ .trailer = trailer, .notice = notice };
	journal->fd = open_path(journal, path);
	if (journal->fd < 0)
		return error_cannot_write(err, path);
	journal->path = path;
	journal_add(journal, span_of(header));
	return 0;
}

static void fail(struct journal *journal)
{
	struct error err;

	error_set(&err, "warning: %s: cannot write: %s; the file ends here, but the totals go on",
		  journal->path, strerror(errno));
	journal->has_failed = true;
	journal->notice(err.text);
}

void journal_add(struct journal *journal, struct span record)
{
	if (!journal_is_open(journal) || append(journal, record) == 0)
		return;
	fail(journal);
	if (journal->length >= 0 && ftruncate(journal->fd, journal->length) == 0 && journal->length)
		write_with_trailer(journal, span_of(""));
}

int journal_close(struct journal *journal)
{
	if (!journal->path)
		return 0;
	if (journal->length < 0)
		journal_add(journal, span_of(journal->trailer));
	if (close(journal->fd) < 0 && !journal->has_failed)
		fail(journal);
	journal->path = NULL;
	return journal->has_failed ? -1 : 0;
}
