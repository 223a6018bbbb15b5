/* The probe of "gpuacct meter": this machine's GPUs, through NVML. */
#pragma once

#include "gpuacct/meter/probe.h"

struct gpu_options {
	const char *devices, *snapshots; /* --device and --snapshots, or NULL */
	int64_t interval_ns, full_interval_ns;
	bool keeps_samples; /* which alone show a moment's utilisation and temperature */
	notice_printer *notice;
};

/* NULL on failure. */
struct probe *gpu_probe_open(const struct gpu_options *options, struct error *err);
