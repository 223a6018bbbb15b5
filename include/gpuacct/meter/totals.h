/* What every meter adds up: GPU time, and the time that it missed. */
#ifndef GPUACCT_METER_TOTALS_H
#define GPUACCT_METER_TOTALS_H

#include "gpuacct/base/warning.h"
#include "gpuacct/model/run.h"

#define SECOND_NS INT64_C(1000000000)

/* Tells the user something as it happens. Either thread may call it. */
typedef void notice_printer(const char *note);

/* From one sample to the next, counted from the first sample. */
struct step {
	int64_t from_ns, to_ns;
	int64_t overrun_ns; /* the rest of the time between the readings: it is past the end */
	bool is_late;	    /* too long to tell from its ends what happened in it */
};

static inline double seconds_of(int64_t ns)
{
	return (double)ns / (double)SECOND_NS;
}

static inline double step_seconds(struct step step)
{
	return seconds_of(step.to_ns - step.from_ns);
}

/* Where one reading's last gap ended, so that adjacent steps count as one gap. Zero at first. */
struct gap {
	int64_t until_ns;
};

/* All zero is empty. */
struct tally {
	int64_t origin_ns; /* the first sample, since the epoch */
	int64_t elapsed_ns, samples;
	double gpu_seconds;
	int64_t missed_ns, missed_until_ns; /* time in which some GPUs went uncounted */
	struct warnings warnings;
	struct warnings gpu_time_warnings; /* those of them that matter to a dump */
	notice_printer *notice;

	/* With `keeps_runs`, there is a run for each stretch of constant GPUs. It has no labels. */
	bool keeps_runs;
	struct run_set runs;
	struct buffer scratch;
};

/* A moment as a run has it. Whole seconds are cut as Slurm cuts them, so no error adds up. */
int64_t tally_epoch(const struct tally *tally, int64_t at_ns);

/* `gpus` were there all through a step. Steps come in order. */
void tally_hold(struct tally *tally, struct step step, const struct holding *gpus);

/* Some or all GPUs went uncounted in a step, or only another reading did. */
void tally_miss_gpus(struct tally *tally, struct gap *gap, struct step step, const char *why);
void tally_miss_reading(struct tally *tally, struct gap *gap, struct step step, const char *why);

void tally_release(struct tally *tally);

enum {
	GPU_TYPE_SIZE = 96
};

/* Spell a model's name as Slurm's autodetection does: nvidia_a100-sxm4-40gb. */
void gpu_type_of(struct span model, char type[GPU_TYPE_SIZE]);

#endif
