/* What "gpuacct meter" has added up, and its part of a summary. */
#pragma once

#include "gpuacct/render/json_writer.h"
#include "meter/energy.h"
#include "meter/nvidia/devices.h"

struct device_totals {
	const struct device *device;
	struct energy energy;
	struct integral busy_s;
	double gpu_seconds;
};

struct gpu_totals {
	VECTOR(struct device_totals) devices;
	/* Of all together: in the last sample, and the most in any one. */
	double watts, peak_watts, peak_memory_bytes;
};

void gpu_totals_put_json(const struct gpu_totals *totals, struct json_writer *json);
void gpu_totals_add_text(const struct gpu_totals *totals, struct buffer *out);
void gpu_totals_add_line(const struct gpu_totals *totals, struct buffer *out);
