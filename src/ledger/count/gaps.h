/* The time of which the sources lack jobs, so that nobody knows whether the GPUs were idle. */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/base/windows.h"

/* All zero is none. */
struct gaps {
	struct windows of_any;
	MAP(struct windows) by_cluster; /* empty unless the sources tell clusters apart */
};

/* `cluster` is NULL if they do not. The windows may overlap. */
void gaps_add(struct gaps *gaps, const char *cluster, struct window window);

/* Those of one cluster, or for NULL of any. `gaps` may be NULL too. */
const struct windows *gaps_of(const struct gaps *gaps, const char *cluster);

void gaps_release(struct gaps *gaps);
