/* Which GPUs of this machine to measure. */
#pragma once

#include "gpuacct/meter/totals.h"
#include "meter/nvidia/nvml.h"

/* What counts as one GPU: a whole device, or a MIG slice of it. */
struct unit {
	nvml_device handle;
	char type[GPU_TYPE_SIZE];
};

struct device {
	nvml_device handle;
	unsigned index;					 /* NVML's, as nvidia-smi shows it */
	char name[NVML_TEXT_SIZE], uuid[NVML_TEXT_SIZE]; /* empty if not known */
	struct error fault;				 /* why there is no handle */
	VECTOR(struct unit) units;
};

struct devices {
	struct device *items;
	size_t count, room;
};

/*
 * Those in `list`, which is --device, else in CUDA_VISIBLE_DEVICES, else all,
 * in order of index. None is an error. Call devices_release() even after one.
 */
int devices_choose(struct devices *devices, const struct nvml *nvml, const char *list,
		   notice_printer *notice, struct error *err);

/*
 * The GPUs that Slurm means by `list`, of UUIDs or of positions in its own list, which is
 * `order` if that is given. No other is opened, since its job's epilog may reset it.
 */
int devices_of_job(struct devices *devices, const struct nvml *nvml, const char *list,
		   const char *order, notice_printer *notice, struct error *err);

/* The MIG slices that were chosen of a device, or 0 for all of it. */
size_t device_slices(const struct device *device);

void devices_release(struct devices *devices);
