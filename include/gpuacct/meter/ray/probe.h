/* The probe of "gpuacct ray": a Ray cluster's GPUs, through its dashboard. */
#pragma once

#include "gpuacct/meter/probe.h"

struct ray_options {
	const char *address, *token_file, *ca_file; /* each may be NULL */
	int64_t timeout_ns;
	notice_printer *notice;
};

/* NULL on failure, which includes a dashboard that does not list its nodes now. */
struct probe *ray_probe_open(const struct ray_options *options, struct error *err);
