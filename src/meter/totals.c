#include "gpuacct/meter/totals.h"

#include "gpuacct/slurm/resources.h"

/* A reading that comes and goes for days must not fill the log of the job that we wrap. */
enum {
	MOST_NOTICES = 10
};

int64_t tally_epoch(const struct tally *tally, int64_t at_ns)
{
	return (tally->origin_ns + at_ns) / SECOND_NS;
}

static void keep_run(struct tally *tally, struct step step, const struct holding *gpus)
{
	struct run run = { .start = (uint32_t)tally_epoch(tally, step.from_ns),
			   .end = (uint32_t)tally_epoch(tally, step.to_ns) };
	struct run_set *set = &tally->runs;
	struct run *last = set->runs.count ? &set->runs.items[set->runs.count - 1] : NULL;
	struct error unused;

	if (run.start == run.end)
		return;
	buffer_reset(&tally->scratch);
	tres_format(gpus, &tally->scratch);
	/* It fails only over MOST_GPUS_IN_A_JOB, which the probes refuse first. */
	run_set_add_allocation(set, buffer_span(&tally->scratch), gpus, &run.allocation, &unused);
	if (last && last->end == run.start && last->allocation == run.allocation)
		last->end = run.end;
	else
		*VECTOR_PUSH(&set->runs) = run;
}

void tally_hold(struct tally *tally, struct step step, const struct holding *gpus)
{
	int64_t count = holding_total(gpus, RESOURCE_GPU);

	tally->gpu_seconds += (double)count * step_seconds(step);
	if (tally->keeps_runs && count)
		keep_run(tally, step, gpus);
}

/* Returns the words for a gap that begins with this step, or NULL if it goes on or is empty. */
static const char *miss(struct tally *tally, struct gap *gap, struct step step, const char *why)
{
	bool goes_on = gap->until_ns && gap->until_ns == step.from_ns;
	struct buffer *words = &tally->scratch;
	int64_t count;

	if (step.to_ns == step.from_ns)
		return NULL;
	gap->until_ns = step.to_ns;
	if (goes_on)
		return NULL;

	buffer_reset(words);
	buffer_printf(words, "after %.1f s, %s", seconds_of(step.from_ns), why);
	count = warnings_add(&tally->warnings, WARNING_SAMPLE_GAP, 1, "%s", words->data)->count;
	if (tally->notice && count <= MOST_NOTICES)
		tally->notice(words->data);
	if (tally->notice && count == MOST_NOTICES)
		tally->notice("further gaps are only counted");
	return words->data;
}

void tally_miss_reading(struct tally *tally, struct gap *gap, struct step step, const char *why)
{
	miss(tally, gap, step, why);
}

void tally_miss_gpus(struct tally *tally, struct gap *gap, struct step step, const char *why)
{
	const char *words = miss(tally, gap, step, why);

	if (words)
		warnings_add(&tally->gpu_time_warnings, WARNING_SAMPLE_GAP, 1, "%s", words);
	tally->missed_ns += step.to_ns - GREATER(step.from_ns, tally->missed_until_ns);
	tally->missed_until_ns = step.to_ns;
}

void tally_release(struct tally *tally)
{
	run_set_release(&tally->runs);
	buffer_release(&tally->scratch);
}

void gpu_type_of(struct span model, char type[GPU_TYPE_SIZE])
{
	size_t len = LESSER(model.len, GPU_TYPE_SIZE - 1);

	for (size_t i = 0; i < len; i++) {
		char byte = to_lower(model.ptr[i]);

		/* Anything else might end the type within an AllocTRES. */
		if (!is_digit(byte) && !is_letter(byte) && byte != '-' && byte != '.')
			byte = '_';
		type[i] = byte;
	}
	type[len] = '\0';
}
