#include "gpuacct/meter/measurement.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/model/merge.h"

static void keep_reading(void *measurement, const struct reading *reading)
{
	*VECTOR_PUSH(&((struct measurement *)measurement)->readings.readings) = *reading;
}

int measurement_begin(struct measurement *measurement, const struct probe *probe,
		      struct meter_totals *meter, struct error *err)
{
	const struct passwd *user = getpwuid(getuid());
	uint64_t unique;

	*measurement = (struct measurement){ .probe = probe };
	meter->keeps_runs = true;
	meter->readings = (struct reading_log){ probe->place, probe->place, .keep = keep_reading,
						.context = measurement };
	if (user)
		snprintf(measurement->user, sizeof(measurement->user), "%s", user->pw_name);
	else
		snprintf(measurement->user, sizeof(measurement->user), "%u", getuid());
	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return error_set(err, "no random bytes: %s", strerror(errno));
	snprintf(measurement->id, sizeof(measurement->id), "%s-%016" PRIx64, probe->kind->name,
		 unique);
	return zone_load(&measurement->zone, NULL, 0, err);
}

/* With no cluster of their own, the runs would join that of any Slurm dump read beside them. */
static void label_runs(const struct measurement *measurement, struct run_set *set)
{
	const struct span texts[LABEL_COUNT] = {
		[FIELD_USER] = span_of(measurement->user),
		[FIELD_CLUSTER] = span_of(measurement->probe->place),
		[FIELD_PARTITION] = span_of(measurement->probe->kind->name),
		[FIELD_STATE] = span_of(measurement->state),
	};
	uint32_t labels = run_set_add_labels(set, texts);
	uint64_t job = job_id_add(set, span_of(measurement->id));

	VECTOR_EACH(run, &set->runs) {
		run->labels = labels;
		run_set_detail(set, run, FIELD_NAME, span_of(measurement->name));
		run->job = job;
	}
}

static void take_readings(struct measurement *measurement, struct reading_log *log,
			  struct run_set *set)
{
	struct reading_set *own = &measurement->readings;

	reading_log_close(log);
	intern_add_all(&own->names, &log->names);
	VECTOR_EACH(reading, &own->readings)
		reading_name_job(reading, intern_add_string(&own->names, measurement->id));
	reading_set_move(&set->readings, own);
}

int measurement_write(struct measurement *measurement, struct meter_totals *meter,
		      struct atomic_file *file, struct error *err)
{
	struct window window = { meter_epoch(meter, 0), meter_epoch(meter, meter->elapsed_ns) };
	struct question question = { .zone = &measurement->zone, .now = window.until };
	SCOPED(dataset) data = { .runs = meter->runs };
	struct source *source = dataset_add_source(&data, SOURCE_METER, measurement->id);

	meter->runs = (struct run_set){ 0 };
	label_runs(measurement, &data.runs);
	take_readings(measurement, &meter->readings, &data.runs);
	/* No period is empty, and none should reach past now. */
	window.since = LESSER(window.since, window.until - 1);
	source->window = window;
	source->captured = source->taken = window.until;
	source->has_jobs = data.runs.runs.count > 0;
	source->tracks_gpus = true;
	filter_add(&source->filter, FACET_CLUSTER, span_of(measurement->probe->place));
	source->warnings = meter->gpu_time_warnings;

	if (period_of_window(window, question.zone, &question.period, err) < 0 ||
	    merge_runs(&data.runs, err) < 0)
		return -1;
	return dump_write(file, &data, &question, err);
}

void measurement_release(struct measurement *measurement)
{
	reading_set_release(&measurement->readings);
	zone_release(&measurement->zone);
}
