/*
 * The text is cut into chunks between records. With one thread they are read
 * straight into the set. With more, each slot reads into a set of its own, which
 * is moved over in the file's order, so that even the first error is the same.
 */
#include "sacct/section.h"

#include <inttypes.h>

#include "gpuacct/base/ordered_pool.h"
#include "sacct/chunk.h"
#include "sacct/job_cell.h"

#define LONGEST_CHUNK (LONGEST_RECORD + INPUT_BLOCK)
#define LONGEST_PREVIEW ((size_t)64 << 20)

struct chunk_slot {
	struct buffer storage;
	struct span text;
	struct chunk_reader reader;
	struct run_set set;
	struct renumbering numbers;
};

struct progress {
	struct section *section;
	struct row_splitter cutter;
	struct chunk_slot *slots;
	enum chunk_end end;
	int64_t rows, rows_promised;
	struct buffer unread; /* taken by slots, but past the section's end */
	struct error *err;
};

/* Returns whether more rows need a look. */
static bool preview_row(struct sacct_header *header, const struct cells *row, bool is_first)
{
	struct span start = span_trim(header_cell(header, row, FIELD_START));
	bool is_open = false;

	if (cell_is_no_time(start))
		return true;
	if (is_first) {
		header->lists_nodes = span_contains(header_cell(header, row, FIELD_TRES), "node=");
		header->has_decimal_ids = job_cell_is_decimal(header, row);
	}
	for (enum field field = FIELD_SUBMIT; field <= FIELD_END; field++)
		is_open |= date_observe(header_cell(header, row, field), &header->day_order) ==
			   DATE_IN_EITHER_ORDER;
	return is_open && header->day_order == DAY_ORDER_UNKNOWN;
}

/* Returns whether the text was too short to tell. */
static bool preview_text(struct row_splitter *splitter, struct sacct_header *header,
			 struct span text)
{
	bool is_first = true;

	row_split_begin(splitter);
	while (text.len) {
		struct error unused;
		enum split_kind kind = row_split_take(splitter, &text, &unused);

		if (kind == SPLIT_HEADER)
			return false;
		if (kind != SPLIT_ROW)
			continue;
		if (!preview_row(header, &splitter->cells, is_first))
			return false;
		is_first &= cell_is_no_time(
			span_trim(header_cell(header, &splitter->cells, FIELD_START)));
	}
	return !is_first;
}

int section_preview(struct input *input, struct sacct_header *header, struct error *err)
{
	struct row_splitter splitter = { .header = header };
	int result = 0;

	for (size_t len = INPUT_BLOCK / 2; len <= LONGEST_PREVIEW; len *= 8) {
		struct span text;

		result = input_peek(input, len, &text, err);
		if (result < 0)
			break;
		text.len = LESSER(text.len, len);
		if (!preview_text(&splitter, header, text) || input_ends_within(input, len))
			break;
	}
	row_split_release(&splitter);
	return result;
}

/* The next chunk, not yet taken. Its length is 0 if no record ends within `most` bytes. */
static int peek_chunk(struct progress *progress, size_t most, struct span *chunk, struct error *err)
{
	struct input *input = progress->section->input;

	if (input_peek(input, most == INPUT_BLOCK ? most / 2 : most, chunk, err) < 0)
		return -1;
	if (input_ends_within(input, most))
		return 0;
	chunk->len = LESSER(chunk->len, most);
	chunk->len = row_split_find_cut(&progress->cutter, *chunk, most == LONGEST_CHUNK);
	return 0;
}

static void warn(struct section *section, enum warning_code code, const struct occurrences *met,
		 const char *zone)
{
	if (met->count)
		warnings_add(&section->source->warnings, code, met->count, "%s:%zu: %s%s%s",
			     section->input->name, section->line + met->line, met->example,
			     *zone ? " in " : "", zone);
}

void section_add_findings(struct section *section, const struct row_findings *findings)
{
	struct source *source = section->source;
	struct window window = findings->window, covered = findings->covered;

	source->tracks_gpus |= findings->tracks_gpus;
	source->has_more |= findings->has_dropped_rows || findings->has_steps;
	section->latest = GREATER(section->latest, findings->latest);
	section->has_steps |= findings->has_steps;
	section->has_others |= findings->has_others;
	if (window.until < window.since)
		return;
	if (source->has_jobs) {
		window.since = LESSER(window.since, source->window.since);
		window.until = GREATER(window.until, source->window.until);
		covered.since = LESSER(covered.since, source->covered.since);
		covered.until = GREATER(covered.until, source->covered.until);
	}
	source->window = window;
	source->covered = covered;
	source->has_jobs = true;
}

/* The chunk's runs are in the set, `offset` places later than its reader numbered them. */
static void add_result(struct progress *progress, struct chunk_reader *reader, size_t offset)
{
	struct section *section = progress->section;
	const struct chunk_result *result = &reader->result;

	section_add_findings(section, &reader->rows.findings);
	ambiguities_move(section->ambiguities, &reader->rows.findings.ambiguities, offset);
	buffer_add(&section->notes, buffer_span(&reader->notes));
	buffer_reset(&reader->notes);
	warn(section, WARNING_ROWS_SKIPPED, &result->skipped, "");
	if (section->plan.zone)
		warn(section, WARNING_TIME_ZONE, &result->zone_mismatches,
		     section->plan.zone->name);

	section->line += result->lines;
	progress->rows += result->rows;
	progress->rows_promised = result->rows_promised;
	progress->end = result->end;
	if (result->end == CHUNK_FAILED) {
		*progress->err = result->error;
		error_prefix(progress->err, "%s:%zu", section->input->name, section->line);
	}
}

static int read_one_chunk(struct progress *progress, struct chunk_reader *reader)
{
	struct section *section = progress->section;
	struct span chunk;

	for (size_t most = INPUT_BLOCK;;
	     most = most * 8 < LONGEST_RECORD ? most * 8 : LONGEST_CHUNK) {
		if (peek_chunk(progress, most, &chunk, progress->err) < 0)
			return -1;
		if (chunk.len || input_ends_within(section->input, 0))
			break;
		if (most == LONGEST_CHUNK)
			return error_set(progress->err, "%s:%zu: " RECORD_TOO_LONG,
					 section->input->name, section->line);
	}
	/*
	 * The cutter and the reader would each hold an edge for every delimiter of a huge record.
	 */
	if (chunk.len > INPUT_BLOCK)
		row_split_release(&progress->cutter);
	chunk_read(reader, chunk);
	if (chunk.len > INPUT_BLOCK)
		row_split_release(&reader->splitter);
	input_skip(section->input, chunk.len - reader->result.rest.len);
	add_result(progress, reader, 0);
	return 0;
}

/* An error, or a record too long for a slot, is met again by read_one_chunk(). */
static bool take_chunk(void *context, size_t number)
{
	struct progress *progress = context;
	struct chunk_slot *slot = &progress->slots[number];
	struct error unused;

	if (peek_chunk(progress, INPUT_BLOCK, &slot->text, &unused) < 0 || slot->text.len == 0)
		return false;
	slot->text = input_take(progress->section->input, slot->text.len, &slot->storage);
	return true;
}

static void work_on_chunk(void *context, size_t number)
{
	struct chunk_slot *slot = &((struct progress *)context)->slots[number];

	chunk_read(&slot->reader, slot->text);
}

static void empty_slot(struct chunk_slot *slot)
{
	chunk_reader_release(&slot->reader);
	run_set_release(&slot->set);
	renumbering_release(&slot->numbers);
}

static bool commit_chunk(void *context, size_t number)
{
	struct progress *progress = context;
	struct chunk_slot *slot = &progress->slots[number];
	size_t offset = progress->section->set->runs.count;

	if (progress->end != CHUNK_READ) {
		buffer_add(&progress->unread, slot->text);
		return false;
	}
	run_set_move(progress->section->set, &slot->set, &slot->numbers);
	add_result(progress, &slot->reader, offset);
	buffer_add(&progress->unread, slot->reader.result.rest);
	if (slot->set.labels.count + slot->set.names.count + slot->set.allocations.count +
		    slot->set.readings.names.count >
	    MOST_REMEMBERED) {
		empty_slot(slot);
		chunk_reader_init(&slot->reader, &progress->section->plan, &slot->set);
	}
	return progress->end == CHUNK_READ;
}

static void read_on_threads(struct progress *progress)
{
	struct section *section = progress->section;
	size_t count = POOL_SLOTS(section->threads);

	if (!progress->slots) {
		progress->slots = memory_zeroed(count, sizeof(*progress->slots));
		for (struct chunk_slot *slot = progress->slots; slot < progress->slots + count;
		     slot++)
			chunk_reader_init(&slot->reader, &section->plan, &slot->set);
	}
	ordered_pool_run(
		&(struct ordered_pool){ progress, take_chunk, work_on_chunk, commit_chunk },
		section->threads);
	if (progress->unread.len)
		input_put_back(section->input, buffer_span(&progress->unread));
}

static int check_end(const struct progress *progress, struct error *err)
{
	const struct section *section = progress->section;

	if (progress->end == CHUNK_FAILED)
		return -1;
	if (!section->plan.header->is_ours)
		return 0;
	if (progress->end != CHUNK_AT_END_MARK)
		return error_set(err, "%s:%zu: " DUMP_CUT_SHORT, section->input->name,
				 section->line);
	if (progress->rows != progress->rows_promised)
		return error_set(
			err,
			"%s:%zu: the dump has %" PRId64 " rows, which is not what its #end line "
			"says, so rows were lost or added; restore it, or write it again with -w",
			section->input->name, section->line - 1, progress->rows);
	return 0;
}

static void release(struct progress *progress)
{
	for (size_t i = 0; progress->slots && i < POOL_SLOTS(progress->section->threads); i++) {
		buffer_release(&progress->slots[i].storage);
		empty_slot(&progress->slots[i]);
	}
	free(progress->slots);
	row_split_release(&progress->cutter);
	buffer_release(&progress->unread);
}

static bool goes_on(const struct progress *progress)
{
	return progress->end == CHUNK_READ && !input_ends_within(progress->section->input, 0);
}

int section_read(struct section *section, struct error *err)
{
	struct progress progress = { .section = section,
				     .cutter.header = section->plan.header,
				     .err = err };
	bool uses_threads = section->threads > 1 && !steps_need_row_before(section->plan.header);
	struct chunk_reader reader;
	int result = 0;

	chunk_reader_init(&reader, &section->plan, section->set);
	while (result == 0 && goes_on(&progress)) {
		result = read_one_chunk(&progress, &reader);
		if (result == 0 && uses_threads && goes_on(&progress))
			read_on_threads(&progress);
	}
	if (result == 0)
		result = check_end(&progress, err);
	chunk_reader_release(&reader);
	release(&progress);
	return result;
}
