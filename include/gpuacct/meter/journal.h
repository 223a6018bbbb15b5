/*
 * A file that grows by whole records, and can be read at any moment: after a
 * full disk or a KILL too. A pipe or a device gets its trailer only at the end.
 */
#pragma once

#include <sys/types.h>

#include "gpuacct/meter/totals.h"

/* All zero is a journal that nobody asked for, and takes nothing. */
struct journal {
	const char *path, *trailer;
	notice_printer *notice;
	int fd;
	off_t length; /* before the trailer; -1 if the file cannot be cut back */
	bool has_failed;
};

static inline bool is_standard_output(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* Replaces the file, creating folders as needed. The strings stay the caller's. */
int journal_open(struct journal *journal, const char *path, const char *header, const char *trailer,
		 notice_printer *notice, struct error *err);

static inline bool journal_is_open(const struct journal *journal)
{
	return journal->path && !journal->has_failed;
}

/* The first failure gives a notice, and ends the file at the record before. */
void journal_add(struct journal *journal, struct span record);

/* Returns -1 if some records are missing. */
int journal_close(struct journal *journal);
