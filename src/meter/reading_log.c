#include "gpuacct/meter/reading_log.h"

#include "gpuacct/busy/records.h"

#define READING_NS (RECORD_S * SECOND_NS)

static struct gpu_work no_work_from(int64_t since_ns)
{
	return (struct gpu_work){ since_ns, since_ns, .peak_memory_bytes = NAN };
}

static struct open_reading *open_reading_of(struct reading_log *log, unsigned index,
					    int64_t since_ns)
{
	SCOPED(buffer) name = { 0 };
	struct open_reading *fresh;

	VECTOR_EACH(open, &log->open)
		if (open->index == index)
			return open;
	intern_add_string(&log->names, log->cluster);
	buffer_printf(&name, "%s:%u", log->node, index);
	fresh = VECTOR_PUSH(&log->open);
	*fresh = (struct open_reading){ index, intern_add(&log->names, buffer_span(&name)),
					no_work_from(since_ns) };
	return fresh;
}

/* The whole seconds for which something was known, in the proportion of the true times. */
static uint32_t seconds_known(struct integral known, const struct gpu_work *work, uint32_t length)
{
	double share =
		known.seconds * (double)SECOND_NS / (double)(work->until_ns - work->since_ns);

	return (uint32_t)lround(fmax(0, fmin(share, 1)) * length);
}

/* A reading's ends are whole seconds, as a run's are. Any work is at least a millisecond. */
static void close_reading(struct reading_log *log, struct open_reading *open)
{
	const struct gpu_work work = open->work;
	struct reading reading = { .cluster = intern_find(&log->names, span_of(log->cluster)),
				   .gpu = open->name,
				   .job = log->job,
				   .since = (uint32_t)(work.since_ns / SECOND_NS),
				   .until = (uint32_t)(work.until_ns / SECOND_NS),
				   .peak_memory = (uint64_t)fmax(work.peak_memory_bytes, 0) };
	double busy_ms;

	open->work = no_work_from(work.until_ns);
	if (reading.since == reading.until)
		return;
	reading.measured = seconds_known(work.busy_s, &work, reading.until - reading.since);
	reading.metered = seconds_known(work.joules, &work, reading.until - reading.since);
	busy_ms = 1000 * integral_over(work.busy_s, reading.measured).sum;
	reading.busy_ms = busy_ms > 0 ? (uint64_t)fmax(1, round(busy_ms)) : 0;
	reading.joules = reading.metered ? (uint64_t)fmax(0, round(work.joules.sum)) : 0;
	if (reading.measured || reading.metered || reading.peak_memory)
		log->keep(log->context, &reading);
}

void reading_log_add(struct reading_log *log, unsigned index, struct gpu_work work)
{
	struct open_reading *open = log->keep ? open_reading_of(log, index, work.since_ns) : NULL;

	while (open && open->work.until_ns < work.until_ns) {
		struct gpu_work *sums = &open->work;
		int64_t cut_ns = (sums->until_ns / READING_NS + 1) * READING_NS;
		int64_t until_ns = LESSER(cut_ns, work.until_ns);
		double share = (double)(until_ns - sums->until_ns) /
			       (double)(work.until_ns - work.since_ns);

		integral_add(&sums->busy_s, share * work.busy_s.sum, share * work.busy_s.seconds);
		integral_add(&sums->joules, share * work.joules.sum, share * work.joules.seconds);
		sums->peak_memory_bytes = fmax(sums->peak_memory_bytes, work.peak_memory_bytes);
		sums->until_ns = until_ns;
		if (until_ns == cut_ns)
			close_reading(log, open);
	}
}

void reading_log_close(struct reading_log *log)
{
	VECTOR_EACH(open, &log->open)
		close_reading(log, open);
}

void reading_log_release(struct reading_log *log)
{
	intern_release(&log->names);
	free(log->open.items);
	*log = (struct reading_log){ 0 };
}
