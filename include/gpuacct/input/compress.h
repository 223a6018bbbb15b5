/* gzip, zstd and xz, through the system's own programs. */
#pragma once

#include "gpuacct/base/atomic_file.h"
#include "gpuacct/base/child.h"

/* How many first bytes tell a format. */
#define COMPRESS_MAGIC_LEN 6

/* The program that unpacks a file with these first bytes, or NULL. */
const char *compress_program_for(struct span first_bytes);

/* `input` is a descriptor or CHILD_PIPE; the text comes by child_read(). Release the child. */
int compress_start_unpacking(struct child *child, const char *program, int input,
			     struct error *err);

/* Writes to a file, compressed if its name ends in .gz, .zst or .xz. */
struct compressor {
	struct atomic_file *file;
	bool has_child;
	struct child child;
};

/* Call compress_release() afterwards, even on failure. The caller commits the file. */
int compress_open(struct compressor *out, struct atomic_file *file, struct error *err);
int compress_write(struct compressor *out, struct span bytes, struct error *err);
int compress_finish(struct compressor *out, struct error *err);
void compress_release(struct compressor *out);
