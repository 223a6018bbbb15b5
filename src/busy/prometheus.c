/*
 * A sample is a run's if it has its job's label and was taken in the run's own time. Prometheus
 * adds a day up by the hour. That serves where a run has all of an hour and no sample is missing;
 * for any other hour of a job the samples themselves are asked for.
 */
#include "busy/prometheus.h"

#include <math.h>
#include <stdio.h>

#include "busy/samples.h"
#include "busy/tallies.h"
#include "gpuacct/model/run_readings.h"

/* Until a GPU's samples show otherwise. It is that of dcgm-exporter. */
#define USUAL_INTERVAL_MS 30000

/* Samples are asked for this far beyond an hour, to tell the interval where it has few. */
#define MARGIN_S (5 * MINUTE_S)

/* For one request: proxies refuse a long address, and a reply is held in memory. */
#define MOST_JOB_BYTES 2000
#define MOST_SAMPLES 100000

struct job_run {
	uint32_t job;
	const struct run *run;
};

/* One GPU's part in a run, in the hour at hand. */
struct gpu_part {
	uint32_t run, device; /* places in the reader's lists. The second gives the name */
	struct samples of[METRIC_COUNT];
};

/* The jobs whose samples are yet to be asked for. */
struct job_batch {
	struct buffer jobs;
	unsigned kinds;
	double samples;
};

struct sample_reader {
	struct busy_source *source;
	struct promql *promql;
	struct run_set *set;
	VECTOR(struct job_run) runs; /* by job */
	bool has_several_clusters, takes_both_ends;
	bool trusts_cluster_name;
	struct scraped scraped;
	struct window hour;
	struct job_batch batch;
	MAP(struct gpu_part) parts;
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

static struct scraped_device *device_at(const struct sample_reader *reader, uint32_t place)
{
	return &reader->scraped.list.items[place];
}

/* AMD's cluster_name is Slurm's, or else a constant of the site's that tells nothing. */
static bool has_true_cluster_name(const struct sample_reader *reader,
				  const struct hour_tallies *tallies)
{
	const struct intern *clusters = &reader->set->values[FIELD_CLUSTER];

	VECTOR_EACH(tally, &tallies->list) {
		const char *name = device_at(reader, tally->key.of.device)->cluster_name;

		for (uint32_t id = 1; *name && id <= clusters->count; id++)
			if (span_is_any_case(intern_span(clusters, id), name))
				return true;
	}
	return false;
}

static const char *cluster_of(const struct sample_reader *reader, struct labelled of)
{
	const struct scraped_device *device = device_at(reader, of.device);

	return reader->trusts_cluster_name && *device->cluster_name ? device->cluster_name
								    : device->cluster;
}

/* From a place in the list, move to the next run in the hour that a series can be of. */
static bool next_run(struct sample_reader *reader, struct labelled of, size_t *place)
{
	const char *cluster = cluster_of(reader, of);

	for (; *place < reader->runs.count && reader->runs.items[*place].job == of.job; ++*place) {
		const struct run *run = reader->runs.items[*place].run;
		const char *own = run_label(reader->set, run, FIELD_CLUSTER);

		if (!windows_meet(run_window(run), reader->hour))
			continue;
		if (!*cluster || !*own || span_is_any_case(span_of(cluster), own))
			return true;
		snprintf(reader->source->other_cluster, sizeof(reader->source->other_cluster), "%s",
			 cluster);
	}
	return false;
}

/* Before it a value may be the last job's, and after it a label has been left behind. */
static struct window own_time(const struct sample_reader *reader, size_t place)
{
	const struct run *run = reader->runs.items[place].run;

	return (struct window){ run->begin + reader->scraped.exporter->lag_s, run->end };
}

/* It must not depend on the order of a reply, or the next answer would not replace this one. */
static bool has_better_name(const struct scraped_device *a, const struct scraped_device *b)
{
	return a->has_known_node != b->has_known_node ? a->has_known_node
						      : strcmp(a->name, b->name) < 0;
}

static struct gpu_part *part_of(struct sample_reader *reader, size_t place, uint32_t device)
{
	const uint32_t key[] = { (uint32_t)place, device_at(reader, device)->gpu };
	bool is_new;
	struct gpu_part *part = MAP_ADD(&reader->parts, BYTES_OF(key), &is_new);

	part->run = key[0];
	if (is_new || has_better_name(device_at(reader, device), device_at(reader, part->device)))
		part->device = device;
	return part;
}

static void add_series(struct sample_reader *reader, const json_t *series, struct window window,
		       struct raw_series *raw)
{
	const struct exporter *exporter = reader->scraped.exporter;
	const enum metric_kind kind =
		exporter_find_metric(exporter, span_of(promql_label(series, "__name__")));
	int64_t interval_ms, *known_ms;
	struct labelled of;

	if (kind == METRIC_COUNT || !scraped_identify(&reader->scraped, series, kind, &of))
		return;
	interval_ms = raw_series_read(raw, series);
	known_ms = &device_at(reader, of.device)->interval_ms;
	*known_ms = interval_ms ? interval_ms : *known_ms;
	for (size_t at = find_job(reader, of.job); next_run(reader, of, &at); at++)
		samples_join(&part_of(reader, at, of.device)->of[kind],
			     samples_within(raw, exporter, kind,
					    *known_ms ? *known_ms : USUAL_INTERVAL_MS,
					    window_overlap(window, own_time(reader, at))));
}

/* One job may have too many samples for a reply, and is then asked for in slices of the hour. */
static int ask_batch(struct sample_reader *reader, struct error *err)
{
	struct job_batch *batch = &reader->batch;
	const int64_t slices = (int64_t)fmin(ceil(batch->samples / MOST_SAMPLES), 12);
	const int64_t margin_s = slices > 1 ? MARGIN_S / 5 : MARGIN_S;
	struct promql *promql = reader->promql;
	SCOPED(raw_series) raw = { 0 };

	for (int64_t i = 0; i < slices; i++) {
		const struct window slice = { reader->hour.since + HOUR_S * i / slices,
					      reader->hour.since + HOUR_S * (i + 1) / slices };

		exporter_add_raw_query(reader->scraped.exporter, batch->kinds, batch->jobs.data,
				       window_length(slice) + 2 * margin_s, &promql->query);
		if (promql_ask_at(promql, slice.until + margin_s, err) < 0)
			return -1;
		for (size_t at = 0; at < json_array_size(promql->series); at++)
			add_series(reader, json_array_get(promql->series, at), slice, &raw);
	}
	buffer_reset(&batch->jobs);
	*batch = (struct job_batch){ .jobs = batch->jobs };
	return 0;
}

/* Fill `of` if a tally says all that the samples themselves would, of the run at a place. */
static bool take_whole_hour(const struct sample_reader *reader, const struct hour_tally *tally,
			    size_t place, struct samples of[METRIC_COUNT])
{
	const int64_t interval_ms = device_at(reader, tally->key.of.device)->interval_ms;
	const int64_t since_ms = reader->hour.since * 1000, until_ms = reader->hour.until * 1000;
	const struct window own = own_time(reader, place);

	if (own.since * 1000 > since_ms - interval_ms || own.until * 1000 < until_ms + interval_ms)
		return false;
	for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++) {
		const double excess_ms =
			tally->counts[kind] * (double)interval_ms - HOUR_S * 1000.0;
		double value = tally->values[kind];

		if (!(tally_kinds(tally) & BIT(kind)))
			continue;
		if (!(fabs(excess_ms) < (double)interval_ms) ||
		    !exporter_take_value(reader->scraped.exporter, kind, &value))
			return false;
		of[kind] =
			(struct samples){ 1,	 since_ms, until_ms - interval_ms, interval_ms, 0,
					  value, value };
	}
	return true;
}

/* The tallies of one job in the hour. */
static int read_job(struct sample_reader *reader, const struct hour_tally *tallies, size_t count,
		    struct error *err)
{
	const size_t first = find_job(reader, tallies->key.of.job);
	struct job_batch *batch = &reader->batch;
	bool is_whole = true;
	unsigned kinds = 0;
	double samples = 0;

	for (const struct hour_tally *tally = tallies; tally < tallies + count; tally++) {
		if (!*cluster_of(reader, tally->key.of) && reader->has_several_clusters)
			return error_set(err,
					 "its series have no cluster label, and several clusters "
					 "are asked about; name its own with -M");
		for (size_t at = first; next_run(reader, tally->key.of, &at); at++)
			is_whole &= take_whole_hour(reader, tally, at,
						    (struct samples[METRIC_COUNT]){ 0 });
		kinds |= tally_kinds(tally);
		for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++)
			samples += kinds & BIT(kind) ? fmax(tally->counts[kind], 0) : 0;
	}
	for (const struct hour_tally *tally = tallies; is_whole && tally < tallies + count; tally++)
		for (size_t at = first; next_run(reader, tally->key.of, &at); at++)
			take_whole_hour(reader, tally, at,
					part_of(reader, at, tally->key.of.device)->of);
	if (is_whole || !kinds)
		return 0;
	if ((batch->samples + samples > MOST_SAMPLES || batch->jobs.len > MOST_JOB_BYTES) &&
	    ask_batch(reader, err) < 0)
		return -1;
	buffer_add_string(&batch->jobs, batch->jobs.len ? "|" : "");
	buffer_add_number(&batch->jobs, tallies->key.of.job, 1);
	batch->kinds |= kinds;
	batch->samples += samples;
	return 0;
}

/* Two GPUs that have one name are told apart, as where every node calls itself localhost. */
static void add_readings(struct sample_reader *reader)
{
	struct reading_set *set = &reader->set->readings;
	MAP(uint32_t) owners = { 0 }; /* by cluster and name */
	SCOPED(buffer) name = { 0 };

	VECTOR_EACH(part, &reader->parts) {
		const struct run *run = reader->runs.items[part->run].run;
		const struct scraped_device *device = device_at(reader, part->device);
		struct reading reading = run_readings_blank(reader->set, run);
		const uint32_t key[] = { reading.cluster,
					 intern_add_string(&set->names, device->name) };
		uint32_t *owner = MAP_ADD(&owners, BYTES_OF(key), NULL);

		*owner = *owner ? *owner : device->gpu;
		buffer_reset(&name);
		buffer_add_string(&name, device->name);
		if (*owner != device->gpu)
			buffer_printf(&name, "~%u", (unsigned)device->gpu);
		reading.gpu = intern_add(&set->names, buffer_span(&name));
		reading_name_origin(&reading,
				    intern_add_string(&set->names, reader->scraped.exporter->name));
		reading.since = run->begin;
		samples_fill(part->of, reader->hour, own_time(reader, part->run), &reading);
		*VECTOR_PUSH(&set->readings) = reading;
	}
	MAP_RELEASE(&owners);
	MAP_RELEASE(&reader->parts);
}

static int read_day(struct sample_reader *reader, struct window day, struct error *err)
{
	SCOPED(hour_tallies) tallies = { 0 };

	if (tallies_ask(&tallies, reader->promql, &reader->scraped, day, reader->takes_both_ends,
			err) < 0)
		return -1;
	reader->trusts_cluster_name = has_true_cluster_name(reader, &tallies);
	for (size_t first = 0, end = 0; first < tallies.list.count; first = end) {
		const struct hour_tally *list = tallies.list.items;
		const struct tally_key key = list[first].key;

		while (end < tallies.list.count && list[end].key.since == key.since &&
		       list[end].key.of.job == key.of.job)
			end++;
		reader->hour = (struct window){ key.since, (int64_t)key.since + HOUR_S };
		if (read_job(reader, list + first, end - first, err) < 0)
			return -1;
		if (end < tallies.list.count && list[end].key.since == key.since)
			continue;
		if (ask_batch(reader, err) < 0)
			return -1;
		add_readings(reader);
	}
	return 0;
}

static int read_days(struct sample_reader *reader, struct window window, struct error *err)
{
	SCOPED(known_nodes) nodes = { 0 };
	int result;

	window.since -= window.since % HOUR_S;
	window.until = (window.until + HOUR_S - 1) / HOUR_S * HOUR_S;
	result = tallies_ask_edges(reader->promql, window.since, err);
	reader->takes_both_ends = result > 0;
	known_nodes_make(&nodes, reader->set);
	for (size_t i = 0; exporter_at(i) && result >= 0; i++) {
		reader->scraped = (struct scraped){ exporter_at(i), .nodes = &nodes };
		for (struct window left = window, day; window_length(left) && result >= 0;
		     left.since = day.until) {
			day = (struct window){ left.since, LESSER(left.until, (left.since / DAY_S +
									       1) * DAY_S) };
			result = read_day(reader, day, err);
		}
		scraped_release(&reader->scraped);
	}
	return result < 0 ? -1 : 0;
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
	buffer_release(&reader.batch.jobs);
	MAP_RELEASE(&reader.parts);
	return result;
}
