/* "#reading ORIGIN CLUSTER JOB GPU" and seven numbers. A dump may have millions of them. */
#include "gpuacct/dump/dump.h"

#include "dump/note_words.h"

enum {
	KEY,
	ORIGIN,
	CLUSTER,
	JOB,
	GPU,
	WORD_COUNT
};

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

/* These two move past the space after the word. Words are too short for memchr() to pay. */
static inline struct span take_word(const char **at, const char *end, bool *is_coded)
{
	const char *first = *at, *past = first;

	for (; past < end && *past != ' '; past++)
		*is_coded |= *past == '%';
	*at = past + (past < end);
	return span_between(first, past);
}

static inline bool take_number(const char **at, const char *end, int64_t *number)
{
	const char *first = *at, *past = first;
	uint64_t value = 0;

	for (; past < end && is_digit(*past); past++)
		value = value * 10 + (uint64_t)(*past - '0');
	*at = past + (past < end);
	*number = (int64_t)value;
	return past > first && past - first <= 18 && (past == end || *past == ' ');
}

static inline bool read_name(struct span word, bool is_coded, struct intern *names, uint32_t *name)
{
	*name = 0;
	if (span_is(word, "-"))
		return true;
	if (is_coded) {
		SCOPED(buffer) decoded = { 0 };

		if (!dump_decode(&decoded, word))
			return false;
		*name = intern_add(names, buffer_span(&decoded));
	} else {
		*name = intern_add(names, word);
	}
	return word.len > 0;
}

/* Further words are left to later releases. */
static bool read_words(struct span note, struct intern *names, struct reading *reading)
{
	const char *at = note.ptr, *end = at + note.len;
	struct span words[WORD_COUNT];
	int64_t numbers[NUMBER_COUNT], job;
	bool is_coded = false;
	uint32_t name;

	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i] = take_word(&at, end, &is_coded);
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		if (!take_number(&at, end, &numbers[i]) || (i < BUSY_MS && numbers[i] > UINT32_MAX))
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
	if (!reading_is_possible(reading) || !read_name(words[ORIGIN], is_coded, names, &name) ||
	    !read_name(words[CLUSTER], is_coded, names, &reading->cluster))
		return false;
	reading_name_origin(reading, name);
	if (span_to_number(words[JOB], &job) && job <= UINT32_MAX)
		reading->job = (uint32_t)job;
	else if (read_name(words[JOB], is_coded, names, &name))
		reading_name_job(reading, name);
	else
		return false;
	return read_name(words[GPU], is_coded, names, &reading->gpu);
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
