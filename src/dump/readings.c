/* "#reading ORIGIN CLUSTER JOB GPU" and seven numbers. A dump may have millions of them. */
#include "gpuacct/dump/dump.h"

#include "dump/note_words.h"

enum {
	SINCE,
	LENGTH,
	MEASURED,
	METERED,
	BUSY_MS,
	JOULES,
	PEAK_MEMORY,
	NUMBER_COUNT
};

void dump_reading_write(const struct reading_set *set, const struct reading *reading,
			const char *cluster, struct buffer *out)
{
	const uint64_t numbers[NUMBER_COUNT] = {
		[SINCE] = reading->since,
		[LENGTH] = reading->until - reading->since,
		[MEASURED] = reading->measured,
		[METERED] = reading->metered,
		[BUSY_MS] = reading->busy_ms,
		[JOULES] = reading->joules,
		[PEAK_MEMORY] = reading->peak_memory,
	};

	buffer_add_string(out, "#reading");
	note_add_word(out, intern_string(&set->names, reading->origin));
	note_add_word(out, *cluster ? cluster : intern_string(&set->names, reading->cluster));
	if (reading->has_job_name) {
		note_add_word(out, intern_string(&set->names, reading->job));
	} else {
		buffer_add_byte(out, ' ');
		buffer_add_number(out, reading->job, 1);
	}
	note_add_word(out, intern_string(&set->names, reading->gpu));
	for (size_t i = 0; i < NUMBER_COUNT; i++) {
		buffer_add_byte(out, ' ');
		buffer_add_number(out, numbers[i], 1);
	}
	buffer_add_byte(out, '\n');
}

static bool read_name(struct span word, struct intern *names, uint32_t *name)
{
	SCOPED(buffer) decoded = { 0 };
	bool is_coded = memchr(word.ptr, '%', word.len);
	bool is_sound = word.len && (!is_coded || dump_decode(&decoded, word));

	if (is_sound && !span_is(word, "-"))
		*name = intern_add(names, is_coded ? buffer_span(&decoded) : word);
	return is_sound;
}

static bool read_job(struct span word, struct intern *names, struct reading *reading)
{
	uint32_t name = 0;
	int64_t job;

	if (span_to_number(word, &job) && job <= UINT32_MAX)
		reading->job = (uint32_t)job;
	else if (read_name(word, names, &name))
		reading_name_job(reading, name);
	else
		return false;
	return true;
}

/* Further words are left to later releases. */
static bool read_words(struct span rest, struct intern *names, struct reading *reading)
{
	struct span key, origin, cluster, job, gpu, word;
	int64_t numbers[NUMBER_COUNT];
	uint32_t name = 0;

	if (!span_split(&rest, ' ', &key) || !span_split(&rest, ' ', &origin) ||
	    !span_split(&rest, ' ', &cluster) || !span_split(&rest, ' ', &job) ||
	    !span_split(&rest, ' ', &gpu))
		return false;
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		if (!span_split(&rest, ' ', &word) || !span_to_number(word, &numbers[i]) ||
		    (i < BUSY_MS && numbers[i] > UINT32_MAX))
			return false;
	*reading = (struct reading){
		.since = (uint32_t)numbers[SINCE],
		.until = (uint32_t)(numbers[SINCE] + numbers[LENGTH]),
		.measured = (uint32_t)numbers[MEASURED],
		.metered = (uint32_t)numbers[METERED],
		.busy_ms = (uint64_t)numbers[BUSY_MS],
		.joules = (uint64_t)numbers[JOULES],
		.peak_memory = (uint64_t)numbers[PEAK_MEMORY],
	};
	if (!reading_is_possible(reading) || !read_name(origin, names, &name))
		return false;
	reading_name_origin(reading, name);
	return read_name(cluster, names, &reading->cluster) && read_job(job, names, reading) &&
	       read_name(gpu, names, &reading->gpu);
}

int dump_reading_read(struct span note, struct reading_set *set, struct error *err)
{
	struct reading reading;

	if (!read_words(span_trim(note), &set->names, &reading))
		return error_set(
			err, "the note \"%.*s\" is damaged; restore the dump, or delete that line",
			SPAN_SHOWN(note));
	*VECTOR_PUSH(&set->readings) = reading;
	return 0;
}
