#include "sacct/chunk.h"
#include "gpuacct/dump/dump.h"

#include <stdio.h>

void chunk_reader_init(struct chunk_reader *reader, const struct row_plan *plan,
		       struct run_set *set)
{
	const struct sacct_header *header = plan->header;
	size_t room = header->columns.count + 1 + SPLIT_SPARE_EDGES;

	*reader = (struct chunk_reader){ .splitter.header = header, .line.gap = 1 };
	row_parser_init(&reader->rows, plan, set);
	if (header->dialect != DIALECT_SACCT || header->delimiter.len != 1 || header->wrapper ||
	    header->padding > 1)
		return;
	reader->split = split_choose();
	reader->line.edges.items = memory_zeroed(room, sizeof(*reader->line.edges.items));
	reader->line.edges.count = header->columns.count + 1;
}

static void count(struct occurrences *met, size_t line, const char *example)
{
	if (met->count++)
		return;
	met->line = line;
	snprintf(met->example, sizeof(met->example), "%.*s", (int)sizeof(met->example) - 1,
		 example);
}

static inline void count_row(struct chunk_reader *reader, const char *end)
{
	struct chunk_result *result = &reader->result;

	result->rows++;
	reader->after_row = end;
	if (reader->rows.row.zone_mismatch)
		count(&result->zone_mismatches, result->lines, reader->rows.row.zone_mismatch);
}

/* The short cut for lines as sacct prints them. Returns the first that needs a closer look. */
static const char *read_plain_lines(struct chunk_reader *reader, const char *at, const char *end)
{
	const struct sacct_header *header = reader->splitter.header;
	const size_t expected = header->columns.count + header->padding;
	const char delimiter = header->delimiter.data[0];
	uint32_t *edges = reader->line.edges.items;

	while (at < end && *at != '#' && *at != '"' &&
	       reader->split(at, delimiter, edges, expected) == expected) {
		const char *next = at + edges[expected];

		edges[expected] -= next[-2] == '\r';
		reader->line.text = at;
		if ((header->padding && edges[expected] - edges[expected - 1] > 1) ||
		    row_parse(&reader->rows, &reader->line, &reader->result.error) < 0)
			break;
		/* Only a row with no times can be an empty one, which is not counted. */
		if (next - at > (ptrdiff_t)expected + 1)
			count_row(reader, next);
		reader->result.lines++;
		at = next;
	}
	return at;
}

static void reject(struct chunk_reader *reader)
{
	struct chunk_result *result = &reader->result;

	reader->after_row = NULL;
	result->rows++;
	if (reader->rows.plan.options->skip_bad_rows) {
		count(&result->skipped, result->lines, result->error.text);
		return;
	}
	result->end = CHUNK_FAILED;
	if (!reader->rows.plan.captured)
		error_advise(&result->error,
			     "mend the row, save the period again with gpuacct -w, or "
			     "leave such rows out with --skip-bad-rows");
}

static void read_note(struct chunk_reader *reader, struct span note)
{
	if (!reader->splitter.header->is_ours)
		return;
	if (span_starts(note, DUMP_READING_NOTE)) {
		if ((reader->rows.plan.fields & BIT(FIELD_ADMIN_COMMENT)) &&
		    dump_reading_read(note, &reader->rows.set->readings, &reader->result.error) < 0)
			reader->result.end = CHUNK_FAILED;
		return;
	}
	if (!span_skip(&note, "#end ")) {
		buffer_add(&reader->notes, note);
		buffer_add_byte(&reader->notes, '\n');
		return;
	}
	reader->result.end = CHUNK_AT_END_MARK;
	if (!span_to_number(span_trim(note), &reader->result.rows_promised))
		reader->result.rows_promised = -1;
}

static void read_tail(struct chunk_reader *reader, bool is_ended)
{
	const struct row_plan *plan = &reader->rows.plan;
	struct span tail = reader->splitter.text;

	/* With no line end it may as well be the start of a row that was cut short. */
	if (!reader->after_row || !is_ended)
		reject(reader);
	else if (reader->rows.was_kept && (plan->fields & BIT(FIELD_NAME)) &&
		 plan->header->at[FIELD_NAME] == plan->header->columns.count - 1)
		row_extend_name(&reader->rows,
				span_between(reader->after_row, tail.ptr + tail.len));
	reader->after_row = NULL;
}

static void read_record(struct chunk_reader *reader, struct span *rest)
{
	const struct row_plan *plan = &reader->rows.plan;
	struct chunk_result *result = &reader->result;
	struct span after = *rest, taken;
	enum split_kind kind = row_split_take(&reader->splitter, &after, &result->error);
	const struct cells *cells = &reader->splitter.cells;
	bool is_ended;

	taken = span_between(rest->ptr, after.ptr);
	is_ended = taken.ptr[taken.len - 1] == '\n';
	if (taken.len > LONGEST_RECORD + is_ended) {
		result->end = CHUNK_FAILED;
		error_set(&result->error, RECORD_TOO_LONG);
	} else if (!is_ended && (plan->header->is_ours || plan->captured)) {
		result->end = CHUNK_FAILED;
		error_set(&result->error,
			  plan->captured ? "its output stops inside a row" : DUMP_CUT_SHORT);
	} else if (kind == SPLIT_HEADER) {
		result->end = CHUNK_AT_HEADER;
		return;
	} else if (kind == SPLIT_NOTE) {
		read_note(reader, reader->splitter.text);
	} else if (kind == SPLIT_TAIL) {
		read_tail(reader, is_ended);
	} else if (kind == SPLIT_ROW && !is_ended && row_is_cut_short(&reader->rows, cells)) {
		error_set(&result->error, "the file is cut short inside its last row");
		reject(reader);
	} else if (kind == SPLIT_ROW && row_parse(&reader->rows, cells, &result->error) == 0) {
		count_row(reader, after.ptr);
	} else if (kind != SPLIT_NOTHING) {
		if (!is_ended)
			error_prefix(&result->error, "the file may be cut short here");
		reject(reader);
	}
	if (result->end == CHUNK_FAILED)
		return;
	result->lines += count_byte(taken, '\n');
	*rest = after;
}

/* The short cut for a dump's readings, which may far outnumber its rows. */
static const char *read_readings(struct chunk_reader *reader, const char *at, const char *end)
{
	const bool is_wanted = reader->rows.plan.fields & BIT(FIELD_ADMIN_COMMENT);
	struct span rest = span_between(at, end), line;

	while (span_starts(rest, DUMP_READING_NOTE) && span_split(&rest, '\n', &line)) {
		if (is_wanted &&
		    dump_reading_read(line, &reader->rows.set->readings, &reader->result.error) < 0)
			break;
		reader->result.lines++;
		at = rest.ptr;
	}
	return at;
}

void chunk_read(struct chunk_reader *reader, struct span text)
{
	const char *end = text.ptr + text.len, *plain_end = text.ptr;

	reader->result = (struct chunk_result){ .end = CHUNK_READ };
	reader->after_row = NULL;
	row_split_begin(&reader->splitter);
	if (reader->split && text.len <= LONGEST_RECORD && !memchr(text.ptr, '\0', text.len)) {
		const char *last_newline = memrchr(text.ptr, '\n', text.len);

		plain_end = last_newline ? last_newline + 1 : text.ptr;
	}
	while (text.len && reader->result.end == CHUNK_READ) {
		if (text.ptr < plain_end)
			text = span_between(read_plain_lines(reader, text.ptr, plain_end), end);
		if (text.ptr < plain_end && reader->splitter.header->is_ours)
			text = span_between(read_readings(reader, text.ptr, plain_end), end);
		if (text.len)
			read_record(reader, &text);
	}
	reader->result.rest = text;
}

void chunk_reader_release(struct chunk_reader *reader)
{
	buffer_release(&reader->notes);
	row_parser_release(&reader->rows);
	row_split_release(&reader->splitter);
	cells_release(&reader->line);
}
