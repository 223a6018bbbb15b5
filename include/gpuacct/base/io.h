/* Descriptors and paths, with EINTR and short transfers dealt with. Failures set errno. */
#pragma once

#include <sys/types.h>

#include "gpuacct/base/buffer.h"

ssize_t io_read(int fd, void *into, size_t room);
int io_write_all(int fd, struct span bytes);

/* Add all that is left to `out`. More than `limit` bytes fail with EFBIG. */
int io_read_all(int fd, size_t limit, struct buffer *out);

/* Close *fd unless it is -1, and make it -1. */
void io_close(int *fd);

/* Create the folders above the file `path`, as far as they are missing. */
int io_make_parents(const char *path, mode_t mode);

/* An environment variable, or NULL if it is unset or empty. */
const char *io_variable(const char *name);

/* The first executable `name` in the colon-separated `folders`, or NULL. The caller frees it. */
char *io_find_program(const char *name, const char *folders);

/* Nanoseconds on the monotonic clock. */
int64_t io_clock_ns(void);
