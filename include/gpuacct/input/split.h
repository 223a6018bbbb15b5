/* Cutting a line at a one-byte delimiter. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `edges` needs room for this many more than `most`. */
#define SPLIT_SPARE_EDGES 80

/*
 * Fill in edges as struct cells has them, and return the number of cells: 0 if
 * there are over `most`. The line must end in LF, with INPUT_PADDING after that.
 */
typedef size_t line_splitter(const char *line, char delimiter, uint32_t *edges, size_t most);

/* The fastest that this processor runs, unless GPUACCT_SIMD is "none". */
line_splitter *split_choose(void);
