/*
 * A file that grows by whole records, and can be read at any moment: after a
 * full disk or a KILL too. A pipe or a device gets its trailer only at the end.
 */
#pragma once

#include <sys/types.h>

#include "gpuacct/meter/totals.h"

/* All zero is a file that nobody asked for, and takes nothing. */
struct sample_file {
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
int sample_file_open(struct sample_file *file, const char *path, const char *header,
		     const char *trailer, notice_printer *notice, struct error *err);

static inline bool sample_file_is_open(const struct sample_file *file)
{
	return file->path && !file->has_failed;
}

/* The first failure gives a notice, and ends the file at the record before. */
void sample_file_add(struct sample_file *file, struct span record);

/* Returns -1 if some records are missing. */
int sample_file_close(struct sample_file *file);
