#include "cli/metering.h"
#include "cli/metering_output.h"
#include "cli/option_tables.h"
#include "cli/options.h"
#include "gpuacct/meter/ray/probe.h"

static const struct option_row dashboard_rows[] = {
	{ "address", 0, "URL",
	  "by default RAY_API_SERVER_ADDRESS or RAY_ADDRESS, else "
	  "http://127.0.0.1:8265",
	  take_text, .at = SETTING(ray.address) },
	{ "token-file", 0, "FILE",
	  "by default RAY_AUTH_TOKEN, RAY_AUTH_TOKEN_PATH or "
	  "~/.ray/auth_token",
	  take_text, .at = SETTING(ray.token_file) },
	{ "ca-file", 0, "FILE", "the certificate authority to trust for HTTPS", take_text,
	  .at = SETTING(ray.ca_file) },
	{ "timeout", 0, "SECONDS", "how long to wait for a reply (5)", take_nanoseconds,
	  .at = SETTING(ray.timeout_ns) },
};

static const struct option_group dashboard_options = OPTION_GROUP("Dashboard", dashboard_rows);

static const struct option_group *const groups[] = { &dashboard_options, &metering_options,
						     &metering_output_options, &general_options,
						     NULL };

static struct probe *open_probe(const struct settings *settings, int64_t interval_ns,
				struct error *err)
{
	struct ray_options options = settings->ray;

	(void)interval_ns;
	options.notice = console_notice;
	return ray_probe_open(&options, err);
}

static int run_ray(struct settings *settings, char **operands, size_t count)
{
	(void)count;
	return metering_run(settings, (struct metering_plan){ open_probe, 5 * SECOND_NS, NULL },
			    operands);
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
	.manual = "gpuacct-ray(1)",
	.wraps_program = true,
	.run = run_ray,
};
