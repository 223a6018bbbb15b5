#include "gpuacct/dump/dump.h"

#include "dump/checksum.h"
#include "dump/row_write.h"
#include "gpuacct/input/cells.h"
#include "gpuacct/input/compress.h"
#include "gpuacct/model/run_readings.h"
#include "gpuacct/model/selection.h"

enum {
	FLUSH_AT = 1 << 18
};

static void add_header(struct buffer *out)
{
	const struct sacct_column *column;

	for (size_t i = 0; (column = sacct_column_at(i)); i++)
		if (column->uses & DUMPED)
			buffer_join(out, "|", column->name);
}

bool dump_header_starts_with(struct span text)
{
	SCOPED(buffer) header = { 0 };

	add_header(&header);
	return text.len <= header.len && memcmp(text.ptr, header.data, text.len) == 0;
}

/*
 * A reading that spans two runs of its job is written once. One in doubt is written only with all
 * the runs, since without them a reader might believe it.
 */
static int write_readings(struct compressor *file, const struct selection *selection, size_t rows,
			  struct buffer *out, struct error *err)
{
	const struct run_set *set = selection->set;
	OWNED bool *is_written = memory_zeroed(set->readings.readings.count, sizeof(*is_written));
	SCOPED(run_readings) list = { .takes_doubtful = rows == set->runs.count };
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
	return result;
}

static int write_text(struct compressor *file, const struct dataset *data,
		      const struct question *question, const char *first_note, struct error *err)
{
	SCOPED(buffer) out = { 0 }, scratch = { 0 };
	SCOPED(selection) selection = { 0 };
	SCOPED(row_writer) writer = { 0 };
	size_t rows = 0, before;

	add_header(&out);
	buffer_printf(&out, "\n#gpuacct %d\n%s", DUMP_VERSION, first_note);
	dump_notes_write(data, question, &out);

	selection_make(&selection, data, &question->filter, ALL_TIME);
	row_writer_init(&writer, &data->runs, question->zone);
	VECTOR_EACH(run, &data->runs.runs) {
		if (!selection_has_run(&selection, run))
			continue;
		before = out.len;
		row_write(&writer, run, &out);
		rows++;
		if (out.len - before > LONGEST_RECORD) {
			buffer_reset(&scratch);
			job_id_format(&data->runs, run->job, &scratch);
			return error_set(
				err,
				"%s: cannot write: the row of job %.40s would be over 16 MiB, "
				"which is the limit for reading it; shorten its name",
				file->file->name, buffer_string(&scratch));
		}
		if (out.len < FLUSH_AT)
			continue;
		if (compress_write(file, buffer_span(&out), err) < 0)
			return -1;
		buffer_reset(&out);
	}
	if (data->runs.readings.readings.count &&
	    write_readings(file, &selection, rows, &out, err) < 0)
		return -1;
	buffer_printf(&out, "#end %zu\n", rows);
	return compress_write(file, buffer_span(&out), err);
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
