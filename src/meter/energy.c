#include "meter/energy.h"

/* A counter that moves faster than this, given a second's grace, has jumped. */
#define MOST_WATTS 100000.0
/* A working counter moves at least every 0.1 s. */
#define LONGEST_STANDSTILL_S 2.0

const struct gpu_reading no_gpu_reading = { NAN, NAN, NAN, NAN, NAN, false };

void energy_begin(struct energy *energy)
{
	*energy = (struct energy){ no_gpu_reading, .counter_mj = NAN, .peak_watts = NAN,
				   .peak_memory_bytes = NAN };
}

static double trapezium(double from, double to, struct sample_interval interval)
{
	return interval.is_late ? NAN : (from + to) / 2 * interval_seconds(interval);
}

static void joules_add(struct joules *joules, double by_counter, double seconds,
		       struct integral by_power)
{
	integral_add(&joules->counted, by_counter, seconds);
	integral_add(isnan(by_counter) ? &joules->uncovered : &joules->covered, by_power.sum,
		     by_power.seconds);
}

/*
 * A counter that stands still for long has given nothing since it last moved.
 * Nor does the interval in which it moves again count, since it may be catching up.
 * Returns whether it was stuck.
 */
static bool add_unless_stuck(struct energy *energy, double by_counter, double seconds,
			     struct integral by_power)
{
	bool is_still = by_counter == 0 && (by_power.sum > 0 || by_power.seconds == 0), is_stuck;

	if (is_still)
		energy->still_seconds += seconds;
	is_stuck = energy->still_seconds > LONGEST_STANDSTILL_S;
	joules_add(&energy->joules, by_counter, seconds, by_power);
	joules_add(&energy->if_stuck, NAN, seconds, by_power);
	if (is_stuck)
		energy->joules = energy->if_stuck;
	if (!is_still) {
		energy->if_stuck = energy->joules;
		energy->still_seconds = 0;
	}
	return is_stuck;
}

const char *energy_add(struct energy *energy, const struct gpu_reading *reading,
		       struct sample_interval interval)
{
	const struct gpu_reading last = energy->last;
	const struct integral earlier = energy->uncounted;
	struct integral by_power = earlier;
	double by_counter = (reading->counter_mj - energy->counter_mj) / 1000;
	double step = trapezium(last.watts, reading->watts, interval);
	double seconds =
		energy->uncounted_s + interval_seconds(interval) + seconds_of(interval.overrun_ns);

	energy->last = *reading;
	energy->peak_watts = fmax(energy->peak_watts, reading->watts);
	energy->peak_memory_bytes = fmax(energy->peak_memory_bytes, reading->memory_bytes);
	integral_add(&by_power, step, interval_seconds(interval));
	energy->uncounted = reading->skips_counter ? by_power : (struct integral){ 0 };
	energy->uncounted_s = reading->skips_counter ? seconds : 0;
	if (reading->skips_counter)
		return NULL;

	energy->counter_mj = reading->counter_mj;
	if (by_counter < 0 || by_counter > MOST_WATTS * (seconds + 1)) {
		add_unless_stuck(energy, NAN, seconds, earlier);
		return "its energy counter was reset";
	}
	if (add_unless_stuck(energy, by_counter, seconds, by_power) && isnan(step))
		return "its energy counter stands still";
	if (!isnan(by_counter) || !isnan(step))
		return NULL;
	return interval.is_late && !isnan(last.watts + reading->watts)
		       ? "the next sample came late, and it has no energy counter"
		       : "it gave neither power nor energy";
}

/* Power stands in for the counter since it was last asked. */
static struct joules joules_so_far(const struct energy *energy)
{
	struct joules sums = energy->joules;

	joules_add(&sums, NAN, 0, energy->uncounted);
	return sums;
}

struct energy_result energy_result(const struct energy *energy)
{
	const struct joules sums = joules_so_far(energy);
	/*
	 * In a short run the counter may not have moved at all, and only power can tell that this
	 * is 0.
	 */
	bool uses_counter =
		sums.counted.sum > 0 || (sums.covered.seconds > 0 && sums.covered.sum == 0);
	struct integral most = uses_counter ? sums.counted : sums.covered;
	struct energy_result result = {
		.method = "integrated",
		.joules = most.sum + sums.uncovered.sum,
		.seconds = most.seconds + sums.uncovered.seconds,
		.integrated_joules = sums.covered.sum + sums.uncovered.sum,
	};

	if (uses_counter)
		result.method = sums.uncovered.seconds > 0 ? "mixed" : "counter";
	if (sums.covered.seconds + sums.uncovered.seconds == 0)
		result.integrated_joules = NAN;
	if (result.seconds == 0) {
		result.method = NULL;
		result.joules = NAN;
	}
	result.mean_watts = mean_over(result.joules, result.seconds);
	return result;
}
