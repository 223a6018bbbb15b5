/* One GPU's readings, added up. No I/O. What is not known is NAN. */
#pragma once

#include <math.h>

#include "gpuacct/meter/totals.h"

/* NAN only if neither is known. */
static inline double sum_of_known(double a, double b)
{
	return isnan(a) || isnan(b) ? fmax(a, b) : a + b;
}

static inline double mean_over(double sum, double seconds)
{
	return seconds > 0 ? sum / seconds : NAN;
}

struct gpu_reading {
	double counter_mj; /* exact up to a kilowatt for 285 years */
	double watts, utilisation_percent, memory_bytes, celsius;
	bool skips_counter; /* it was not asked, and its next reading will cover this one */
};

extern const struct gpu_reading no_gpu_reading;

struct joules {
	struct integral counted;   /* by the counter */
	struct integral covered;   /* by power, in the intervals that the counter has too */
	struct integral uncovered; /* by power, in the other intervals */
};

/* Begin with energy_begin(). */
struct energy {
	struct gpu_reading last;
	double counter_mj, uncounted_s; /* the counter's last reading, and the time since */
	struct integral uncounted;	/* by power, in that time */
	struct joules joules;
	struct joules if_stuck; /* the same, but without the counter since it last moved */
	double still_seconds;	/* how long ago that was */
	double peak_watts, peak_memory_bytes;
};

void energy_begin(struct energy *energy);

/*
 * Add the interval that ends with `reading`. Returns NULL, or why some energy since the counter was
 * last asked is not known.
 */
const char *energy_add(struct energy *energy, const struct gpu_reading *reading,
		       struct sample_interval interval);

struct energy_result {
	const char *method; /* counter, integrated, mixed; NULL if there is no energy */
	double joules, seconds;
	double integrated_joules; /* by power alone, to compare with the counter */
	double mean_watts;
};

struct energy_result energy_result(const struct energy *energy);
