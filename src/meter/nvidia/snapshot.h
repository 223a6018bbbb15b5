/* All that NVML knows of the GPUs, as the JSON that watchme's GPU watcher writes. */
#pragma once

#include "meter/nvidia/devices.h"

/* A file is the header, the snapshots with commas between, and the trailer. */
#define SNAPSHOTS_HEADER "{\"content\": ["
#define SNAPSHOTS_TRAILER "\n]}\n"

/* Add one, as one line with no line break. */
void snapshot_add(struct buffer *out, const struct nvml *nvml, const struct devices *devices,
		  int64_t epoch_ns, int64_t interval_ns);
