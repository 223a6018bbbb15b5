/* Slurm's short way to list nodes: cpu01,gpu[01-04,07],rack[1-2]n[1-8]. */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/base/intern.h"

#define MOST_NODES 1000000

typedef void host_taker(void *context, struct span name);
int hostlist_each(struct span list, host_taker *take, void *context, struct error *err);

/* Add each name to `names`. */
int hostlist_expand(struct span list, struct intern *names, struct error *err);
