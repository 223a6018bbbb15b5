#include "gpuacct/model/run_readings.h"

static void add_of_job(struct run_readings *list, const struct reading_set *set, struct reading job,
		       const char *cluster, struct window window)
{
	for (size_t i = reading_set_find(set, reading_job_key(&job)); i < set->readings.count;
	     i++) {
		const struct reading *reading = &set->readings.items[i];

		if (reading_job_key(reading) != reading_job_key(&job))
			break;
		if (windows_meet(reading_window(reading), window) &&
		    (!reading->is_doubtful || list->takes_doubtful) &&
		    (!*cluster || !reading->cluster ||
		     strcmp(intern_string(&set->names, reading->cluster), cluster) == 0))
			*VECTOR_PUSH(&list->found) = reading;
	}
}

static struct span job_name_of(const struct run_set *set, const struct run *run, struct buffer *out)
{
	buffer_reset(out);
	job_id_format(set, run->job, out);
	return buffer_span(out);
}

void run_readings_find(struct run_readings *list, const struct reading_set *readings,
		       const struct run_set *set, const struct run *run, struct window window)
{
	const char *cluster = run_label(set, run, FIELD_CLUSTER);
	uint32_t job = run_raw_job(set, run), job_name = 0;

	list->found.count = 0;
	window = window_overlap(window, run_window(run));
	if (!readings->readings.count || !window_length(window) || !run_allocation(set, run)->gpus)
		return;
	if (!job_id_is_plain(run->job))
		job_name = intern_find(&readings->names, job_name_of(set, run, &list->job_name));
	if (job)
		add_of_job(list, readings, (struct reading){ .job = job }, cluster, window);
	if (job_name)
		add_of_job(list, readings,
			   (struct reading){ .job = job_name, .has_job_name = true }, cluster,
			   window);
}

void run_readings_release(struct run_readings *list)
{
	free((void *)list->found.items);
	buffer_release(&list->job_name);
	*list = (struct run_readings){ 0 };
}

struct reading run_readings_blank(struct run_set *set, const struct run *run)
{
	struct intern *names = &set->readings.names;
	struct reading reading = {
		.cluster = intern_add_string(names, run_label(set, run, FIELD_CLUSTER)),
		.job = run_raw_job(set, run),
		.since = run->start,
		.until = run->end,
	};
	SCOPED(buffer) job_name = { 0 };

	if (!reading.job)
		reading_name_job(&reading, intern_add(names, job_name_of(set, run, &job_name)));
	return reading;
}

void run_readings_prune(struct run_set *set)
{
	struct reading_set *readings = &set->readings;
	SCOPED(run_readings) list = { 0 };
	size_t kept = 0;
	OWNED bool *belongs = NULL;

	reading_set_tidy(readings);
	belongs = memory_zeroed(readings->readings.count, sizeof(*belongs));
	VECTOR_EACH(run, &set->runs) {
		run_readings_find(&list, readings, set, run, ALL_TIME);
		VECTOR_EACH(found, &list.found)
			belongs[*found - readings->readings.items] = true;
	}
	for (size_t i = 0; i < readings->readings.count; i++)
		if (belongs[i])
			readings->readings.items[kept++] = readings->readings.items[i];
	readings->readings.count = kept;
}
