/*
 * Plain text has a note on its third line that sums up the bytes after it. gzip has a checksum of
 * its own, and our comment in its header shows that nobody has compressed it anew.
 */
#pragma once

#include "gpuacct/dump/dump.h"

#define GZIP_COMMENT "as gpuacct wrote it"
#define CHECKSUM_PLACEHOLDER "#sum 0000000000000000\n"

/* Write the sum over the placeholder, once the rest is written. */
int checksum_fill_in(const struct atomic_file *file, struct error *err);
