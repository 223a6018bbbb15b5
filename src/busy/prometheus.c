/*
 * Prometheus is asked a day at a time, by the hour. The mean of an hour's samples stands for as
 * much of a run's time in it as their number covers.
 */
#include "busy/prometheus.h"

#include <math.h>
#include <stdio.h>

#include "busy/tallies.h"
#include "gpuacct/model/run_readings.h"

/* Until two samples show otherwise. It is that of dcgm-exporter. */
#define USUAL_INTERVAL_S 30

struct job_run {
	uint32_t job;
	const struct run *run;
};

/* A run's part of an hour in which its job has other samples too. */
struct attempt {
	uint32_t job, since, until;
};

struct sample_reader {
	struct busy_source *source;
	struct promql *promql;
	struct run_set *set;
	VECTOR(struct job_run) runs; /* by job */
	bool has_several_clusters, takes_both_ends;
	double interval_s;
	MAP(struct attempt) attempts; /* yet to be asked for */
};

static int by_job(const void *left, const void *right)
{
	const struct job_run *a = left, *b = right;

	return COMPARE(a->job, b->job);
}

/* Returns the time that they span. */
static struct window list_runs(struct sample_reader *reader, struct window window)
{
	const struct run_set *set = reader->set;
	struct window all = { INT64_MAX, 0 };
	const char *first_cluster = NULL;

	VECTOR_EACH(run, &set->runs) {
		const char *cluster = run_label(set, run, FIELD_CLUSTER);

		if (!busy_source_wants(reader->source, set, run, window) || !run_raw_job(set, run))
			continue;
		*VECTOR_PUSH(&reader->runs) = (struct job_run){ run_raw_job(set, run), run };
		all = (struct window){ LESSER(all.since, run->begin),
				       GREATER(all.until, run->end) };
		first_cluster = first_cluster ? first_cluster : cluster;
		reader->has_several_clusters |= cluster != first_cluster;
	}
	VECTOR_SORT(&reader->runs, by_job);
	return window_overlap(all, window);
}

static size_t find_job(const struct sample_reader *reader, uint32_t job)
{
	size_t low = 0, high = reader->runs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (reader->runs.items[middle].job < job)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* An end of the run that is too short to be sure of a sample goes with the step beside it. */
static struct window with_short_ends(struct window held, const struct run *run, double interval_s)
{
	if ((double)(held.since - run->begin) < interval_s)
		held.since = run->begin;
	if ((double)(run->end - held.until) < interval_s)
		held.until = run->end;
	return held;
}

/* The seconds that samples stand for: all of the reading's, unless one is missing. */
static uint32_t seconds_covered(const struct reading *reading, struct window held, double samples,
				double interval_s)
{
	if ((samples + 1) * interval_s > (double)window_length(held))
		return reading->until - reading->since;
	return (uint32_t)(samples * interval_s);
}

/* Exporters give NaN, or a huge number, for what they could not read. */
static bool take_mean(double sum, double samples, double most, double *mean)
{
	if (!(samples >= 1 && isfinite(samples)))
		return false;
	*mean = fmin(sum / samples, most);
	return sum >= 0 && sum / samples <= most * 1.01;
}

static void add_reading(struct sample_reader *reader, const struct sample_tallies *tallies,
			const struct sample_tally *tally, const struct run *run, struct window held)
{
	const struct window stretch = with_short_ends(held, run, reader->interval_s);
	struct reading_set *set = &reader->set->readings;
	struct reading reading = run_readings_blank(reader->set, run);
	const double *of = tally->of;
	double mean;

	reading.origin = intern_add_string(&set->names, tallies->exporter->name);
	reading.gpu = intern_add(&set->names, intern_span(&tallies->names, tally->key.gpu));
	reading.since = (uint32_t)stretch.since;
	reading.until = (uint32_t)stretch.until;
	if (take_mean(of[FIGURE_BUSY_SUM], of[FIGURE_BUSY_COUNT], 1, &mean)) {
		reading.measured = seconds_covered(&reading, held, of[FIGURE_BUSY_FULLEST],
						   reader->interval_s);
		reading.busy_ms = (uint64_t)llround(mean * 1000 * reading.measured);
	}
	/* No GPU draws nothing: AMD's give 0 where they have no sensor. */
	if (take_mean(of[FIGURE_POWER_SUM], of[FIGURE_POWER_COUNT], MOST_READ_WATTS, &mean) &&
	    mean > 0) {
		reading.metered = seconds_covered(&reading, held, of[FIGURE_POWER_FULLEST],
						  reader->interval_s);
		reading.joules = (uint64_t)llround(mean * reading.metered);
	}
	if (of[FIGURE_PEAK_MEMORY] < 1e15)
		reading.peak_memory = (uint64_t)of[FIGURE_PEAK_MEMORY];
	if (reading.measured || reading.metered || reading.peak_memory)
		*VECTOR_PUSH(&set->readings) = reading;
}

/* How much of a step a run held, if the series can be of it. */
static struct window held_in(struct sample_reader *reader, const struct run *run,
			     const char *cluster, struct window step)
{
	const char *own = run_label(reader->set, run, FIELD_CLUSTER);

	if (!*cluster || !*own || span_is_any_case(span_of(cluster), own))
		return window_overlap(run_window(run), step);
	snprintf(reader->source->other_cluster, sizeof(reader->source->other_cluster), "%s",
		 cluster);
	return (struct window){ 0 };
}

/* A slow or failed epilog leaves a job's label on its GPU. One stray sample is let pass. */
static bool has_stray_samples(const struct sample_reader *reader, const struct sample_tally *tally,
			      struct window held)
{
	return window_length(held) < HOUR_S &&
	       (tally_samples(tally) - 2) * reader->interval_s > (double)window_length(held);
}

/* Attempts share a job's id. Where an hour's samples are not all one run's, each is asked for. */
static int add_tally(struct sample_reader *reader, const struct sample_tallies *tallies,
		     const struct sample_tally *tally, struct error *err)
{
	const struct window step = { tally->key.since, tally->key.since + tallies->step_s };
	const char *cluster = intern_string(&tallies->names, tally->key.cluster);
	const struct job_run *runs = reader->runs.items;
	size_t first = find_job(reader, tally->key.job), end = first, met = 0;

	if (!*cluster && reader->has_several_clusters)
		return error_set(err, "its series have no cluster label, and several clusters are "
				      "asked about; name its own with -M");
	for (; end < reader->runs.count && runs[end].job == tally->key.job; end++)
		met += window_length(held_in(reader, runs[end].run, cluster, step)) > 0;
	for (size_t i = first; i < end; i++) {
		struct window held = held_in(reader, runs[i].run, cluster, step);
		struct attempt attempt = { runs[i].job, (uint32_t)held.since,
					   (uint32_t)held.until };

		if (!window_length(held))
			continue;
		if (tallies->job || (met == 1 && !has_stray_samples(reader, tally, held)))
			add_reading(reader, tallies, tally, runs[i].run, held);
		else
			*MAP_ADD(&reader->attempts, BYTES_OF(attempt), NULL) = attempt;
	}
	return 0;
}

/* Releases the tallies. */
static int read_steps(struct sample_reader *reader, struct sample_tallies *tallies,
		      struct error *err)
{
	int result = tallies_ask(tallies, reader->promql, reader->takes_both_ends, err);

	if (result == 0 && !tallies->job)
		result = tallies_ask_interval(tallies, reader->promql, &reader->interval_s, err);
	for (size_t i = 0; i < tallies->list.count && result == 0; i++)
		result = add_tally(reader, tallies, &tallies->list.items[i], err);
	tallies_release(tallies);
	return result;
}

static int read_day(struct sample_reader *reader, const struct exporter *exporter,
		    struct window day, struct error *err)
{
	int result = read_steps(reader, &(struct sample_tallies){ exporter, day, .step_s = HOUR_S },
				err);

	for (size_t i = 0; i < reader->attempts.count && result == 0; i++) {
		struct attempt attempt = reader->attempts.items[i];
		struct sample_tallies tallies = { exporter,
						  { attempt.since, attempt.until },
						  attempt.until - attempt.since,
						  .job = attempt.job };

		result = read_steps(reader, &tallies, err);
	}
	MAP_RELEASE(&reader->attempts);
	return result;
}

static int read_days(struct sample_reader *reader, struct window window, struct error *err)
{
	int result = tallies_ask_edges(reader->promql, err);
	const struct exporter *exporter;

	if (result < 0)
		return -1;
	reader->takes_both_ends = result > 0;
	window.since -= window.since % HOUR_S;
	window.until = (window.until + HOUR_S - 1) / HOUR_S * HOUR_S;
	for (size_t i = 0; (exporter = exporter_at(i)); i++) {
		reader->interval_s = USUAL_INTERVAL_S;
		for (struct window left = window, day; window_length(left);
		     left.since = day.until) {
			day = (struct window){ left.since, LESSER(left.until, (left.since / DAY_S +
									       1) * DAY_S) };
			if (read_day(reader, exporter, day, err) < 0)
				return -1;
		}
	}
	return 0;
}

int prometheus_read(struct busy_source *source, struct promql *promql, struct window window,
		    struct run_set *set, struct error *err)
{
	struct sample_reader reader = { source, promql, set,
					.has_several_clusters = source->has_several_clusters };
	int result = 0;

	window = list_runs(&reader, window);
	if (reader.runs.count)
		result = read_days(&reader, window, err);
	free(reader.runs.items);
	return result;
}
