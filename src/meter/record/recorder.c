#include "gpuacct/meter/record/recorder.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/meter/nvidia/probe.h"
#include "gpuacct/meter/record/lock.h"
#include "gpuacct/meter/sampler.h"
#include "gpuacct/meter/signals.h"
#include "gpuacct/slurm/controller.h"
#include "meter/record/cgroup.h"
#include "meter/record/writer.h"

/* A divisor of a quarter of an hour, so that a sample falls on each cut. */
#define INTERVAL_NS (5 * SECOND_NS)

/* For the last sample. It leaves time to write what there is, before the epilog's KILL. */
#define PATIENCE_NS SECOND_NS

#define FIRST_CHECK_NS (MINUTE_S * SECOND_NS)
#define LONGEST_CHECK_NS (15 * MINUTE_S * SECOND_NS)
#define LONGEST_UNCONFIRMED_NS (WEEK_S * SECOND_NS)

enum {
	SLURM_TIMEOUT_S = 5,
	LONGEST_HANG_S = 120, /* at the start or the end; a driver can take seconds for each GPU */
};

struct recorder {
	struct recorder_plan plan;
	struct slurm slurm;
	struct sampler sampler;
	struct record_writer writer;
	unsigned driver_gpus;
};

/*
 * For when the epilog never comes. To spare the controller it is asked ever more seldom, and each
 * node of each job shortens its pauses by shares of its own, of up to a half.
 */
static void *watch_job(void *argument)
{
	struct recorder *self = argument;
	const struct recorded_job *job = &self->plan.job;
	int64_t confirmed_ns = self->sampler.origin_ns, asked_ns = confirmed_ns,
		pause_ns = FIRST_CHECK_NS;
	uint64_t digest = span_digest(job->id, span_of(job->node));
	unsigned short seed[3];
	struct error err;
	int answer;

	memcpy(seed, &digest, sizeof(seed));
	do {
		int64_t due_ns = asked_ns + (int64_t)((1 - erand48(seed) / 2) * (double)pause_ns);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ (time_t)(due_ns / SECOND_NS),
						    (long)(due_ns % SECOND_NS) },
				NULL);
		asked_ns = io_clock_ns();
		pause_ns = LESSER(2 * pause_ns, LONGEST_CHECK_NS);
		answer = controller_has_job_on(&self->slurm, job->id, job->node, &err);
		if (answer > 0)
			confirmed_ns = asked_ns;
	} while (answer != 0 && asked_ns - confirmed_ns < LONGEST_UNCONFIRMED_NS);

	if (answer == 0)
		error_set(&err, "the job is over, but no epilog came; see that Epilog in "
				"slurm.conf runs gpuacct record too");
	else
		error_prefix(
			&err,
			"stopping, since for a week Slurm has not confirmed that the job runs");
	self->plan.notice(err.text);
	kill(getpid(), SIGTERM);
	return NULL;
}

/* Where gres.conf leaves a GPU out or has MIG slices, Slurm's positions are not the driver's. */
static int check_gpu_count(struct recorder *self, struct error *err)
{
	const struct recorder_plan *plan = &self->plan;
	unsigned drivers = self->driver_gpus;
	int64_t slurms;

	if (plan->devices || !is_digit(*plan->job.gpus))
		return 0;
	slurms = controller_gpus_on(&self->slurm, plan->job.node, err);
	if (slurms == drivers)
		return 0;
	if (slurms >= 0)
		error_set(err, "it has %" PRId64 " on this node and the driver %u", slurms,
			  drivers);
	error_prefix(err, "cannot tell which GPUs Slurm means");
	return error_advise(err, "give --device with the node's GPUs in Slurm's order");
}

static int take_first_sample(struct recorder *self, struct error *err)
{
	const struct recorder_plan *plan = &self->plan;
	const struct gpu_options options = { .job_gpus = plan->job.gpus,
					     .devices = plan->devices,
					     .interval_ns = INTERVAL_NS,

					     .notice = plan->notice };
	struct probe *probe = gpu_probe_open(&options, err);

	if (!probe)
		return -1;
	self->driver_gpus = gpu_probe_count_all(probe);
	probe->patience_ns = PATIENCE_NS;
	self->sampler = (struct sampler){ .probe = probe,
					  .interval_ns = INTERVAL_NS,
					  .is_on_the_clock = true };
	self->sampler.meter.notice = plan->notice;
	self->sampler.meter.readings =
		(struct reading_log){ plan->job.cluster, plan->job.node, plan->job.id,
				      record_writer_add, .context = &self->writer };
	self->writer = (struct record_writer){ plan->dir, &self->sampler.meter.readings.names,
					       .notice = plan->notice };
	sampler_begin(&self->sampler);
	return 0;
}

static void await_ending(void)
{
	struct caught_signal caught;

	while (!signals_await(-1, &caught) || caught.number == SIGCHLD || caught.number == SIGUSR1)
		;
}

/* The driver and the folder may each hang, so neither waits for the other. */
static void finish(struct recorder *self)
{
	struct sampler *sampler = &self->sampler;

	signal(SIGALRM, SIG_DFL);
	alarm(LONGEST_HANG_S);
	sampler_stop(sampler);
	sampler_finish(sampler);
	reading_log_close(&sampler->meter.readings);
	record_writer_stop(&self->writer);
	if (!sampler->is_abandoned)
		sampler->probe->kind->close(sampler->probe);
	record_writer_finish(&self->writer);
}

int recorder_run(const struct recorder_plan *plan, struct error *err)
{
	static struct recorder self; /* since threads outlive this call */
	pthread_t watcher;

	self = (struct recorder){ *plan, .slurm.timeout_s = SLURM_TIMEOUT_S };
	alarm(LONGEST_HANG_S);
	/* With the lock, an epilog can end the wait for systemd. A step's cgroup may hide GPUs. */
	if (record_lock_take(&plan->job, err) < 0 || signals_prepare(err) < 0 ||
	    record_cgroup_leave(plan->job.id, plan->notice, err) < 0 ||
	    take_first_sample(&self, err) < 0)
		return -1;
	signals_catch_endings();
	alarm(0);
	close(plan->started);
	if (check_gpu_count(&self, err) < 0 || record_writer_start(&self.writer, err) < 0 ||
	    sampler_start(&self.sampler, err) < 0 ||
	    signals_start_thread(&watcher, watch_job, &self, err) < 0)
		return -1;
	await_ending();
	finish(&self);
	return 0;
}
