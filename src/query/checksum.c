/*
 * A dump shows that it was cut, but not that a digit has changed. People edit
 * their dumps; nobody should edit the cache, so its entries carry a checksum.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/query/parts.h"

#define QUOTE(text) #text
#define VERSION_LINE(version) "#gpuacct " QUOTE(version) "\n"
#define LEAD DUMP_HEADER "\n" VERSION_LINE(DUMP_VERSION) "#sum "

enum {
	LEAD_LEN = sizeof(LEAD) - 1,
	SUM_LEN = 16
};

const char checksum_placeholder[] = "#sum 0000000000000000\n";

/* Each step can be undone, so a change to any one word always changes the result. */
static uint64_t add_to_sum(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
	return sum << 29 | sum >> 35;
}

/* Reads the sum that a file states, and the one that the rest of it has. */
static bool read_sums(const char *path, char stated[SUM_LEN + 1], char found[SUM_LEN + 1])
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char lead[LEAD_LEN + SUM_LEN];
	uint64_t block[8192], sum = 0;
	ssize_t got = -1;

	if (fd >= 0 && io_read(fd, lead, sizeof(lead)) == sizeof(lead) &&
	    memcmp(lead, LEAD, LEAD_LEN) == 0) {
		snprintf(stated, SUM_LEN + 1, "%.*s", SUM_LEN, lead + LEAD_LEN);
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
	return got == 0;
}

int checksum_write(const struct atomic_file *file, struct error *err)
{
	char stated[SUM_LEN + 1], found[SUM_LEN + 1];

	if (!file->temporary)
		return error_set(err, "%s: cannot write: it is not a regular file", file->name);
	if (!read_sums(file->temporary, stated, found) ||
	    pwrite(file->fd, found, SUM_LEN, LEAD_LEN) != SUM_LEN)
		return error_set(err, "%s: cannot write: %s", file->name, strerror(errno));
	return 0;
}

bool checksum_is_right(const char *path)
{
	char stated[SUM_LEN + 1], found[SUM_LEN + 1];

	return read_sums(path, stated, found) && strcmp(stated, found) == 0;
}
