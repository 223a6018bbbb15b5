/* The probe of "gpuacct meter": this machine's GPUs, through NVML. */
#pragma once

#include "gpuacct/meter/probe.h"

struct gpu_options {
	/*
	 * As Slurm names them to a prolog. `devices` is then all of Slurm's in its order, or NULL.
	 */
	const char *job_gpus;
	const char *devices, *snapshots; /* --device and --snapshots, or NULL */
	int64_t interval_ns;
	bool keeps_samples; /* which alone show a moment's utilisation and temperature */
	notice_printer *notice;
};

/* NULL on failure. */
struct probe *gpu_probe_open(const struct gpu_options *options, struct error *err);

/* How many GPUs the driver has, chosen or not; 0 if it does not say. */
unsigned gpu_probe_count_all(const struct probe *probe);
