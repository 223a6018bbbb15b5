#include "gpuacct/dump/dump.h"

#include <inttypes.h>

#include "gpuacct/base/duration.h"
#include "gpuacct/input/compress.h"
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
	buffer_add_byte(out, '|');
}

static void add_epoch(struct buffer *out, uint32_t time, char after)
{
	if (time)
		buffer_printf(out, "%" PRIu32, time);
	buffer_add_byte(out, after);
}

static void add_row(struct buffer *out, const struct run_set *set, const struct run *run,
		    const struct zone *zone, struct buffer *scratch)
{
	static const enum field later_labels[] = { FIELD_CLUSTER, FIELD_ACCOUNT, FIELD_PARTITION,
						   FIELD_QOS,	  FIELD_STATE,	 FIELD_TIMELIMIT };

	add_text(out, span_of(run_label(set, run, FIELD_USER)));
	buffer_reset(scratch);
	job_id_format(set, run->job, scratch);
	add_text(out, buffer_span(scratch));
	add_text(out, intern_span(&set->names, run->name));

	/* An unfinished run gets an End too: without one the old script would not clip it. */
	buffer_printf(out, "%s|%s|", zone_format(zone, run->begin).text,
		      zone_format(zone, run->end).text);
	duration_format(window_length(run_window(run)), out);
	buffer_add_byte(out, '|');

	add_text(out, intern_span(&set->allocation_texts, run->allocation));
	for (size_t i = 0; i < ARRAY_LEN(later_labels); i++)
		add_text(out, span_of(run_label(set, run, later_labels[i])));
	add_epoch(out, run->submit, '|');
	add_epoch(out, run->eligible, '|');
	add_epoch(out, run->start, '|');
	add_epoch(out, run->ending == RUN_FINISHED ? run->end : 0, '|');
	add_epoch(out, run->ending == RUN_SEEN_RUNNING ? run->end : 0, '\n');
}

static int write_text(struct compressor *file, const struct dataset *data,
		      const struct question *question, struct error *err)
{
	struct buffer out = { 0 }, scratch = { 0 };
	struct selection selection;
	size_t rows = 0;
	int result = 0;

	buffer_printf(&out, "%s\n#gpuacct %d\n", DUMP_HEADER, DUMP_VERSION);
	dump_notes_write(data, question, &out);

	selection_make(&selection, data, &question->filter);
	VECTOR_EACH(run, &data->runs.runs) {
		if (!selection_has_run(&selection, run))
			continue;
		add_row(&out, &data->runs, run, question->zone, &scratch);
		rows++;
		if (out.len < FLUSH_AT)
			continue;
		result = compress_write(file, buffer_span(&out), err);
		if (result < 0)
			break;
		buffer_reset(&out);
	}
	buffer_printf(&out, "#end %zu\n", rows);
	if (result == 0)
		result = compress_write(file, buffer_span(&out), err);

	selection_release(&selection);
	buffer_release(&scratch);
	buffer_release(&out);
	return result;
}

int dump_write(struct atomic_file *file, const struct dataset *data,
	       const struct question *question, struct error *err)
{
	struct compressor out;
	int result = compress_open(&out, file, err);

	if (result == 0)
		result = write_text(&out, data, question, err);
	if (result == 0)
		result = compress_finish(&out, err);
	compress_release(&out);
	return result;
}
