#include "gpuacct/meter/nvidia/probe.h"

#include "gpuacct/meter/sample_file.h"
#include "meter/gpu_totals.h"
#include "meter/nvidia/busy.h"
#include "meter/nvidia/snapshot.h"

/* The driver answers in milliseconds, or after a fault perhaps never. */
#define PATIENCE_NS (10 * SECOND_NS)

/* A divisor of a quarter of an hour, so that a full sample follows each cut of the readings. */
#define FULL_INTERVAL_NS (30 * SECOND_NS)

/* Between reading a device and counting it. */
struct watch {
	struct gpu_reading reading;
	nvml_result fault, last_fault; /* NVML_OK if it answered */
	struct gap gap, energy_gap;
	int64_t counted_ns; /* when the energy counter was last asked */

	struct busy_gauge gauge;
	bool is_full;			/* the reading ends `work` */
	struct gpu_work work;		/* since the last full reading */
	struct integral busy_s, joules; /* up to then */
};

struct gpu_probe {
	struct probe probe;
	struct nvml nvml;
	struct devices devices;
	struct watch *watches; /* one for each device, as are the totals */
	struct gpu_totals totals;
	bool keeps_samples;
	bool has_energy; /* some GPU has given it, so a total without the others falls short */

	struct sample_file snapshots;
	int64_t interval_ns, snapshot_interval_ns, next_snapshot_ns;
};

/* What the calls for one reading came to. */
struct answers {
	bool has_value;
	nvml_result loss, failure;
};

static bool gave_value(struct answers *answers, nvml_result result)
{
	if (result == NVML_OK)
		answers->has_value = true;
	else if (result == NVML_LOST || result == NVML_NEEDS_RESET)
		answers->loss = result;
	else if (!nvml_declines(result))
		answers->failure = result;
	return result == NVML_OK;
}

/* The newer call leaves out what the driver reserves, as nvidia-smi does. */
static double read_memory(const struct nvml *nvml, nvml_device handle, struct answers *answers)
{
	struct nvml_memory_v2 newer = { .version = NVML_MEMORY_V2 };
	struct nvml_memory older = { 0 };

	if (gave_value(answers, NVML_TRY(nvml->memory_v2, handle, &newer)))
		return (double)newer.used;
	if (gave_value(answers, NVML_TRY(nvml->memory, handle, &older)))
		return (double)older.used;
	return NAN;
}

static nvml_result read_device(const struct gpu_probe *self, const struct device *device,
			       bool skips_counter, struct gpu_reading *reading)
{
	const struct nvml *nvml = &self->nvml;
	nvml_device handle = device->handle;
	struct answers answers = { 0 };
	unsigned long long millijoules = 0;
	struct nvml_utilisation rates = { 0 };
	unsigned number = 0;

	*reading = no_gpu_reading;
	reading->skips_counter = skips_counter;
	if (!skips_counter && gave_value(&answers, NVML_TRY(nvml->energy, handle, &millijoules)))
		reading->counter_mj = (double)millijoules;
	if (gave_value(&answers, NVML_TRY(nvml->power, handle, &number)))
		reading->watts = number / 1000.0;
	if (self->keeps_samples &&
	    gave_value(&answers, NVML_TRY(nvml->utilisation, handle, &rates)))
		reading->utilisation_percent = rates.gpu;
	if (self->keeps_samples &&
	    gave_value(&answers, NVML_TRY(nvml->temperature, handle, NVML_CORE_SENSOR, &number)))
		reading->celsius = number;
	reading->memory_bytes = 0;
	VECTOR_EACH(unit, &device->units)
		reading->memory_bytes += read_memory(nvml, unit->handle, &answers);

	if (!answers.loss && (answers.has_value || !answers.failure))
		return NVML_OK;
	*reading = no_gpu_reading;
	return answers.loss ? answers.loss : answers.failure;
}

/* On an H100 the energy counter takes 4.7 ms of CPU, so one that works waits for a full sample. */
static bool read_all(struct probe *probe, bool is_full)
{
	struct gpu_probe *self = (struct gpu_probe *)probe;
	bool has_answer = false;

	for (size_t i = 0; i < self->devices.count; i++) {
		struct watch *watch = &self->watches[i];
		bool skips_counter =
			!is_full && !isnan(self->totals.devices.items[i].energy.counter_mj);

		watch->fault =
			read_device(self, &self->devices.items[i], skips_counter, &watch->reading);
		watch->is_full = is_full || watch->fault != watch->last_fault;
		watch->work.busy_s =
			watch->is_full ? busy_gauge_take(&watch->gauge) : watch->gauge.busy;
		has_answer |= watch->fault == NVML_OK;
		self->has_energy |= !isnan(fmax(watch->reading.counter_mj, watch->reading.watts));
	}
	return has_answer;
}

static int64_t tend_all(struct probe *probe)
{
	struct gpu_probe *self = (struct gpu_probe *)probe;
	int64_t due_ns = INT64_MAX;

	for (size_t i = 0; i < self->devices.count; i++) {
		int64_t next_ns = busy_gauge_tend(&self->watches[i].gauge);

		due_ns = LESSER(due_ns, next_ns);
	}
	return due_ns;
}

static int explain_fault(const struct device *device, nvml_result fault, struct error *err)
{
	nvml_explain(fault, err);
	return error_prefix(err, "GPU %u", device->index);
}

/* MIG slices have no sensors of their own, so they leave no readings. */
static void count_work(struct watch *watch, const struct device_totals *totals, int64_t at_ns,
		       struct meter_totals *meter)
{
	struct gpu_work *work = &watch->work;
	struct energy_result energy = energy_result(&totals->energy);
	struct integral joules = { fmax(energy.joules, 0), energy.seconds };
	double seconds;

	work->until_ns = meter->origin_ns + at_ns;
	work->since_ns = GREATER(work->since_ns, meter->origin_ns);
	work->joules = (struct integral){ joules.sum - watch->joules.sum,
					  joules.seconds - watch->joules.seconds };
	/* The gauge knows nothing of the measurement's ends. */
	seconds = seconds_of(work->until_ns - work->since_ns);
	work->busy_s = integral_over(work->busy_s, fmin(work->busy_s.seconds, seconds));

	integral_add(&watch->busy_s, work->busy_s.sum, work->busy_s.seconds);
	if (device_slices(totals->device) == 0)
		reading_log_add(&meter->readings, totals->device->index, *work);
	watch->joules = joules;
	*work = (struct gpu_work){ work->until_ns,
				   .peak_memory_bytes = watch->reading.memory_bytes };
}

/* A GPU that answers at both ends of an interval was there all through it, however long it took. */
static void count_device(struct gpu_probe *self, size_t number, struct sample_interval interval,
			 struct meter_totals *meter, struct holding *gpus)
{
	struct device_totals *totals = &self->totals.devices.items[number];
	struct watch *watch = &self->watches[number];
	nvml_result fault = watch->fault ? watch->fault : watch->last_fault;
	const char *no_energy = energy_add(&totals->energy, &watch->reading, interval);
	struct sample_interval uncounted = { .from_ns = watch->counted_ns,
					     .to_ns = interval.to_ns };
	struct error why;

	watch->last_fault = watch->fault;
	if (!watch->reading.skips_counter)
		watch->counted_ns = interval.to_ns;
	watch->work.peak_memory_bytes =
		fmax(watch->work.peak_memory_bytes, watch->reading.memory_bytes);
	if (watch->is_full)
		count_work(watch, totals, interval.to_ns, meter);
	totals->busy_s = watch->busy_s;
	integral_add(&totals->busy_s, watch->work.busy_s.sum, watch->work.busy_s.seconds);
	if (fault) {
		explain_fault(totals->device, fault, &why);
		meter_miss_gpus(meter, &watch->gap, interval, why.text);
		return;
	}
	if (no_energy && self->has_energy) {
		error_set(&why, "GPU %u: %s", totals->device->index, no_energy);
		meter_miss_reading(meter, &watch->energy_gap, uncounted, why.text);
	}
	/* Adding cannot fail: no machine has MOST_GPU_TYPES models. */
	VECTOR_EACH(unit, &totals->device->units) {
		holding_add(gpus, span_of(unit->type), RESOURCE_GPU, 1, &why);
		totals->gpu_seconds += interval_seconds(interval);
	}
}

static void count_all(struct probe *probe, struct sample_interval interval,
		      struct meter_totals *meter)
{
	struct gpu_probe *self = (struct gpu_probe *)probe;
	struct gpu_totals *totals = &self->totals;
	double memory_bytes = NAN;
	struct holding gpus;

	gpus.count = 0;
	totals->watts = NAN;
	for (size_t i = 0; i < self->devices.count; i++) {
		count_device(self, i, interval, meter, &gpus);
		totals->watts = sum_of_known(totals->watts, self->watches[i].reading.watts);
		memory_bytes = sum_of_known(memory_bytes, self->watches[i].reading.memory_bytes);
	}
	totals->peak_watts = fmax(totals->peak_watts, totals->watts);
	totals->peak_memory_bytes = fmax(totals->peak_memory_bytes, memory_bytes);
	meter_hold(meter, interval, &gpus);
}

static void add_rows(const struct probe *probe, const char *times, struct buffer *out)
{
	const struct gpu_probe *self = (const struct gpu_probe *)probe;

	for (size_t i = 0; i < self->devices.count; i++) {
		const struct gpu_reading *reading = &self->watches[i].reading;

		buffer_printf(out, "%s,%u", times, self->devices.items[i].index);
		probe_add_field(out, reading->watts, 3);
		probe_add_field(out, reading->utilisation_percent, 0);
		probe_add_field(out, reading->memory_bytes, 0);
		probe_add_field(out, reading->celsius, 0);
		buffer_add_byte(out, '\n');
	}
}

static void take_snapshot(struct probe *probe, struct sample_time moment)
{
	struct gpu_probe *self = (struct gpu_probe *)probe;
	int64_t interval_ns = self->snapshot_interval_ns;
	SCOPED(buffer) record = { 0 };

	if (!sample_file_is_open(&self->snapshots) || moment.elapsed_ns < self->next_snapshot_ns)
		return;
	buffer_add_string(&record, self->next_snapshot_ns ? ",\n" : "\n");
	snapshot_add(&record, &self->nvml, &self->devices, moment.epoch_ns, interval_ns);
	sample_file_add(&self->snapshots, buffer_span(&record));
	/* From when this one was due, or the least delay would put the next off by a sample. */
	self->next_snapshot_ns =
		moment.elapsed_ns - moment.elapsed_ns % self->interval_ns + interval_ns;
}

static const struct gpu_totals *totals_of(const struct probe *probe)
{
	return &((const struct gpu_probe *)probe)->totals;
}

static void put_json(const struct probe *probe, const struct meter_totals *meter,
		     struct json_writer *json)
{
	(void)meter;
	gpu_totals_put_json(totals_of(probe), json);
}

static void add_text(const struct probe *probe, const struct meter_totals *meter,
		     struct buffer *out)
{
	(void)meter;
	gpu_totals_add_text(totals_of(probe), out);
}

static void add_line(const struct probe *probe, struct buffer *out)
{
	gpu_totals_add_line(totals_of(probe), out);
}

static int close_probe(struct probe *probe)
{
	struct gpu_probe *self = (struct gpu_probe *)probe;
	int result = sample_file_close(&self->snapshots);

	self->nvml.shutdown();
	devices_release(&self->devices);
	free(self->totals.devices.items);
	free(self->watches);
	free(self);
	return result;
}

static const struct probe_kind gpu_kind = {
	.name = "meter",
	.sample_columns = "gpu,watts,utilisation_percent,memory_bytes,temperature_celsius",
	.read = read_all,
	.tend = tend_all,
	.count = count_all,
	.add_rows = add_rows,
	.record = take_snapshot,
	.put_json = put_json,
	.add_text = add_text,
	.add_line = add_line,
	.close = close_probe,
};

static int prepare(struct gpu_probe *self, const struct gpu_options *options, struct error *err)
{
	int64_t interval_ns = options->interval_ns;

	if ((options->job_gpus ? devices_of_job(&self->devices, &self->nvml, options->job_gpus,
						options->devices, options->notice, err)
			       : devices_choose(&self->devices, &self->nvml, options->devices,
						options->notice, err)) < 0)
		return -1;
	self->watches = memory_zeroed(self->devices.count, sizeof(*self->watches));
	self->totals.peak_watts = self->totals.peak_memory_bytes = NAN;
	VECTOR_EACH(device, &self->devices) {
		struct device_totals *totals = VECTOR_PUSH(&self->totals.devices);

		*totals = (struct device_totals){ .device = device };
		energy_begin(&totals->energy);
		self->watches[device - self->devices.items].gauge =
			(struct busy_gauge){ &self->nvml, device->handle,
					     .poll_interval_ns = LESSER(interval_ns, SECOND_NS) };
	}
	if (!read_all(&self->probe, true))
		return explain_fault(&self->devices.items[0], self->watches[0].fault, err);

	/* A snapshot takes dozens of calls for each GPU, so there is at most one a second. */
	self->interval_ns = interval_ns;
	self->snapshot_interval_ns = (SECOND_NS + interval_ns - 1) / interval_ns * interval_ns;
	if (!options->snapshots)
		return 0;
	return sample_file_open(&self->snapshots, options->snapshots, SNAPSHOTS_HEADER,
				SNAPSHOTS_TRAILER, options->notice, err);
}

struct probe *gpu_probe_open(const struct gpu_options *options, struct error *err)
{
	struct gpu_probe *self = memory_zeroed(1, sizeof(*self));

	self->probe = (struct probe){ .kind = &gpu_kind,
				      .patience_ns = PATIENCE_NS,
				      .full_interval_ns = FULL_INTERVAL_NS };
	self->keeps_samples = options->keeps_samples;
	probe_set_place(&self->probe, NULL);
	if (nvml_open(&self->nvml, err) < 0) {
		free(self);
		return NULL;
	}
	if (prepare(self, options, err) < 0) {
		close_probe(&self->probe);
		return NULL;
	}
	return &self->probe;
}

unsigned gpu_probe_count_all(const struct probe *probe)
{
	unsigned count = 0;

	return ((const struct gpu_probe *)probe)->nvml.count(&count) == NVML_OK ? count : 0;
}
