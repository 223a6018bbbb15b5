/* Our own dumps. gpuacct-dump(5) describes the format. */
#pragma once

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/model/dataset.h"

#define DUMP_VERSION 2
/* Whether `text` is the start of our header, or all of it. */
bool dump_header_starts_with(struct span text);

/*
 * Write the merged runs that pass the question's filter, whatever their time,
 * and all else that the dataset knows. The caller commits the file.
 */
int dump_write(struct atomic_file *file, const struct dataset *data,
	       const struct question *question, struct error *err);

/*
 * A dump shows that it was cut, but not that a digit has changed. People edit their dumps; nobody
 * should edit an entry of the cache or the archive, so those are written in a way that shows it.
 */
int dump_write_checked(struct atomic_file *file, const struct dataset *data,
		       const struct question *question, struct error *err);

/* For such a file that has been read without error. */
int dump_check_unaltered(const char *path, struct error *err);

/* 0 if a file does not begin as a dump. */
int64_t dump_version_of(const char *path);

/*
 * Fill an empty dataset from the notes above a dump's rows, without reading those. False for a file
 * that is not plainly a dump with sources; reading it whole then says why.
 */
bool dump_read_head(const char *path, struct dataset *head);

/* Whether such a file ends as its own dump would, with no other joined to it by cat. */
bool dump_is_alone(const char *path, const struct dataset *head);

/* Add the lines that stand between the version and the first row. */
void dump_notes_write(const struct dataset *data, const struct question *question,
		      struct buffer *out);

/*
 * Take those lines, each ending in LF, into `data`. `line` is the number of
 * the first, for errors. Adds the dump's sources and its defaults; a dump that
 * another program wrote may name neither.
 */
int dump_notes_read(struct span lines, const char *path, size_t line, struct dataset *data,
		    struct error *err);

/* Notes that begin so follow the rows, and only a question about readings takes them. */
#define DUMP_READING_NOTE "#reading "

/* Add the line for a reading. `cluster` is that of its run. */
void dump_reading_write(const struct reading_set *set, const struct reading *reading,
			const char *cluster, struct buffer *out);

/* Add the reading that such a line, without its end, stands for. */
int dump_reading_read(struct span note, struct reading_set *set, struct error *err);

/* Add `text` with %XX for %, |, control bytes, invalid UTF-8 and each byte of `also`. */
void dump_encode(struct buffer *out, struct span text, const char *also);

/* Add `text` with %XX undone. False if a % begins no such code, or codes a NUL. */
bool dump_decode(struct buffer *out, struct span text);
