/* The note on a dump's third line that sums up the bytes after it. */
#pragma once

#include "gpuacct/dump/dump.h"

#define CHECKSUM_PLACEHOLDER "#sum 0000000000000000\n"

/* Write the sum over the placeholder, once the rest is written. */
int checksum_fill_in(const struct atomic_file *file, struct error *err);
