#include "busy/exporters.h"

#include <inttypes.h>

#include "gpuacct/model/reading.h"

#define MIB 1048576.0

static const struct exporter exporters[] = {
	{
		"dcgm-exporter",
		"hpc_job",
		"gpu",
		"UUID",
		/* DCGM reads every 30 s, and before version 4 the exporter renews its page as
		   often. */
		.lag_s = 60,
		.metrics = { { "DCGM_FI_DEV_GPU_UTIL", 0.01, true },
			     { "DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1, false },
			     { "DCGM_FI_DEV_FB_USED", MIB, false },
			     { "DCGM_FI_DEV_POWER_USAGE", 1, true } },
	},
	{
		"nvidia-exporter",
		"jobid",
		"minor_number",
		"uuid",
		/* Despite its name, the second runs from 0 to 1. */
		.metrics = { { "nvidia_gpu_duty_cycle", 0.01, true },
			     { "nvidia_gpu_graphics_util_percent", 1, false },
			     { "nvidia_gpu_memory_used_bytes", 1, false },
			     { "nvidia_gpu_power_usage_milliwatts", 0.001, true } },
	},
	{
		"amd-exporter",
		"job_id",
		"gpu_id",
		"serial_number",
		.prefix = "amd_",
		.lag_s = 15,
		.metrics = { { "gpu_gfx_activity", 0.01, true },
			     { 0 },
			     { "gpu_used_vram", MIB, false },
			     { "gpu_power_usage", 1, true } },
	},
};

const struct exporter *exporter_at(size_t index)
{
	return index < ARRAY_LEN(exporters) ? &exporters[index] : NULL;
}

bool exporter_take_value(const struct exporter *exporter, enum metric_kind kind, double *value)
{
	static const double most[METRIC_COUNT] = { 1, 1, 1e15, MOST_READ_WATTS };
	const double scaled = *value * exporter->metrics[kind].scale;

	*value = LESSER(scaled, most[kind]);
	return scaled >= 0 && scaled <= most[kind] * 1.01;
}

enum metric_kind exporter_find_metric(const struct exporter *exporter, struct span name)
{
	enum metric_kind kind = 0;

	if (exporter->prefix)
		span_skip(&name, exporter->prefix);
	while (kind < METRIC_COUNT &&
	       !(exporter->metrics[kind].name && span_is(name, exporter->metrics[kind].name)))
		kind++;
	return kind;
}

/*
 * Each name has a term of its own: a function drops the name, and Prometheus refuses two series
 * that are then alike. With the offset, a sample on the hour belongs to the hour that it begins.
 */
void exporter_add_query(const struct exporter *exporter, enum metric_kind kind, bool counts,
			int64_t range_ms, struct buffer *out)
{
	const char *operation = kind == METRIC_MEMORY ? "max" : "avg";
	const char *const prefixes[] = { "", exporter->prefix };

	buffer_printf(out,
		      "%s by(%s,%s,%s,GPU_I_ID,gpu_compute_partition_type,cluster,cluster_name,"
		      "Hostname,hostname,instance)(",
		      counts ? "min" : operation, exporter->job_label, exporter->gpu_label,
		      exporter->serial_label);
	for (size_t i = 0; i < ARRAY_LEN(prefixes) && prefixes[i]; i++)
		buffer_printf(out, "%s%s_over_time(%s%s{%s!=''}[%" PRId64 "ms] offset 1ms)",
			      i ? " or " : "", counts ? "count" : operation, prefixes[i],
			      exporter->metrics[kind].name, exporter->job_label, range_ms);
	buffer_add_byte(out, ')');
}

/* Prometheus looks a plain list of alternatives up, and does not try it on every value. */
void exporter_add_raw_query(const struct exporter *exporter, unsigned kinds, const char *jobs,
			    int64_t range_s, struct buffer *out)
{
	SCOPED(buffer) names = { 0 };

	for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++) {
		if (!(kinds & BIT(kind)))
			continue;
		buffer_join(&names, "|", exporter->metrics[kind].name);
		if (exporter->prefix)
			buffer_printf(&names, "|%s%s", exporter->prefix,
				      exporter->metrics[kind].name);
	}
	buffer_printf(out, "{__name__=~'%s',%s=~'%s'}[%" PRId64 "s]", buffer_string(&names),
		      exporter->job_label, jobs, range_s);
}
