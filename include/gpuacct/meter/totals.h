/* What every meter adds up: GPU time, and the time that it missed. */
#pragma once

#include "gpuacct/base/warning.h"
#include "gpuacct/meter/reading_log.h"
#include "gpuacct/model/run.h"

/* Tells the user something as it happens. Either thread may call it. */
typedef void notice_printer(const char *note);

/* From one sample to the next, counted from the first sample. */
struct sample_interval {
	int64_t from_ns, to_ns;
	int64_t overrun_ns; /* the rest of the time between the readings: it is past the end */
	bool is_late;	    /* too long to tell from its ends what happened in it */
};

static inline double seconds_of(int64_t ns)
{
	return (double)ns / (double)SECOND_NS;
}

static inline double interval_seconds(struct sample_interval interval)
{
	return seconds_of(interval.to_ns - interval.from_ns);
}

/*
 * Where one reading's last gap ended, so that adjacent intervals count as one gap. Zero at first.
 */
struct gap {
	int64_t until_ns;
};

/* All zero is empty. */
struct meter_totals {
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

	struct reading_log readings;
};

/* A moment as a run has it. Whole seconds are cut as Slurm cuts them, so no error adds up. */
int64_t meter_epoch(const struct meter_totals *meter, int64_t at_ns);

/* `gpus` were there all through an interval. Intervals come in order. */
void meter_hold(struct meter_totals *meter, struct sample_interval interval,
		const struct holding *gpus);

/* Some or all GPUs went uncounted in an interval, or only another reading did. */
void meter_miss_gpus(struct meter_totals *meter, struct gap *gap, struct sample_interval interval,
		     const char *why);
void meter_miss_reading(struct meter_totals *meter, struct gap *gap,
			struct sample_interval interval, const char *why);

void meter_release(struct meter_totals *meter);

enum {
	GPU_TYPE_SIZE = 96
};

/* Spell a model's name as Slurm's autodetection does: nvidia_a100-sxm4-40gb. */
void gpu_type_of(struct span model, char type[GPU_TYPE_SIZE]);
