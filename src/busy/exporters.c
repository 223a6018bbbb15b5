#include "busy/exporters.h"

#include <inttypes.h>

#define MIB 1048576.0

static const struct exporter exporters[] = {
	{
		"dcgm-exporter",
		"hpc_job",
		"gpu",
		"GPU_I_ID=''",
		{ { "DCGM_FI_DEV_GPU_UTIL", 0.01, true },
		  { "DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1, false } },
		{ "DCGM_FI_DEV_FB_USED", MIB, false },
		{ "DCGM_FI_DEV_POWER_USAGE", 1, true },
	},
	{
		/* Despite its name, the second runs from 0 to 1. */
		"nvidia-exporter",
		"jobid",
		"minor_number",
		"GPU_I_ID=''",
		{ { "nvidia_gpu_duty_cycle", 0.01, true },
		  { "nvidia_gpu_graphics_util_percent", 1, false } },
		{ "nvidia_gpu_memory_used_bytes", 1, false },
		{ "nvidia_gpu_power_usage_milliwatts", 0.001, true },
	},
	{
		"amd-exporter",
		"job_id",
		"gpu_id",
		"gpu_compute_partition_type!~'(?i)[dtqc]px'",
		{ { "(amd_)?gpu_gfx_activity", 0.01, true } },
		{ "(amd_)?gpu_used_vram", MIB, false },
		{ "(amd_)?gpu_power_usage", 1, true },
	},
};

static const struct {
	enum {
		QUANTITY_BUSY,
		QUANTITY_MEMORY,
		QUANTITY_POWER
	} quantity;
	bool is_count; /* of the samples, whatever their values */
	bool is_greatest;
} figures[FIGURE_COUNT] = {
	[FIGURE_BUSY_COUNT] = { QUANTITY_BUSY, .is_count = true },
	[FIGURE_PEAK_MEMORY] = { QUANTITY_MEMORY, .is_greatest = true },
	[FIGURE_BUSY_SUM] = { .quantity = QUANTITY_BUSY },
	[FIGURE_BUSY_FULLEST] = { QUANTITY_BUSY, .is_count = true, .is_greatest = true },
	[FIGURE_POWER_COUNT] = { QUANTITY_POWER, .is_count = true },
	[FIGURE_POWER_SUM] = { .quantity = QUANTITY_POWER },
	[FIGURE_POWER_FULLEST] = { QUANTITY_POWER, .is_count = true, .is_greatest = true },
};

const struct exporter *exporter_at(size_t index)
{
	return index < ARRAY_LEN(exporters) ? &exporters[index] : NULL;
}

bool figure_is_greatest(enum figure figure)
{
	return figures[figure].is_greatest;
}

/* With the offset, a sample on the hour belongs to the hour that it begins. */
static void end_selector(const struct exporter *exporter, struct sample_range range,
			 struct buffer *out)
{
	if (range.job)
		buffer_printf(out, ",%s='%" PRIu32 "'", exporter->job_label, range.job);
	else
		buffer_printf(out, ",%s!=''", exporter->job_label);
	buffer_printf(out, "}[%" PRId64 "ms] offset 1ms", range.length_ms);
}

static void add_term(const struct exporter *exporter, const struct metric *metric,
		     enum figure figure, struct sample_range range, struct buffer *out)
{
	const bool is_count = figures[figure].is_count;
	const char *operation = figure_is_greatest(figure) ? "max" : "sum";

	buffer_printf(out,
		      "%s by(%s,%s,GPU_I_ID,cluster,Hostname,hostname,instance)"
		      "(%s_over_time({__name__=~'%s'",
		      operation, exporter->job_label, exporter->gpu_label,
		      is_count ? "count" : operation, metric->name);
	if (metric->is_of_card)
		buffer_printf(out, ",%s", exporter->unsliced);
	end_selector(exporter, range, out);
	buffer_printf(out, "))*%.10g", is_count ? 1 : metric->scale);
}

void exporter_add_query(const struct exporter *exporter, enum figure figure,
			struct sample_range range, struct buffer *out)
{
	switch (figures[figure].quantity) {
	case QUANTITY_BUSY:
		for (size_t i = 0; i < ARRAY_LEN(exporter->busy) && exporter->busy[i].name; i++) {
			buffer_add_string(out, i ? " or " : "");
			add_term(exporter, &exporter->busy[i], figure, range, out);
		}
		break;
	case QUANTITY_MEMORY:
		add_term(exporter, &exporter->memory, figure, range, out);
		break;
	case QUANTITY_POWER:
		add_term(exporter, &exporter->power, figure, range, out);
		break;
	}
}

void exporter_add_raw_query(const struct exporter *exporter, struct sample_range range,
			    struct buffer *out)
{
	buffer_printf(out, "{__name__=~'%s", exporter->power.name);
	for (size_t i = 0; i < ARRAY_LEN(exporter->busy) && exporter->busy[i].name; i++)
		buffer_printf(out, "|%s", exporter->busy[i].name);
	buffer_add_byte(out, '\'');
	end_selector(exporter, range, out);
}
