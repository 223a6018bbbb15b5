#include "gpuacct/meter/totals.h"

#include "gpuacct/slurm/resources.h"

/* A reading that comes and goes for days must not fill the log of the job that we wrap. */
enum {
	MOST_NOTICES = 10
};

int64_t meter_epoch(const struct meter_totals *meter, int64_t at_ns)
{
	return (meter->origin_ns + at_ns) / SECOND_NS;
}

static void keep_run(struct meter_totals *meter, struct sample_interval interval,
		     const struct holding *gpus)
{
	struct run run = { .start = (uint32_t)meter_epoch(meter, interval.from_ns),
			   .end = (uint32_t)meter_epoch(meter, interval.to_ns) };
	struct run_set *set = &meter->runs;
	struct run *last = set->runs.count ? &set->runs.items[set->runs.count - 1] : NULL;
	struct error unused;

	if (run.start == run.end)
		return;
	buffer_reset(&meter->scratch);
	tres_format(gpus, &meter->scratch);
	/*
	 * Adding the allocation fails only over MOST_GPUS_IN_A_JOB, which the probes refuse first.
	 */
	run_set_add_allocation(set, buffer_span(&meter->scratch), gpus, &run.allocation, &unused);
	if (last && last->end == run.start && last->allocation == run.allocation)
		last->end = run.end;
	else
		*VECTOR_PUSH(&set->runs) = run;
}

void meter_hold(struct meter_totals *meter, struct sample_interval interval,
		const struct holding *gpus)
{
	int64_t count = holding_total(gpus, RESOURCE_GPU);

	meter->gpu_seconds += (double)count * interval_seconds(interval);
	if (meter->keeps_runs && count)
		keep_run(meter, interval, gpus);
}

/* Returns the words for a gap that begins with this interval, or NULL if it goes on or is empty. */
static const char *miss(struct meter_totals *meter, struct gap *gap,
			struct sample_interval interval, const char *why)
{
	bool goes_on = gap->until_ns && gap->until_ns == interval.from_ns;
	struct buffer *words = &meter->scratch;
	int64_t count;

	if (interval.to_ns == interval.from_ns)
		return NULL;
	gap->until_ns = interval.to_ns;
	if (goes_on)
		return NULL;

	buffer_reset(words);
	buffer_printf(words, "after %.1f s, %s", seconds_of(interval.from_ns), why);
	count = warnings_add(&meter->warnings, WARNING_SAMPLE_GAP, 1, "%s", words->data)->count;
	if (meter->notice && count <= MOST_NOTICES)
		meter->notice(words->data);
	if (meter->notice && count == MOST_NOTICES)
		meter->notice("further gaps are only counted");
	return words->data;
}

void meter_miss_reading(struct meter_totals *meter, struct gap *gap,
			struct sample_interval interval, const char *why)
{
	miss(meter, gap, interval, why);
}

void meter_miss_gpus(struct meter_totals *meter, struct gap *gap, struct sample_interval interval,
		     const char *why)
{
	const char *words = miss(meter, gap, interval, why);

	if (words)
		warnings_add(&meter->gpu_time_warnings, WARNING_SAMPLE_GAP, 1, "%s", words);
	meter->missed_ns += interval.to_ns - GREATER(interval.from_ns, meter->missed_until_ns);
	meter->missed_until_ns = interval.to_ns;
}

void meter_release(struct meter_totals *meter)
{
	run_set_release(&meter->runs);
	buffer_release(&meter->scratch);
	reading_log_release(&meter->readings);
}

void gpu_type_of(struct span model, char type[GPU_TYPE_SIZE])
{
	size_t len = LESSER(model.len, GPU_TYPE_SIZE - 1);

	for (size_t i = 0; i < len; i++) {
		char byte = to_lower(model.ptr[i]);

		/* Any other byte might end the type within an AllocTRES. */
		if (!is_digit(byte) && !is_letter(byte) && byte != '-' && byte != '.')
			byte = '_';
		type[i] = byte;
	}
	type[len] = '\0';
}
