#include "cli/metering.h"
#include "cli/metering_output.h"
#include "cli/option_tables.h"
#include "cli/options.h"
#include "gpuacct/meter/nvidia/probe.h"

static const struct option_row gpu_rows[] = {
	{ "device", 0, "LIST",
	  "indices or UUIDs, as nvidia-smi -L shows them; by default "
	  "CUDA_VISIBLE_DEVICES, else all",
	  take_text, .at = SETTING(gpus_metered.devices) },
	{ "snapshots", 0, "FILE",
	  "write all that the driver knows, once a second, as watchme's JSON", take_text,
	  .at = SETTING(gpus_metered.snapshots) },
};

static const struct option_group gpu_options = OPTION_GROUP("GPUs", gpu_rows);

static const struct option_group *const groups[] = { &gpu_options, &metering_options,
						     &metering_output_options, &general_options,
						     NULL };

static struct probe *open_probe(const struct settings *settings, int64_t interval_ns,
				struct error *err)
{
	struct gpu_options options = settings->gpus_metered;

	options.interval_ns = interval_ns;
	options.keeps_samples = settings->metering.samples != NULL;
	options.notice = console_notice;
	return gpu_probe_open(&options, err);
}

static int run_meter(struct settings *settings, char **operands, size_t count)
{
	(void)count;
	return metering_run(settings,
			    (struct metering_plan){ open_probe, SECOND_NS / 10,
						    settings->gpus_metered.snapshots },
			    operands);
}

const struct command meter_command = {
	.name = "meter",
	.operands = METERING_OPERANDS,
	.summary = "Measure power, energy and GPU time on this machine",
	.examples =
		" gpuacct meter -- python train.py         ten samples a second, while it runs\n"
		" gpuacct meter --samples power.csv        until Ctrl-C, keeping each sample\n"
		" gpuacct meter -w runs/ -- ./train        keep it, for gpuacct -r runs/\n",
	.groups = groups,
	.manual = "gpuacct-meter(1)",
	.wraps_program = true,
	.run = run_meter,
};
