#include "meter/gpu_totals.h"

#include "gpuacct/base/text.h"
#include "gpuacct/meter/probe.h"

#define JOULES_IN_A_WATT_HOUR 3600.0
#define MEBIBYTE 1048576.0

struct figures {
	double joules, mean_watts, peak_watts, utilisation_percent, memory_bytes;
};

static struct figures figures_of_one(const struct device_totals *one)
{
	struct energy_result result = energy_result(&one->energy);

	return (struct figures){ result.joules, result.mean_watts, one->energy.peak_watts,
				 100 * mean_over(one->busy_s.sum, one->busy_s.seconds),
				 one->energy.peak_memory_bytes };
}

/* A mean is over the time that was measured, so that a gap does not count as 0. */
static struct figures figures_of_all(const struct gpu_totals *totals)
{
	struct figures all = { NAN, NAN, totals->peak_watts, NAN, totals->peak_memory_bytes };
	struct integral busy = { 0 };

	VECTOR_EACH(one, &totals->devices) {
		struct energy_result result = energy_result(&one->energy);

		all.joules = sum_of_known(all.joules, result.joules);
		all.mean_watts = sum_of_known(all.mean_watts, result.mean_watts);
		integral_add(&busy, one->busy_s.sum, one->busy_s.seconds);
	}
	all.utilisation_percent = 100 * mean_over(busy.sum, busy.seconds);
	return all;
}

static void put_figures(struct json_writer *json, struct figures figures)
{
	json_put_real(json, "energy_joules", figures.joules, 3);
	json_put_real(json, "mean_watts", figures.mean_watts, 3);
	json_put_real(json, "peak_watts", figures.peak_watts, 3);
	json_put_real(json, "mean_utilisation_percent", figures.utilisation_percent, 2);
	json_put_real(json, "peak_memory_bytes", figures.memory_bytes, 0);
}

void gpu_totals_put_json(const struct gpu_totals *totals, struct json_writer *json)
{
	put_figures(json, figures_of_all(totals));
	json_open_array(json, "devices");
	VECTOR_EACH(one, &totals->devices) {
		const struct device *device = one->device;
		struct energy_result result = energy_result(&one->energy);

		json_open_object(json, NULL);
		json_put_integer(json, "index", device->index);
		json_put_text(json, "uuid", *device->uuid ? device->uuid : NULL);
		json_put_text(json, "name", *device->name ? device->name : NULL);
		json_put_integer(json, "mig_slices", (int64_t)device_slices(device));
		json_put_real(json, "gpu_seconds", one->gpu_seconds, 6);
		json_put_real(json, "gpu_hours", one->gpu_seconds / (double)HOUR_S, 6);
		put_figures(json, figures_of_one(one));
		json_put_text(json, "energy_method", result.method);
		json_put_real(json, "energy_seconds", result.seconds, 6);
		json_put_real(json, "integrated_joules", result.integrated_joules, 3);
		json_close_object(json);
	}
	json_close_array(json);
}

#define COLUMNS "%10s  %7s  %7s  %5s  %8s"

static void add_columns(struct buffer *out, struct figures figures)
{
	buffer_printf(out, COLUMNS, figure_format(figures.joules, 1, "").text,
		      figure_format(figures.mean_watts, 1, "").text,
		      figure_format(figures.peak_watts, 1, "").text,
		      figure_format(figures.utilisation_percent, 0, "%").text,
		      figure_format(figures.memory_bytes / MEBIBYTE, 0, "").text);
}

void gpu_totals_add_text(const struct gpu_totals *totals, struct buffer *out)
{
	struct figures all = figures_of_all(totals);

	buffer_printf(out, "Energy:    %s", figure_format(all.joules, 1, " J").text);
	if (!isnan(all.joules))
		buffer_printf(out, " (%.3f Wh)", all.joules / JOULES_IN_A_WATT_HOUR);
	buffer_printf(out, "\n\nGPU " COLUMNS "  %-10s  Name\n", "Joules", "Mean W", "Peak W",
		      "Busy", "Peak MiB", "Method");
	VECTOR_EACH(one, &totals->devices) {
		const char *method = energy_result(&one->energy).method;
		size_t slices = device_slices(one->device);

		buffer_printf(out, "%3u ", one->device->index);
		add_columns(out, figures_of_one(one));
		buffer_printf(out, "  %-10s  ", method ? method : "n/a");
		text_add_printable(out, span_of(*one->device->name ? one->device->name : "n/a"));
		if (slices)
			buffer_printf(out, " (%zu MIG slice%s)", slices,
				      text_plural((int64_t)slices));
		buffer_add_byte(out, '\n');
	}
	if (totals->devices.count > 1) {
		buffer_add_string(out, "all ");
		add_columns(out, all);
		buffer_add_byte(out, '\n');
	}
}

void gpu_totals_add_line(const struct gpu_totals *totals, struct buffer *out)
{
	double joules = figures_of_all(totals).joules;

	buffer_printf(out, "  %s  %s", figure_format(totals->watts, 0, " W").text,
		      figure_format(joules / JOULES_IN_A_WATT_HOUR, 3, " Wh").text);
}
