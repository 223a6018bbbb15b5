#include "meter/ray/totals.h"

#include <inttypes.h>
#include <math.h>

#include "gpuacct/meter/probe.h"

/*
 * The autoscaler renews its report every 5 s, and has no figure until one has
 * seen a GPU. So a short silence is ordinary, and a long-unchanged report is dead.
 */
#define ORDINARY_SILENCE_NS (15 * SECOND_NS)
#define STALE_NS (60 * SECOND_NS)

static double gpus_in(const struct ray_reading *reading)
{
	return reading->has_nodes ? (double)holding_total(&reading->nodes.gpus, RESOURCE_GPU) : NAN;
}

static double reserved_in(struct ray_totals *totals, const struct ray_reading *reading,
			  int64_t at_ns)
{
	double gpus = gpus_in(reading);

	if (!(gpus > 0))
		return gpus;
	if (reading->usage.stamp != totals->stamp) {
		totals->stamp = reading->usage.stamp;
		totals->stamp_seen_ns = at_ns;
	}
	if (isnan(reading->usage.reserved) || at_ns - totals->stamp_seen_ns > STALE_NS)
		return NAN;
	totals->was_reserved_said = true;
	/* The report lags behind the loss of a node. */
	return fmin(reading->usage.reserved, gpus);
}

/* `failed` is the reading whose request for the usage failed, or NULL. */
static void add_reserved(struct ray_totals *totals, double mean, const struct ray_reading *failed,
			 struct sample_interval interval)
{
	if (!isnan(mean)) {
		totals->reserved_gpu_seconds += mean * interval_seconds(interval);
		totals->reserved_known_ns += interval.to_ns - interval.from_ns;
		totals->silent_ns = 0;
		totals->is_in_reserved_gap = false;
		return;
	}
	totals->silent_ns += interval.to_ns - interval.from_ns;
	if (totals->is_in_reserved_gap || !(failed || totals->silent_ns > ORDINARY_SILENCE_NS))
		return;
	totals->is_in_reserved_gap = true;
	warnings_add(&totals->reserved_warnings, WARNING_SAMPLE_GAP, 1,
		     "after %.1f s, only in the reserved GPUs: %s",
		     seconds_of(interval.to_ns - totals->silent_ns),
		     failed ? failed->fault.text : "Ray's autoscaler gave no fresh figure");
}

void ray_totals_add(struct ray_totals *totals, const struct ray_reading *from,
		    const struct ray_reading *to, struct sample_interval interval,
		    struct meter_totals *meter)
{
	/* A change is put midway between the samples around it, so errors have no bias. */
	int64_t middle_ns = interval.from_ns + (interval.to_ns - interval.from_ns) / 2;
	const struct ray_reading *failed = to->usage_failed ? to : from->usage_failed ? from : NULL;
	double reserved_before = totals->reserved;

	totals->gpus = gpus_in(to);
	totals->reserved = reserved_in(totals, to, interval.to_ns);
	totals->peak_gpus = (int64_t)fmax((double)totals->peak_gpus, totals->gpus);
	if (interval.to_ns == interval.from_ns)
		return;

	if (!to->has_nodes || !from->has_nodes) {
		meter_miss_gpus(meter, &totals->gap, interval,
				(to->has_nodes ? from : to)->fault.text);
	} else if (interval.is_late) {
		meter_miss_gpus(meter, &totals->gap, interval,
				"the next sample came late; if Ray is slow, raise --interval");
	} else {
		meter_hold(
			meter,
			(struct sample_interval){ .from_ns = interval.from_ns, .to_ns = middle_ns },
			&from->nodes.gpus);
		meter_hold(
			meter,
			(struct sample_interval){ .from_ns = middle_ns, .to_ns = interval.to_ns },
			&to->nodes.gpus);
		add_reserved(totals, (reserved_before + totals->reserved) / 2, failed, interval);
	}
}

/* Nothing is reserved while there are no GPUs, whatever Ray says. */
static double reserved_gpu_seconds(const struct ray_totals *totals)
{
	bool is_known = totals->was_reserved_said || totals->peak_gpus == 0;

	return is_known && totals->reserved_known_ns ? totals->reserved_gpu_seconds : NAN;
}

/* A figure that is null is not too low. */
void ray_totals_add_warnings(const struct ray_totals *totals, struct warnings *warnings)
{
	if (!isnan(reserved_gpu_seconds(totals)))
		warnings_merge(warnings, &totals->reserved_warnings);
}

void ray_totals_put_json(const struct ray_totals *totals, const struct meter_totals *meter,
			 struct json_writer *json)
{
	json_put_real(json, "reserved_gpu_seconds", reserved_gpu_seconds(totals), 6);
	json_put_real(json, "reserved_missed_seconds",
		      seconds_of(meter->elapsed_ns - totals->reserved_known_ns), 6);
	json_put_integer(json, "peak_gpus", totals->peak_gpus);
}

void ray_totals_add_text(const struct ray_totals *totals, const struct meter_totals *meter,
			 struct buffer *out)
{
	double reserved = reserved_gpu_seconds(totals);

	buffer_printf(out, "Reserved:  %s", figure_format(reserved, 2, " GPU-seconds").text);
	if (isnan(reserved))
		buffer_add_string(out, " (Ray does not say)");
	else if (meter->gpu_seconds > 0)
		buffer_printf(out, " (%.1f%%)", 100 * reserved / meter->gpu_seconds);
	if (!isnan(reserved) && totals->reserved_known_ns < meter->elapsed_ns)
		buffer_printf(out, ", not known for %.2f s",
			      seconds_of(meter->elapsed_ns - totals->reserved_known_ns));
	buffer_printf(out, "\nPeak GPUs: %" PRId64 "\n", totals->peak_gpus);
}

void ray_totals_add_line(const struct ray_totals *totals, struct buffer *out)
{
	buffer_printf(out, "  GPUs %s  reserved %s", figure_format(totals->gpus, 0, "").text,
		      figure_format(totals->reserved, 1, "").text);
}
