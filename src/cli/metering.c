#include "cli/metering.h"

#include <signal.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/metering_output.h"
#include "gpuacct/meter/program.h"
#include "gpuacct/meter/signals.h"

#define LINE_INTERVAL_NS (SECOND_NS / 4)

static struct {
	int64_t interval_ns, duration_ns; /* 0 if not given */
} settings;

static struct sampler sampler;

int take_nanoseconds(void *int64, const char *value, struct error *err)
{
	struct span rest = span_trim(span_of(value));
	int64_t *ns = int64, whole = 0;

	span_take_digits(&rest, 1, 9, &whole);
	*ns = whole * SECOND_NS;
	if (span_skip(&rest, "."))
		for (int64_t unit = SECOND_NS / 10; rest.len && is_digit(*rest.ptr); unit /= 10) {
			*ns += unit * (*rest.ptr++ - '0');
			rest.len--;
		}
	if (rest.len || *ns < 1000)
		return error_usage(err,
				   "\"%.80s\" is not a number of seconds from 0.000001 to "
				   "999999999, such as 0.5",
				   value);
	return 0;
}

static const struct option_row sampling_rows[] = {
	{ "interval", 0, "SECONDS", "the time between samples", take_nanoseconds,
	  .target = &settings.interval_ns },
	{ "duration", 0, "SECONDS", "stop measuring after this long; CMD runs on", take_nanoseconds,
	  .target = &settings.duration_ns },
};

const struct option_group metering_options = OPTION_GROUP("Sampling", sampling_rows);

/* Negative for no limit. */
static int64_t time_left_ns(void)
{
	return settings.duration_ns
		       ? GREATER(settings.duration_ns - sampler_elapsed_ns(&sampler), 0)
		       : -1;
}

/* Returns when --duration is up, or a signal asks us to end. */
static void watch_alone(void)
{
	bool shows_line = isatty(STDERR_FILENO);
	struct caught_signal caught;

	for (int64_t patience_ns; (patience_ns = time_left_ns()) != 0;) {
		if (shows_line) {
			metering_output_line(&sampler);
			if (patience_ns < 0 || patience_ns > LINE_INTERVAL_NS)
				patience_ns = LINE_INTERVAL_NS;
		}
		if (!signals_await(patience_ns, &caught) || caught.number == SIGCHLD)
			continue;
		if (caught.number != SIGUSR1)
			return;
		metering_output_interim(&sampler);
	}
}

/* Returns when CMD has ended, or else, if `is_limited`, when --duration is up. */
static void watch_program(struct program *program, bool is_limited)
{
	struct caught_signal caught;

	while (!program_has_ended(program)) {
		int64_t patience_ns = is_limited ? time_left_ns() : -1;

		if (patience_ns == 0)
			return;
		if (!signals_await(patience_ns, &caught) || caught.number == SIGCHLD)
			continue;
		if (caught.number == SIGUSR1)
			metering_output_interim(&sampler);
		else if (signal_needs_passing(&caught, program->pid))
			program_signal(program, caught.number);
	}
}

static const char *state_of(const struct program *program)
{
	if (program->signal == SIGINT || program->signal == SIGTERM || program->signal == SIGHUP)
		return "CANCELLED";
	return program->status ? "FAILED" : "COMPLETED";
}

static int fail(const struct program *program, const struct error *err)
{
	int status = console_fail(err);

	return program->name ? STATUS_WRAPPER_FAILED : status;
}

/* Once the files are safe, a reader or a driver that hangs must not leave us deaf to signals. */
static int deliver(const struct program *program)
{
	struct metering_ending ending = { program->name, state_of(program) };
	bool is_whole = metering_output_save(&sampler, ending) == 0;

	signals_obey_endings();
	is_whole &= metering_output_print(&sampler) == 0;
	if (is_whole || program->status)
		return program->status;
	return program->name ? STATUS_WRAPPER_FAILED : STATUS_FAILED;
}

/* From the first sample to the summary. Returns the exit status. */
static int run_measurement(struct program *program)
{
	struct error err;

	sampler_begin(&sampler);
	signals_catch_endings();
	if (sampler_start(&sampler, &err) < 0)
		return fail(program, &err);
	if (program->name && program_start(program, &err) < 0) {
		sampler_stop(&sampler);
		sampler_finish(&sampler);
		console_fail(&err);
		return program->status;
	}
	if (program->name)
		watch_program(program, true);
	else
		watch_alone();
	sampler_stop(&sampler);
	watch_program(program, false);
	sampler_finish(&sampler);
	return deliver(program);
}

/* Returns -1 if a file of samples or snapshots may be incomplete. */
static int release_sampler(void)
{
	int result = journal_close(&sampler.samples);

	if (sampler.probe && sampler.probe->kind->close(sampler.probe) < 0)
		result = -1;
	meter_release(&sampler.meter);
	return result;
}

static int prepare(struct metering_plan plan, struct program *program, char **argv,
		   struct error *err)
{
	if (metering_output_check(*argv != NULL, plan.own_file, err) < 0 ||
	    (*argv && program_prepare(program, argv, err) < 0) || signals_prepare(err) < 0)
		return -1;
	sampler.probe = plan.open_probe(sampler.interval_ns, metering_output_notice, err);
	return sampler.probe ? metering_output_prepare(&sampler, err) : -1;
}

int metering_run(struct metering_plan plan, char **argv)
{
	struct program program = { .name = *argv };
	struct error err;
	int status;

	sampler.interval_ns = settings.interval_ns ? settings.interval_ns : plan.interval_ns;
	sampler.meter.notice = metering_output_notice;
	status = prepare(plan, &program, argv, &err) < 0 ? fail(&program, &err)
							 : run_measurement(&program);
	/* The libraries' exit handlers might wait for the thread that hangs in one of them. */
	if (sampler.is_abandoned)
		_exit(status);
	/* With a CMD, a file that was cut short is only a warning: the status is CMD's. */
	if (release_sampler() < 0 && !program.name && status == STATUS_DONE)
		status = STATUS_FAILED;
	program_release(&program);
	metering_output_release();
	return status;
}
