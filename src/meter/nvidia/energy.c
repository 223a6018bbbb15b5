#include "meter/nvidia/energy.h"

/* A counter that moves faster than this, given a second's grace, has jumped. */
#define MOST_WATTS 100000.0
/* A working counter moves at least every 0.1 s. */
#define LONGEST_STANDSTILL_S 2.0

const struct gpu_reading no_gpu_reading = { NAN, NAN, NAN, NAN, NAN };

void energy_begin(struct energy *energy)
{
	*energy = (struct energy){ no_gpu_reading, .peak_watts = NAN, .peak_memory_bytes = NAN };
}

static void integral_add(struct integral *integral, double amount, double seconds)
{
	if (!isnan(amount)) {
		integral->sum += amount;
		integral->seconds += seconds;
	}
}

static double trapezium(double from, double to, struct sample_interval interval)
{
	return interval.is_late ? NAN : (from + to) / 2 * interval_seconds(interval);
}

static void joules_add(struct joules *joules, double by_counter, double by_power,
		       struct sample_interval interval)
{
	integral_add(&joules->counted, by_counter,
		     interval_seconds(interval) + seconds_of(interval.overrun_ns));
	integral_add(isnan(by_counter) ? &joules->uncovered : &joules->covered, by_power,
		     interval_seconds(interval));
}

/*
 * A counter that stands still for long has given nothing since it last moved.
 * Nor does the interval in which it moves again count, since it may be catching up.
 * Returns whether it was stuck.
 */
static bool add_unless_stuck(struct energy *energy, double by_counter, double by_power,
			     struct sample_interval interval)
{
	bool is_still = by_counter == 0 && by_power != 0, is_stuck;

	if (is_still)
		energy->still_seconds += interval_seconds(interval);
	is_stuck = energy->still_seconds > LONGEST_STANDSTILL_S;
	joules_add(&energy->joules, by_counter, by_power, interval);
	joules_add(&energy->if_stuck, NAN, by_power, interval);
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
	double by_counter = (reading->counter_mj - last.counter_mj) / 1000;
	double by_power = trapezium(last.watts, reading->watts, interval);

	energy->last = *reading;
	energy->peak_watts = fmax(energy->peak_watts, reading->watts);
	energy->peak_memory_bytes = fmax(energy->peak_memory_bytes, reading->memory_bytes);
	integral_add(&energy->utilisation,
		     trapezium(last.utilisation_percent, reading->utilisation_percent, interval),
		     interval_seconds(interval));

	if (by_counter < 0 || by_counter > MOST_WATTS * (interval_seconds(interval) + 1))
		return "its energy counter was reset";
	if (add_unless_stuck(energy, by_counter, by_power, interval) && isnan(by_power))
		return "its energy counter stands still";
	if (!isnan(by_counter) || !isnan(by_power))
		return NULL;
	return interval.is_late && !isnan(last.watts + reading->watts)
		       ? "the next sample came late, and it has no energy counter"
		       : "it gave neither power nor energy";
}

struct energy_result energy_result(const struct energy *energy)
{
	const struct joules *sums = &energy->joules;
	/* In a short run the counter may not have moved at all, and only power can tell that this
	 * is 0. */
	bool uses_counter =
		sums->counted.sum > 0 || (sums->covered.seconds > 0 && sums->covered.sum == 0);
	struct integral most = uses_counter ? sums->counted : sums->covered;
	struct energy_result result = {
		.method = "integrated",
		.joules = most.sum + sums->uncovered.sum,
		.seconds = most.seconds + sums->uncovered.seconds,
		.integrated_joules = sums->covered.sum + sums->uncovered.sum,
		.mean_utilisation_percent =
			mean_over(energy->utilisation.sum, energy->utilisation.seconds),
	};

	if (uses_counter)
		result.method = sums->uncovered.seconds > 0 ? "mixed" : "counter";
	if (sums->covered.seconds + sums->uncovered.seconds == 0)
		result.integrated_joules = NAN;
	if (result.seconds == 0) {
		result.method = NULL;
		result.joules = NAN;
	}
	result.mean_watts = mean_over(result.joules, result.seconds);
	return result;
}
