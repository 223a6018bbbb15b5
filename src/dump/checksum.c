#include "dump/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/input/compress.h"

enum {
	SUM_LEN = 16
};

/* Each step can be undone, so a change to any one word always changes the result. */
static uint64_t add_to_sum(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
	return sum << 29 | sum >> 35;
}

/*
 * Reads the sum that a file states and the one that its rest has. Returns where the first is, or
 * -1.
 */
static off_t read_sums(const char *path, char stated[SUM_LEN + 1], char found[SUM_LEN + 1])
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char head[1024] = "";
	const char *note =
		fd >= 0 && io_read(fd, head, sizeof(head) - 1) > 0 ? strstr(head, "\n#sum ") : NULL;
	off_t at = note ? note - head + (off_t)strlen("\n#sum ") : -1;
	uint64_t block[8192], sum = 0;
	ssize_t got = -1;

	if (note && lseek(fd, at + SUM_LEN, SEEK_SET) >= 0) {
		snprintf(stated, SUM_LEN + 1, "%.*s", SUM_LEN, head + at);
		while ((got = io_read(fd, block, sizeof(block))) > 0) {
			size_t words = ((size_t)got + 7) / 8;

			memset((char *)block + got, 0, words * 8 - (size_t)got);
			for (size_t i = 0; i < words; i++)
				sum = add_to_sum(sum, block[i]);
			sum = add_to_sum(sum, (uint64_t)got);
		}
	}
	io_close(&fd);
	snprintf(found, SUM_LEN + 1, "%016" PRIx64, sum);
	return got == 0 ? at : -1;
}

int checksum_fill_in(const struct atomic_file *file, struct error *err)
{
	char stated[SUM_LEN + 1], found[SUM_LEN + 1];
	off_t at;

	if (!file->temporary)
		return error_set(err, "%s: cannot write: it is not a regular file", file->name);
	at = read_sums(file->temporary, stated, found);
	if (at < 0 || pwrite(file->fd, found, SUM_LEN, at) != SUM_LEN)
		return error_set(err, "%s: cannot write: %s", file->name, strerror(errno));
	return 0;
}

int dump_check_unaltered(const char *path, struct error *err)
{
	const int has_comment = compress_has_comment(path, GZIP_COMMENT);
	char stated[SUM_LEN + 1], found[SUM_LEN + 1];

	if (has_comment > 0 || (read_sums(path, stated, found) >= 0 && strcmp(stated, found) == 0))
		return 0;
	error_set(err, "%s: %s", path,
		  has_comment < 0 ? "cannot read it just now"
				  : "it was altered after it was written");
	err->may_pass = has_comment < 0;
	return -1;
}
