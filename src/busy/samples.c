#include "busy/samples.h"

#include <math.h>

/* A longer gap is an outage, however regular. */
#define LONGEST_INTERVAL_S (15 * MINUTE_S)

int64_t raw_series_read(struct raw_series *raw, const json_t *series)
{
	struct point point;
	double before = 0;

	raw->points.count = raw->gaps_ms.count = 0;
	for (size_t i = 0; promql_point(series, i, &point); i++) {
		if (point.time < before + 0.001 || point.time > UINT32_MAX)
			continue;
		if (raw->points.count && point.time - before <= LONGEST_INTERVAL_S)
			*VECTOR_PUSH(&raw->gaps_ms) = llround((point.time - before) * 1000);
		*VECTOR_PUSH(&raw->points) = point;
		before = point.time;
	}
	VECTOR_SORT(&raw->gaps_ms, memory_compare_int64);
	return raw->gaps_ms.count < 2 ? 0 : raw->gaps_ms.items[(raw->gaps_ms.count - 1) / 2];
}

void raw_series_release(struct raw_series *raw)
{
	free(raw->points.items);
	free(raw->gaps_ms.items);
}

/* A scrape may be late by half an interval. */
static void append(struct samples *samples, struct samples later)
{
	const int64_t gap_ms = later.first_ms - samples->last_ms;

	if (gap_ms * 2 > samples->interval_ms * 3)
		samples->missing_ms += gap_ms - samples->interval_ms;
	samples->count += later.count;
	samples->last_ms = later.last_ms;
	samples->missing_ms += later.missing_ms;
	samples->sum += later.sum;
}

void samples_join(struct samples *samples, struct samples more)
{
	const double peak = fmax(samples->peak, more.peak);

	if (!more.count)
		return;
	if (samples->count && more.first_ms > samples->last_ms) {
		append(samples, more);
	} else if (samples->count && samples->first_ms > more.last_ms) {
		append(&more, *samples);
		*samples = more;
	} else if (more.count * more.interval_ms > samples->count * samples->interval_ms) {
		*samples = more;
	}
	samples->peak = peak;
}

struct samples samples_within(const struct raw_series *raw, const struct exporter *exporter,
			      enum metric_kind kind, int64_t interval_ms, struct window window)
{
	struct samples samples = { 0 };

	VECTOR_EACH(point, &raw->points) {
		const int64_t at_ms = llround(point->time * 1000);
		double value = point->value;

		if (window_has(window, at_ms / 1000) && exporter_take_value(exporter, kind, &value))
			samples_join(&samples, (struct samples){ 1, at_ms, at_ms, interval_ms, 0,
								 value, value });
	}
	return samples;
}

/* They reach an end of the run's own time, or else of the hour, if no scrape was due before it. */
static struct window reach(const struct samples *samples, struct window hour, struct window own)
{
	const int64_t before_ms = samples->first_ms - samples->interval_ms;
	const int64_t after_ms = samples->last_ms + samples->interval_ms;
	struct window window = { samples->first_ms / 1000, (after_ms + 999) / 1000 };

	if (before_ms < own.since * 1000)
		window.since = own.since;
	else if (before_ms < hour.since * 1000)
		window.since = hour.since;
	window.until = window.until >= own.until ? own.until : LESSER(window.until, hour.until);
	return window;
}

static uint32_t seconds_covered(const struct samples *samples, struct window hour,
				struct window own)
{
	const int64_t seconds =
		window_length(reach(samples, hour, own)) - (samples->missing_ms + 500) / 1000;

	return samples->count && seconds > 0 ? (uint32_t)seconds : 0;
}

static double mean(const struct samples *samples)
{
	return samples->count ? samples->sum / (double)samples->count : 0;
}

void samples_fill(const struct samples of[METRIC_COUNT], struct window hour, struct window own,
		  struct reading *reading)
{
	const struct samples *busy =
		&of[of[METRIC_BUSY].count ? METRIC_BUSY : METRIC_BUSY_STAND_IN];
	const struct samples *power = &of[METRIC_POWER];
	struct window all = { INT64_MAX, 0 };

	for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++) {
		const struct window part = reach(&of[kind], hour, own);

		if (of[kind].count)
			all = (struct window){ LESSER(all.since, part.since),
					       GREATER(all.until, part.until) };
	}
	all = window_length(all) ? all : window_overlap(hour, reading_window(reading));
	reading->since = (uint32_t)all.since;
	reading->until = (uint32_t)all.until;
	reading->measured = seconds_covered(busy, hour, own);
	reading->busy_ms = (uint64_t)llround(mean(busy) * 1000 * reading->measured);
	/* No GPU draws nothing: AMD's give 0 where they have no sensor. */
	reading->metered = power->sum > 0 ? seconds_covered(power, hour, own) : 0;
	reading->joules = (uint64_t)llround(mean(power) * reading->metered);
	reading->peak_memory = (uint64_t)of[METRIC_MEMORY].peak;
}
