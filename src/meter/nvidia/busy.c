#include "meter/nvidia/busy.h"

#include "gpuacct/base/io.h"

/* An H100's buffer is 14 s deep, and reading it takes 3 ms of CPU. */
#define BUFFER_INTERVAL_NS (6 * SECOND_NS)
/* The driver takes a sample every 1/6 to 1 s, depending on the model. */
#define LONGEST_SAMPLE_S 1.1
/* A poll stands for the time until the next, unless that is held up for longer than this. */
#define LONGEST_POLL_S 4.0

enum {
	MOST_SAMPLES = 512 /* several times what a buffer holds */
};

/* A sample covers the time since the one before, unless some between them were lost. */
static struct integral read_buffer(struct busy_gauge *gauge)
{
	struct nvml_sample samples[MOST_SAMPLES];
	unsigned count = MOST_SAMPLES, type = 0;
	struct integral busy = { 0 };

	if (NVML_TRY(gauge->nvml->samples, gauge->handle, NVML_BUSY_SAMPLES, gauge->stamp_us, &type,
		     &count, samples) != NVML_OK ||
	    type != NVML_UNSIGNED_VALUE)
		return busy;
	for (unsigned i = 0; i < LESSER(count, MOST_SAMPLES); i++) {
		double seconds;

		if (samples[i].stamp_us <= gauge->stamp_us)
			continue;
		seconds = (double)(samples[i].stamp_us - gauge->stamp_us) / 1e6;
		gauge->stamp_us = samples[i].stamp_us;
		if (seconds <= LONGEST_SAMPLE_S && samples[i].value.number <= 100)
			integral_add(&busy, seconds * samples[i].value.number / 100, seconds);
	}
	return busy;
}

static void count_poll(struct busy_gauge *gauge, int64_t now_ns)
{
	double seconds = seconds_of(now_ns - gauge->polled_ns);

	if (seconds <= LONGEST_POLL_S)
		integral_add(&gauge->polled, gauge->polled_share * seconds, seconds);
	gauge->polled_ns = now_ns;
}

static void poll_once(struct busy_gauge *gauge, int64_t now_ns)
{
	struct nvml_utilisation rates = { 0 };
	bool is_known = NVML_TRY(gauge->nvml->utilisation, gauge->handle, &rates) == NVML_OK &&
			rates.gpu <= 100;

	gauge->polled_share = is_known ? rates.gpu / 100.0 : NAN;
	gauge->polled_ns = now_ns;
	gauge->next_poll_ns =
		now_ns + (int64_t)((0.5 + erand48(gauge->seed)) * (double)gauge->poll_interval_ns);
}

static void drain(struct busy_gauge *gauge, int64_t now_ns)
{
	double seconds = gauge->drained_ns ? seconds_of(now_ns - gauge->drained_ns) : 0;
	struct integral busy = read_buffer(gauge);

	if (busy.seconds > 0 && busy.seconds + LONGEST_SAMPLE_S >= seconds) {
		/* The samples' edges are not quite ours. */
		busy = integral_over(busy, seconds);
		gauge->next_poll_ns = 0;
	} else if (gauge->next_poll_ns) {
		count_poll(gauge, now_ns);
		busy = gauge->polled;
	} else {
		poll_once(gauge, now_ns);
		if (seconds <= LONGEST_SAMPLE_S)
			integral_add(&busy, gauge->polled_share * seconds, seconds);
	}
	integral_add(&gauge->busy, busy.sum, busy.seconds);
	gauge->polled = (struct integral){ 0 };
	gauge->drained_ns = now_ns;
}

struct integral busy_gauge_take(struct busy_gauge *gauge)
{
	int64_t now_ns = io_clock_ns();
	struct integral busy;

	if (!gauge->drained_ns)
		memcpy(gauge->seed, &now_ns, sizeof(gauge->seed));
	drain(gauge, now_ns);
	busy = gauge->busy;
	gauge->busy = (struct integral){ 0 };
	return busy;
}

int64_t busy_gauge_tend(struct busy_gauge *gauge)
{
	int64_t now_ns = io_clock_ns();

	if (now_ns >= gauge->drained_ns + BUFFER_INTERVAL_NS)
		drain(gauge, now_ns);
	if (gauge->next_poll_ns && now_ns >= gauge->next_poll_ns) {
		count_poll(gauge, now_ns);
		poll_once(gauge, now_ns);
	}
	return LESSER(gauge->drained_ns + BUFFER_INTERVAL_NS,
		      gauge->next_poll_ns ? gauge->next_poll_ns : INT64_MAX);
}
