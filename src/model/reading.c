#include "gpuacct/model/reading.h"

#include "gpuacct/base/decimal.h"
#include "gpuacct/base/map.h"
#include "gpuacct/base/windows.h"

bool reading_is_possible(const struct reading *reading)
{
	int64_t length = window_length(reading_window(reading));

	return length > 0 && reading->measured <= length && reading->metered <= length &&
	       reading->busy_ms <= UINT64_C(1000) * reading->measured &&
	       reading->joules <= (uint64_t)MOST_READ_WATTS * reading->metered &&
	       reading->peak_memory < UINT64_C(1) << 53;
}

/* Each figure is shared by the one that bounds it, so that no part is busier than it is long. */
static struct work part_before(const struct reading *reading, int64_t instant)
{
	int64_t length = reading->until - reading->since, passed = instant - reading->since;
	struct work part = { .measured_s = pro_rata(reading->measured, passed, length),
			     .metered_s = pro_rata(reading->metered, passed, length) };

	part.busy_s = pro_rata((int64_t)(reading->busy_ms + 500) / 1000, part.measured_s,
			       reading->measured);
	part.joules = pro_rata((int64_t)reading->joules, part.metered_s, reading->metered);
	return part;
}

struct work reading_part(const struct reading *reading, struct window window)
{
	struct work first, last;

	window = window_overlap(window, reading_window(reading));
	if (!window_length(window))
		return (struct work){ 0 };
	first = part_before(reading, window.since);
	last = part_before(reading, window.until);
	return (struct work){ last.measured_s - first.measured_s, last.busy_s - first.busy_s,
			      last.metered_s - first.metered_s, last.joules - first.joules,
			      (int64_t)reading->peak_memory };
}

void reading_set_add_numbered(struct reading_set *set, const struct reading_set *from,
			      const uint32_t *names, struct window window)
{
	VECTOR_EACH(original, &from->readings) {
		struct reading *reading;

		if (!windows_meet(reading_window(original), window))
			continue;
		reading = VECTOR_PUSH(&set->readings);
		*reading = *original;
		reading_name_origin(reading, names[original->origin]);
		reading->cluster = names[original->cluster];
		reading->gpu = names[original->gpu];
		if (original->has_job_name)
			reading->job = names[original->job];
	}
}

void reading_set_add(struct reading_set *set, const struct reading_set *from, struct window window)
{
	OWNED uint32_t *names = memory_zeroed((size_t)from->names.count + 1, sizeof(*names));

	for (uint32_t id = 1; id <= from->names.count; id++)
		names[id] = intern_add(&set->names, intern_span(&from->names, id));
	reading_set_add_numbered(set, from, names, window);
}

void reading_set_move(struct reading_set *set, struct reading_set *from)
{
	reading_set_add(set, from, ALL_TIME);
	reading_set_release(from);
}

struct gpu_hour {
	uint32_t origin, cluster, gpu, job, hour;
};

/* What follows a ~ only tells two GPUs of one name apart, and differs from answer to answer. */
static struct gpu_hour gpu_hour_of(const struct reading *reading, const struct intern *own,
				   struct intern *names)
{
	const char *gpu = intern_string(own, reading->gpu);

	return (struct gpu_hour){ intern_add(names, intern_span(own, reading->origin)),
				  intern_add(names, intern_span(own, reading->cluster)),
				  intern_add(names, span_between(gpu, gpu + strcspn(gpu, "~"))),
				  reading->has_job_name ? 0 : reading->job,
				  (reading->since + (reading->until - reading->since) / 2) /
					  HOUR_S };
}

struct told_hour {
	struct window window; /* another attempt in the hour may not have been asked about */
	uint32_t measured, metered;
};

void reading_set_supersede(struct reading_set *old, struct reading_set *fresh)
{
	MAP(struct told_hour) hours = { 0 };
	SCOPED(intern) names = { 0 };
	size_t kept = 0;

	VECTOR_EACH(reading, &fresh->readings) {
		if (old->readings.count) {
			const struct gpu_hour key = gpu_hour_of(reading, &fresh->names, &names);
			struct told_hour *told = MAP_ADD(&hours, BYTES_OF(key), NULL);

			told->window = window_around(told->window, reading_window(reading));
			told->measured = GREATER(told->measured, reading->measured);
			told->metered = GREATER(told->metered, reading->metered);
		}
		if (reading->measured || reading->metered || reading->peak_memory)
			fresh->readings.items[kept++] = *reading;
	}
	fresh->readings.count = kept;
	kept = 0;
	VECTOR_EACH(reading, &old->readings) {
		const struct gpu_hour key = gpu_hour_of(reading, &old->names, &names);
		const struct told_hour *told = MAP_FIND(&hours, BYTES_OF(key));

		if (!told || !windows_meet(told->window, reading_window(reading)) ||
		    reading->measured > told->measured + READING_SLACK_S ||
		    reading->metered > told->metered + READING_SLACK_S)
			old->readings.items[kept++] = *reading;
	}
	old->readings.count = kept;
	MAP_RELEASE(&hours);
}

uint64_t reading_set_extent(const struct reading_set *set)
{
	uint64_t extent = 0;

	VECTOR_EACH(reading, &set->readings)
		extent += (uint64_t)window_length(reading_window(reading)) + reading->measured +
			  reading->metered + reading->busy_ms + reading->joules +
			  reading->peak_memory;
	return extent;
}

static int by_gpu(const struct reading *a, const struct reading *b)
{
	if (reading_job_key(a) != reading_job_key(b))
		return COMPARE(reading_job_key(a), reading_job_key(b));
	if (a->cluster != b->cluster)
		return COMPARE(a->cluster, b->cluster);
	return a->origin != b->origin ? COMPARE(a->origin, b->origin) : COMPARE(a->gpu, b->gpu);
}

/* Of two that begin together, the one that may contain the other comes first. */
static int by_gpu_then_time(const void *left, const void *right)
{
	const struct reading *a = left, *b = right;
	int order = by_gpu(a, b);

	if (order || a->since != b->since)
		return order ? order : COMPARE(a->since, b->since);
	const uint64_t sizes[][2] = {
		{ a->until, b->until },	    { a->measured, b->measured },
		{ a->metered, b->metered }, { a->busy_ms, b->busy_ms },
		{ a->joules, b->joules },   { a->peak_memory, b->peak_memory }
	};

	for (size_t i = 0; i < ARRAY_LEN(sizes) && order == 0; i++)
		order = COMPARE(sizes[i][1], sizes[i][0]);
	return order;
}

static bool contains(const struct reading *wide, const struct reading *narrow)
{
	return by_gpu(wide, narrow) == 0 && wide->until >= narrow->until &&
	       wide->measured >= narrow->measured && wide->metered >= narrow->metered &&
	       (wide->peak_memory || !narrow->peak_memory);
}

/*
 * By halving the range of jobs, in place: they are the bulk of a dataset, and qsort() would take a
 * quarter as much again. Most come in order, or nearly.
 */
static void sort_readings(struct reading *items, size_t count)
{
	uint64_t least = UINT64_MAX, most = 0;
	size_t in_order = 1, low = 0;

	while (in_order < count && by_gpu_then_time(&items[in_order - 1], &items[in_order]) <= 0)
		in_order++;
	if (in_order >= count)
		return;
	for (size_t i = 0; i < count; i++) {
		least = LESSER(least, reading_job_key(&items[i]));
		most = GREATER(most, reading_job_key(&items[i]));
	}
	if (least == most) {
		memory_sort(items, count, sizeof(*items), by_gpu_then_time);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (reading_job_key(&items[i]) > least + (most - least) / 2)
			continue;
		if (i != low) {
			const struct reading lower = items[i];

			items[i] = items[low];
			items[low] = lower;
		}
		low++;
	}
	sort_readings(items, low);
	sort_readings(items + low, count - low);
}

void reading_set_tidy(struct reading_set *set)
{
	struct reading *items = set->readings.items;
	size_t kept = 0;

	sort_readings(items, set->readings.count);
	VECTOR_EACH(reading, &set->readings)
		if (kept == 0 || !contains(&items[kept - 1], reading))
			items[kept++] = *reading;
	set->readings.count = kept;
}

size_t reading_set_find(const struct reading_set *set, uint64_t job_key)
{
	const struct reading *items = set->readings.items;
	size_t low = 0, high = set->readings.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (reading_job_key(&items[middle]) < job_key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void reading_set_release(struct reading_set *set)
{
	free(set->readings.items);
	intern_release(&set->names);
	*set = (struct reading_set){ 0 };
}
