/* Where a measurement's totals go: the live line, the summary and the dump. */
#pragma once

#include "cli/command.h"
#include "cli/settings.h"
#include "gpuacct/meter/measurement.h"
#include "gpuacct/meter/program.h"
#include "gpuacct/meter/sampler.h"

extern const struct option_group metering_output_options;

/* Set the first three; the rest starts as zero. */
struct metering_output {
	struct metering_settings settings;
	const struct format *format; /* or NULL */
	struct sampler *sampler;

	bool is_summary_aside; /* it goes to standard error */
	struct atomic_file summary_file, dump_file;
	struct buffer dump_path, final_summary;
	struct measurement measurement;
};

/* Check the options against each other, and against the probe's own file. Touches none. */
int metering_output_check(struct metering_output *output, bool has_program, const char *own_file,
			  struct error *err);

/* Find out, before CMD starts, whether the files can be written. */
int metering_output_prepare(struct metering_output *output, struct error *err);

/* The totals so far, on standard error. */
void metering_output_line(struct metering_output *output);
void metering_output_interim(struct metering_output *output);

/*
 * Write the files, and then print the warnings and any summary that no file took.
 * Each returns -1 if some of it failed, which it has said.
 */
int metering_output_save(struct metering_output *output, const struct program *program);
int metering_output_print(struct metering_output *output);

void metering_output_release(struct metering_output *output);
