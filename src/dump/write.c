#include "gpuacct/dump/dump.h"

#include <inttypes.h>

#include "dump/checksum.h"
#include "gpuacct/base/duration.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/input/compress.h"
#include "gpuacct/model/run_readings.h"
#include "gpuacct/model/selection.h"

enum {
	FLUSH_AT = 1 << 18
};

/*
 * A quote, or a first byte that begins a formula, would be acted on by a
 * spreadsheet. A # would make a row look like a note, and a space is often trimmed.
 */
static void add_text(struct buffer *out, struct span text)
{
	size_t first = text.len && strchr("#=+-@' ", text.ptr[0]);

	dump_encode(out, (struct span){ text.ptr, first }, "#=+-@' ");
	dump_encode(out, (struct span){ text.ptr + first, text.len - first }, "\"");
}

static uint32_t number_of(const struct run_set *set, const struct run *run, enum field field)
{
	switch (field) {
	case FIELD_RAW_JOB:
		return run_raw_job(set, run);
	case FIELD_SUBMIT:
		return run->submit;
	case FIELD_ELIGIBLE:
		return run->eligible;
	case FIELD_START:
		return run->start;
	default:
		return run->ending == (field == FIELD_END ? RUN_FINISHED : RUN_SEEN_RUNNING)
			       ? run->end
			       : 0;
	}
}

static void add_cell(struct buffer *out, const struct sacct_column *column,
		     const struct run_set *set, const struct run *run, const struct zone *zone,
		     struct buffer *scratch)
{
	enum field field = column->field;

	if (field < LABEL_COUNT) {
		add_text(out, span_of(run_label(set, run, field)));
	} else if (field == FIELD_JOB) {
		buffer_reset(scratch);
		job_id_format(set, run->job, scratch);
		add_text(out, buffer_span(scratch));
	} else if (field == FIELD_NAME || field == FIELD_NODES) {
		add_text(out, field == FIELD_NAME
				      ? run_name(set, run)
				      : intern_span(&set->names, run_details(set, run).nodes));
	} else if (field == FIELD_TRES || field == FIELD_REQUEST) {
		add_text(out, intern_span(&set->allocations.keys,
					  !run->start == (field == FIELD_REQUEST) ? run->allocation
										  : 0));
	} else if (field == FIELD_ELAPSED) {
		duration_format(window_length(run_window(run)), out);
	} else if ((column->uses & FOR_PEOPLE) && !run->start &&
		   (field == FIELD_START || run->ending != RUN_FINISHED)) {
		buffer_add_string(out, run->ending == RUN_FINISHED ? "None" : "Unknown");
	} else if (column->uses & FOR_PEOPLE) {
		/* An unfinished run gets an End too: without one the old script would not clip it.
		 */
		buffer_add_string(
			out, zone_format(zone, field == FIELD_START ? run->begin : run->end).text);
	} else if (number_of(set, run, field)) {
		buffer_add_number(out, number_of(set, run, field), 1);
	}
}

static void add_header(struct buffer *out)
{
	const struct sacct_column *column;

	for (size_t i = 0; (column = sacct_column_at(i)); i++)
		if (column->uses & DUMPED)
			buffer_join(out, "|", column->name);
}

bool dump_header_starts_with(struct span text)
{
	struct buffer header = { 0 };
	bool starts;

	add_header(&header);
	starts = text.len <= header.len && memcmp(text.ptr, header.data, text.len) == 0;
	buffer_release(&header);
	return starts;
}

static void add_row(struct buffer *out, const struct run_set *set, const struct run *run,
		    const struct zone *zone, struct buffer *scratch)
{
	const struct sacct_column *column;

	for (size_t i = 0; (column = sacct_column_at(i)); i++) {
		if (!(column->uses & DUMPED))
			continue;
		add_cell(out, column, set, run, zone, scratch);
		buffer_add_byte(out, '|');
	}
	out->data[out->len - 1] = '\n';
}

/* A reading that spans two runs of its job is written once. */
static int write_readings(struct compressor *file, const struct selection *selection,
			  struct buffer *out, struct error *err)
{
	const struct run_set *set = selection->set;
	bool *is_written = memory_zeroed(set->readings.readings.count, sizeof(*is_written));
	struct run_readings list = { 0 };
	int result = 0;

	for (size_t i = 0; i < set->runs.count && result == 0; i++) {
		const struct run *run = &set->runs.items[i];

		if (!selection_has_run(selection, run))
			continue;
		run_readings_find(&list, &set->readings, set, run, ALL_TIME);
		VECTOR_EACH(found, &list.found) {
			if (!is_written[*found - set->readings.readings.items])
				dump_reading_write(&set->readings, *found,
						   run_label(set, run, FIELD_CLUSTER), out);
			is_written[*found - set->readings.readings.items] = true;
		}
		if (out->len >= FLUSH_AT) {
			result = compress_write(file, buffer_span(out), err);
			buffer_reset(out);
		}
	}
	run_readings_release(&list);
	free(is_written);
	return result;
}

static int write_text(struct compressor *file, const struct dataset *data,
		      const struct question *question, const char *first_note, struct error *err)
{
	struct buffer out = { 0 }, scratch = { 0 };
	struct selection selection;
	size_t rows = 0, before;
	int result = 0;

	add_header(&out);
	buffer_printf(&out, "\n#gpuacct %d\n%s", DUMP_VERSION, first_note);
	dump_notes_write(data, question, &out);

	selection_make(&selection, data, &question->filter, ALL_TIME);
	VECTOR_EACH(run, &data->runs.runs) {
		if (!selection_has_run(&selection, run))
			continue;
		before = out.len;
		add_row(&out, &data->runs, run, question->zone, &scratch);
		rows++;
		if (out.len - before > LONGEST_RECORD) {
			buffer_reset(&scratch);
			job_id_format(&data->runs, run->job, &scratch);
			result = error_set(
				err,
				"%s: cannot write: the row of job %.40s would be over 16 MiB, "
				"which is the limit for reading it; shorten its name",
				file->file->name, buffer_string(&scratch));
			break;
		}
		if (out.len < FLUSH_AT)
			continue;
		result = compress_write(file, buffer_span(&out), err);
		if (result < 0)
			break;
		buffer_reset(&out);
	}
	if (result == 0 && data->runs.readings.readings.count)
		result = write_readings(file, &selection, &out, err);
	buffer_printf(&out, "#end %zu\n", rows);
	if (result == 0)
		result = compress_write(file, buffer_span(&out), err);

	selection_release(&selection);
	buffer_release(&scratch);
	buffer_release(&out);
	return result;
}

static int write_file(struct atomic_file *file, const struct dataset *data,
		      const struct question *question, bool is_checked, struct error *err)
{
	struct compressor out;
	int result = compress_open(&out, file, is_checked ? GZIP_COMMENT : NULL, err);
	bool has_checksum = is_checked && !compress_is_used(&out);

	if (result == 0)
		result = write_text(&out, data, question, has_checksum ? CHECKSUM_PLACEHOLDER : "",
				    err);
	if (result == 0)
		result = compress_finish(&out, err);
	compress_release(&out);
	return result == 0 && has_checksum ? checksum_fill_in(file, err) : result;
}

int dump_write(struct atomic_file *file, const struct dataset *data,
	       const struct question *question, struct error *err)
{
	return write_file(file, data, question, false, err);
}

int dump_write_checked(struct atomic_file *file, const struct dataset *data,
		       const struct question *question, struct error *err)
{
	return write_file(file, data, question, true, err);
}
