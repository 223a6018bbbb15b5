/* What "gpuacct meter" and "gpuacct ray" share: their options, and a measurement's course. */
#pragma once

#include "cli/command.h"
#include "cli/settings.h"
#include "gpuacct/meter/probe.h"

#define METERING_OPERANDS "[-- CMD...]"

extern const struct option_group metering_options;

/* A way to take a value: seconds, perhaps with a fraction, as nanoseconds. */
int take_nanoseconds(void *int64, const char *value, struct error *err);

struct metering_plan {
	/* NULL on failure. */
	struct probe *(*open_probe)(const struct settings *settings, int64_t interval_ns,
				    struct error *err);
	int64_t interval_ns;  /* unless --interval is given */
	const char *own_file; /* that the probe writes, or NULL */
};

/* Measure while `argv` runs; if it is empty, until told to stop. Returns the exit status. */
int metering_run(const struct settings *settings, struct metering_plan plan, char **argv);
