/* What a word of sinfo's is likely to be, where no header says. */
#pragma once

#include "gpuacct/base/span.h"

/* Node and partition states, time limits, and the like, less any flag at their end. */
bool is_sinfo_word(struct span cell);

/* A number for the GPU in a name such as a100 or gpu-v100, or 0. */
uint32_t gpu_model_named(struct span name);

/* `gres` is that of the same row. */
bool is_like_partition(struct span cell, struct span gres);
bool is_like_node(struct span cell, struct span gres);
