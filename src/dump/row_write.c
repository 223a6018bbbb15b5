#include "dump/row_write.h"

#include "gpuacct/base/digits.h"
#include "gpuacct/base/duration.h"
#include "gpuacct/dump/dump.h"

/*
 * A quote, or a first byte that begins a formula, would be acted on by a
 * spreadsheet. A # would make a row look like a note, and a space is often trimmed.
 */
static void encode(struct buffer *out, struct span text)
{
	size_t first = text.len && strchr("#=+-@' ", text.ptr[0]);

	buffer_reset(out);
	dump_encode(out, (struct span){ text.ptr, first }, "#=+-@' ");
	dump_encode(out, (struct span){ text.ptr + first, text.len - first }, "\"");
}

static struct encoded_texts encode_all(struct row_writer *writer, const struct intern *table)
{
	struct encoded_texts all = { memory_zeroed((size_t)table->count + 1, sizeof(*all.texts)),
				     0 };
	SCOPED(buffer) encoded = { 0 };

	for (uint32_t id = 0; id <= table->count; id++) {
		all.texts[id] = intern_span(table, id);
		encode(&encoded, all.texts[id]);
		if (encoded.len != all.texts[id].len)
			all.texts[id] =
				span_of(intern_keep(&writer->changed, buffer_span(&encoded)));
		all.longest = GREATER(all.longest, encoded.len);
	}
	return all;
}

void row_writer_init(struct row_writer *writer, const struct run_set *set, const struct zone *zone)
{
	const struct sacct_column *column;

	*writer = (struct row_writer){ .set = set, .zone = zone };
	for (size_t i = 0; (column = sacct_column_at(i)); i++)
		if (column->uses & DUMPED)
			*VECTOR_PUSH(&writer->columns) = *column;
	writer->names = encode_all(writer, &set->names);
	writer->allocations = encode_all(writer, &set->allocations.keys);
	writer->longest_row = writer->columns.count * LONGEST_DURATION + 3 * writer->names.longest +
			      writer->allocations.longest;
	for (enum field label = 0; label < LABEL_COUNT; label++) {
		writer->labels[label] = encode_all(writer, &set->values[label]);
		writer->longest_row += writer->labels[label].longest;
	}
}

static inline char *put_text(char *at, struct span text)
{
	return text.len ? mempcpy(at, text.ptr, text.len) : at;
}

static inline char *put_known(char *at, uint32_t number)
{
	return number ? digits_put(at, number) : at;
}

static char *put_local_time(struct row_writer *writer, char *at, int64_t instant)
{
	const int64_t wall = zone_wall(writer->zone, instant), day = floor_divide(wall, DAY_S);
	struct day_text *date = &writer->days[(uint64_t)day % ARRAY_LEN(writer->days)];

	if (date->day != day || !date->text[0]) {
		date->day = day;
		memcpy(date->text, zone_format(writer->zone, instant).text, sizeof(date->text));
	}
	return digits_put_clock(mempcpy(at, date->text, sizeof(date->text)),
				(uint32_t)(wall - day * DAY_S));
}

static char *put_job(struct row_writer *writer, char *at, uint64_t job)
{
	if (job && job_id_is_plain(job))
		return digits_put(at, job);
	if (job_id_name(job))
		return put_text(at, writer->names.texts[job_id_name(job)]);
	buffer_reset(&writer->job);
	job_id_format(writer->set, job, &writer->job);
	return put_text(at, buffer_span(&writer->job));
}

/* An unfinished run gets an End too: without one the old script would not clip it. */
static char *put_time_for_people(struct row_writer *writer, char *at, const struct run *run,
				 enum field field)
{
	if (run->start || (field == FIELD_END && run->ending == RUN_FINISHED))
		return put_local_time(writer, at, field == FIELD_START ? run->begin : run->end);
	return put_text(at, span_of(run->ending == RUN_FINISHED ? "None" : "Unknown"));
}

static inline char *put_cell(struct row_writer *writer, char *at, const struct run *run,
			     const struct sacct_column *column)
{
	const struct run_set *set = writer->set;
	const enum field field = column->field;

	switch (field) {
	case FIELD_JOB:
		return put_job(writer, at, run->job);
	case FIELD_RAW_JOB:
		return put_known(at, run_raw_job(set, run));
	case FIELD_NAME:
		return put_text(at, writer->names.texts[run_details(set, run).name]);
	case FIELD_NODES:
		return put_text(at, writer->names.texts[run_details(set, run).nodes]);
	case FIELD_TRES:
		return put_text(at, writer->allocations.texts[run->start ? run->allocation : 0]);
	case FIELD_REQUEST:
		return put_text(at, writer->allocations.texts[run->start ? 0 : run->allocation]);
	case FIELD_ELAPSED:
		return duration_put(at, window_length(run_window(run)));
	case FIELD_SUBMIT:
		return put_known(at, run->submit);
	case FIELD_ELIGIBLE:
		return put_known(at, run->eligible);
	case FIELD_START:
	case FIELD_END:
		if (column->uses & FOR_PEOPLE)
			return put_time_for_people(writer, at, run, field);
		if (field == FIELD_END && run->ending == RUN_OPEN)
			return put_text(at, span_of("Unknown"));
		return put_known(at, field == FIELD_START	   ? run->start
				     : run->ending == RUN_FINISHED ? run->end
								   : 0);
	case FIELD_SEEN:
		return put_known(at, run->ending == RUN_FINISHED ? 0 : run->end);
	default:
		return put_text(
			at,
			writer->labels[field].texts[run_set_labels(set, run->labels)->of[field]]);
	}
}

void row_write(struct row_writer *writer, const struct run *run, struct buffer *out)
{
	char *at = buffer_reserve(out, writer->longest_row);

	VECTOR_EACH(column, &writer->columns) {
		at = put_cell(writer, at, run, column);
		*at++ = '|';
	}
	at[-1] = '\n';
	buffer_set_length(out, (size_t)(at - out->data));
}

void row_writer_release(struct row_writer *writer)
{
	for (enum field label = 0; label < LABEL_COUNT; label++)
		free(writer->labels[label].texts);
	free(writer->names.texts);
	free(writer->allocations.texts);
	free(writer->columns.items);
	intern_release(&writer->changed);
	buffer_release(&writer->job);
}
