/* Slurm's lengths of time. */
#pragma once

#include "gpuacct/base/buffer.h"

/* [D-]HH:MM:SS or MM:SS. False for anything else, such as UNLIMITED. */
bool duration_parse(struct span text, int64_t *seconds);

#define LONGEST_DURATION 32

/* [D-]HH:MM:SS, of a length that is not negative. The first returns the end of the text. */
char *duration_put(char *at, int64_t seconds);
void duration_format(int64_t seconds, struct buffer *out);

/* A number of seconds under 10^9, perhaps with a fraction. */
bool duration_parse_seconds(struct span text, int64_t *ns);
