/* gzip through zlib; zstd and xz through the system's own programs. */
#pragma once

#include <zlib.h>

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/base/child.h"

/* How many first bytes tell a format. */
#define COMPRESS_MAGIC_LEN 6

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

/* The program that unpacks a file with these first bytes, or NULL. */
const char *compress_program_for(struct span first_bytes);

/* `input` is a descriptor or CHILD_PIPE; the text comes by child_read(). Release the child. */
int compress_start_unpacking(struct child *child, const char *program, int input,
			     struct error *err);

/* Whether a file is in gzip's format, with this comment in its header: 1, 0, or -1. */
int compress_has_comment(const char *path, const char *comment);

/* Writes to a file, compressed if its name ends in .gz, .zst or .xz. */
struct compressor {
	struct atomic_file *file;
	bool has_child, is_gzip;
	struct child child;
	z_stream gzip;
	gz_header header;
};

/*
 * `comment` is for gzip's header, or NULL. Call compress_release() afterwards, even on failure.
 * The caller commits the file.
 */
int compress_open(struct compressor *out, struct atomic_file *file, const char *comment,
		  struct error *err);
int compress_write(struct compressor *out, struct span bytes, struct error *err);
int compress_finish(struct compressor *out, struct error *err);
void compress_release(struct compressor *out);

static inline bool compress_is_used(const struct compressor *out)
{
	return out->has_child || out->is_gzip;
}
