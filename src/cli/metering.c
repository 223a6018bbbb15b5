#include "cli/metering.h"

#include <signal.h>
#include <unistd.h>

#include "cli/metering_output.h"
#include "cli/option_tables.h"
#include "gpuacct/base/duration.h"
#include "gpuacct/meter/program.h"
#include "gpuacct/meter/signals.h"

#define LINE_INTERVAL_NS (SECOND_NS / 4)

struct metering {
	const struct settings *settings;
	struct sampler sampler;
	struct program program;
	struct metering_output output;
};

int take_nanoseconds(void *int64, const char *value, struct error *err)
{
	int64_t *ns = int64;

	if (!duration_parse_seconds(span_of(value), ns) || *ns < 1000)
		return error_usage(err,
				   "\"%.80s\" is not a number of seconds from 0.000001 to "
				   "999999999, such as 0.5",
				   value);
	return 0;
}

static const struct option_row sampling_rows[] = {
	{ "interval", 0, "SECONDS", "the time between samples", take_nanoseconds,
	  .at = SETTING(metering.interval_ns) },
	{ "duration", 0, "SECONDS", "stop measuring after this long; CMD runs on", take_nanoseconds,
	  .at = SETTING(metering.duration_ns) },
};

const struct option_group metering_options = OPTION_GROUP("Sampling", sampling_rows);

/* Negative for no limit. */
static int64_t time_left_ns(struct metering *self)
{
	return self->settings->metering.duration_ns
		       ? GREATER(self->settings->metering.duration_ns -
					 sampler_elapsed_ns(&self->sampler),
				 0)
		       : -1;
}

/* Returns when --duration is up, or a signal asks us to end. */
static void watch_alone(struct metering *self)
{
	bool shows_line = isatty(STDERR_FILENO);
	struct caught_signal caught;

	for (int64_t patience_ns; (patience_ns = time_left_ns(self)) != 0;) {
		if (shows_line) {
			metering_output_line(&self->output);
			if (patience_ns < 0 || patience_ns > LINE_INTERVAL_NS)
				patience_ns = LINE_INTERVAL_NS;
		}
		if (!signals_await(patience_ns, &caught) || caught.number == SIGCHLD)
			continue;
		if (caught.number != SIGUSR1)
			return;
		metering_output_interim(&self->output);
	}
}

/* Returns when CMD has ended, or else, if `is_limited`, when --duration is up. */
static void watch_program(struct metering *self, bool is_limited)
{
	struct program *program = &self->program;
	struct caught_signal caught;

	while (!program_has_ended(program)) {
		int64_t patience_ns = is_limited ? time_left_ns(self) : -1;

		if (patience_ns == 0)
			return;
		if (!signals_await(patience_ns, &caught) || caught.number == SIGCHLD)
			continue;
		if (caught.number == SIGUSR1)
			metering_output_interim(&self->output);
		else if (signal_needs_passing(&caught, program->pid))
			program_signal(program, caught.number);
	}
}

static int fail(const struct program *program, const struct error *err)
{
	int status = console_fail(err);

	return program->name ? STATUS_WRAPPER_FAILED : status;
}

/* Once the files are safe, a reader or a driver that hangs must not leave us deaf to signals. */
static int deliver(struct metering *self)
{
	const struct program *program = &self->program;
	bool is_whole = metering_output_save(&self->output, program) == 0;

	signals_obey_endings();
	is_whole &= metering_output_print(&self->output) == 0;
	if (is_whole || program->status)
		return program->status;
	return program->name ? STATUS_WRAPPER_FAILED : STATUS_FAILED;
}

/* From the first sample to the summary. Returns the exit status. */
static int run_measurement(struct metering *self)
{
	struct program *program = &self->program;
	struct error err;

	sampler_begin(&self->sampler);
	signals_catch_endings();
	if (sampler_start(&self->sampler, &err) < 0)
		return fail(program, &err);
	if (program->name && program_start(program, &err) < 0) {
		sampler_stop(&self->sampler);
		sampler_finish(&self->sampler);
		console_fail(&err);
		return program->status;
	}
	if (program->name)
		watch_program(self, true);
	else
		watch_alone(self);
	sampler_stop(&self->sampler);
	watch_program(self, false);
	sampler_finish(&self->sampler);
	return deliver(self);
}

/* Returns -1 if a file of samples or snapshots may be incomplete. */
static int release_sampler(struct metering *self)
{
	int result = sample_file_close(&self->sampler.samples);

	if (self->sampler.probe && self->sampler.probe->kind->close(self->sampler.probe) < 0)
		result = -1;
	meter_release(&self->sampler.meter);
	return result;
}

static int prepare(struct metering *self, struct metering_plan plan, char **argv, struct error *err)
{
	if (metering_output_check(&self->output, *argv != NULL, plan.own_file, err) < 0 ||
	    (*argv && program_prepare(&self->program, argv, err) < 0) || signals_prepare(err) < 0)
		return -1;
	self->sampler.probe = plan.open_probe(self->settings, self->sampler.interval_ns, err);
	return self->sampler.probe ? metering_output_prepare(&self->output, err) : -1;
}

int metering_run(const struct settings *settings, struct metering_plan plan, char **argv)
{
	struct metering self = { settings, .program.name = *argv };
	struct error err;
	int status;

	self.output = (struct metering_output){ settings->metering, settings->format,
						.sampler = &self.sampler };
	self.sampler.interval_ns =
		settings->metering.interval_ns ? settings->metering.interval_ns : plan.interval_ns;
	self.sampler.meter.notice = console_notice;
	status = prepare(&self, plan, argv, &err) < 0 ? fail(&self.program, &err)
						      : run_measurement(&self);

	/* The libraries' exit handlers might wait for the thread that hangs in one of them. */
	if (self.sampler.is_abandoned)
		_exit(status);

	/* With a CMD, a file that was cut short is only a warning: the status is CMD's. */
	if (release_sampler(&self) < 0 && !self.program.name && status == STATUS_DONE)
		status = STATUS_FAILED;
	program_release(&self.program);
	metering_output_release(&self.output);
	return status;
}
