#include "gpuacct/meter/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "gpuacct/base/io.h"
#include "gpuacct/meter/signals.h"

/* A busy machine may hold a sample up by this much, beyond one that is skipped. */
#define SLACK_NS (3 * SECOND_NS)

int sampler_keep_samples(struct sampler *sampler, const char *path, struct error *err)
{
	char header[256];

	snprintf(header, sizeof(header), "time,seconds,%s\n", sampler->probe->kind->sample_columns);
	return sample_file_open(&sampler->samples, path, header, "", sampler->meter.notice, err);
}

int64_t sampler_elapsed_ns(const struct sampler *sampler)
{
	return io_clock_ns() - sampler->origin_ns;
}

void sampler_lock(struct sampler *sampler)
{
	pthread_mutex_lock(&sampler->lock);
}

void sampler_unlock(struct sampler *sampler)
{
	pthread_mutex_unlock(&sampler->lock);
}

/* Call with the lock. Returns false once the deadline has come. */
static bool await_change(struct sampler *sampler, int64_t deadline_ns)
{
	int64_t clock_ns = sampler->origin_ns + deadline_ns;
	struct timespec deadline = { (time_t)(clock_ns / SECOND_NS), (long)(clock_ns % SECOND_NS) };

	return pthread_cond_timedwait(&sampler->change, &sampler->lock, &deadline) != ETIMEDOUT;
}

static void count(struct sampler *sampler, int64_t read_ns)
{
	struct meter_totals *meter = &sampler->meter;
	struct sample_interval interval = { .from_ns = meter->elapsed_ns,
					    .to_ns = LESSER(read_ns, sampler->stop_ns) };

	interval.overrun_ns = read_ns - sampler->read_ns - (interval.to_ns - interval.from_ns);
	interval.is_late = interval.to_ns - interval.from_ns > 2 * sampler->interval_ns + SLACK_NS;
	sampler->probe->kind->count(sampler->probe, interval, meter);
	sampler->read_ns = read_ns;
	meter->elapsed_ns = interval.to_ns;
	meter->samples++;
}

static void record(struct sampler *sampler, struct sample_time moment, struct buffer *rows)
{
	struct probe *probe = sampler->probe;
	char times[64];

	if (sample_file_is_open(&sampler->samples)) {
		snprintf(times, sizeof(times), "%.3f,%.6f", seconds_of(moment.epoch_ns),
			 seconds_of(moment.elapsed_ns));
		buffer_reset(rows);
		probe->kind->add_rows(probe, times, rows);
		sample_file_add(&sampler->samples, buffer_span(rows));
	}
	if (probe->kind->record)
		probe->kind->record(probe, moment);
}

/* Returns whether the measurement was stopped. */
static bool await_stop(struct sampler *sampler, int64_t deadline_ns)
{
	bool is_stopped;

	sampler_lock(sampler);
	while (sampler->stop_ns == INT64_MAX && await_change(sampler, deadline_ns))
		;
	is_stopped = sampler->stop_ns != INT64_MAX;
	sampler_unlock(sampler);
	return is_stopped;
}

/*
 * Deadlines are multiples of the interval, so they never drift. Those that passed are skipped.
 * Returns whether the sample is the last.
 */
static bool await_next_sample(struct sampler *sampler)
{
	struct probe *probe = sampler->probe;
	int64_t now_ns = sampler_elapsed_ns(sampler), wake_ns;
	int64_t phase_ns = now_ns + (sampler->is_on_the_clock ? sampler->meter.origin_ns : 0);
	int64_t due_ns = now_ns + sampler->interval_ns - phase_ns % sampler->interval_ns;

	do {
		wake_ns =
			probe->kind->tend ? probe->kind->tend(probe) - sampler->origin_ns : due_ns;
		if (await_stop(sampler, LESSER(wake_ns, due_ns)))
			return true;
	} while (wake_ns < due_ns);
	return false;
}

static bool is_full_sample_due(const struct sampler *sampler, int64_t *last_ns)
{
	int64_t interval_ns = sampler->probe->full_interval_ns, before_ns = *last_ns;

	*last_ns = sampler->meter.origin_ns + sampler_elapsed_ns(sampler);
	return !interval_ns || *last_ns / interval_ns != before_ns / interval_ns;
}

static void abandon(struct sampler *sampler)
{
	struct meter_totals *meter = &sampler->meter;
	struct sample_interval rest = { .from_ns = meter->elapsed_ns, .to_ns = sampler->stop_ns };
	struct gap gap = { 0 };

	if (sampler->is_abandoned)
		return;
	sampler->is_abandoned = true;
	if (rest.from_ns == rest.to_ns)
		meter->notice("warning: the last sample hung, and may be missing from its file");
	meter_miss_gpus(meter, &gap, rest, "taking or writing a sample hung");
	meter->elapsed_ns = sampler->stop_ns;
}

static void *sample(void *argument)
{
	struct sampler *sampler = argument;
	const int64_t origin_ns = sampler->meter.origin_ns;
	int64_t asked_ns = origin_ns;
	struct buffer rows = { 0 };
	bool is_last = false;

	record(sampler, (struct sample_time){ origin_ns, 0 }, &rows);
	while (!is_last) {
		bool has_answered;
		int64_t at_ns;

		is_last = await_next_sample(sampler);
		has_answered = sampler->probe->kind->read(
			sampler->probe, is_last || is_full_sample_due(sampler, &asked_ns));
		at_ns = sampler_elapsed_ns(sampler);

		sampler_lock(sampler);
		if (at_ns - sampler->stop_ns > sampler->probe->patience_ns)
			abandon(sampler);
		if (sampler->is_abandoned) {
			sampler_unlock(sampler);
			break;
		}
		count(sampler, at_ns);
		at_ns = sampler->meter.elapsed_ns;
		is_last |= !has_answered && at_ns == sampler->stop_ns;
		sampler_unlock(sampler);
		record(sampler, (struct sample_time){ origin_ns + at_ns, at_ns }, &rows);
	}
	buffer_release(&rows);

	sampler_lock(sampler);
	sampler->is_done = true;
	pthread_cond_broadcast(&sampler->change);
	sampler_unlock(sampler);
	return NULL;
}

void sampler_begin(struct sampler *sampler)
{
	pthread_condattr_t attributes;
	struct timespec now;

	pthread_mutex_init(&sampler->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&sampler->change, &attributes);
	pthread_condattr_destroy(&attributes);
	sampler->stop_ns = INT64_MAX;

	sampler->probe->kind->read(sampler->probe, true);
	sampler->origin_ns = io_clock_ns();
	clock_gettime(CLOCK_REALTIME, &now);
	sampler->meter.origin_ns = now.tv_sec * SECOND_NS + now.tv_nsec;
	count(sampler, 0);
}

int sampler_start(struct sampler *sampler, struct error *err)
{
	return signals_start_thread(&sampler->thread, sample, sampler, err);
}

void sampler_stop(struct sampler *sampler)
{
	sampler_lock(sampler);
	sampler->stop_ns = sampler_elapsed_ns(sampler);
	pthread_cond_broadcast(&sampler->change);
	sampler_unlock(sampler);
}

void sampler_finish(struct sampler *sampler)
{
	sampler_lock(sampler);
	while (!sampler->is_done &&
	       await_change(sampler, sampler->stop_ns + sampler->probe->patience_ns))
		;
	if (!sampler->is_done)
		abandon(sampler);
	sampler_unlock(sampler);

	if (sampler->is_abandoned)
		pthread_detach(sampler->thread);
	else
		pthread_join(sampler->thread, NULL);
}
