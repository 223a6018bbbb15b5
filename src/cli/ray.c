#include "cli/console.h"
#include "cli/metering.h"
#include "cli/metering_output.h"
#include "cli/options.h"
#include "gpuacct/meter/ray/probe.h"

static struct ray_options settings = { .timeout_ns = 5 * SECOND_NS };

static const struct option_row dashboard_rows[] = {
	{ "address", 0, "URL",
	  "by default RAY_API_SERVER_ADDRESS or RAY_ADDRESS, else "
	  "http://127.0.0.1:8265",
	  take_text, .target = &settings.address },
	{ "token-file", 0, "FILE",
	  "by default RAY_AUTH_TOKEN, RAY_AUTH_TOKEN_PATH or "
	  "~/.ray/auth_token",
	  take_text, .target = &settings.token_file },
	{ "ca-file", 0, "FILE", "the certificate authority to trust for HTTPS", take_text,
	  .target = &settings.ca_file },
	{ "timeout", 0, "SECONDS", "how long to wait for a reply (5)", take_nanoseconds,
	  .target = &settings.timeout_ns },
};

static const struct option_group dashboard_options = OPTION_GROUP("Dashboard", dashboard_rows);

static const struct option_group *const groups[] = { &dashboard_options, &metering_options,
						     &metering_output_options, &general_options,
						     NULL };

static struct probe *open_probe(int64_t interval_ns, notice_printer *notice, struct error *err)
{
	(void)interval_ns;
	settings.notice = notice;
	return ray_probe_open(&settings, err);
}

static int run_ray(char **operands, size_t count)
{
	(void)count;
	return metering_run((struct metering_plan){ open_probe, 5 * SECOND_NS, NULL }, operands);
}

const struct command ray_command = {
	.name = "ray",
	.operands = METERING_OPERANDS,
	.summary = "Measure the GPU time of a Ray cluster",
	.examples =
		" gpuacct ray -- python sweep.py           a sample every 5 s, while it runs\n"
		" gpuacct ray --address http://head:8265   until Ctrl-C\n"
		" gpuacct ray -w runs/ --duration 3600     keep an hour, for gpuacct -r runs/\n",
	.groups = groups,
	.wraps_program = true,
	.run = run_ray,
};
