/*
 * The text is cut into chunks between records. With one thread they are read
 * straight into the set. With more, each slot reads into a set of its own, which
 * is moved over in the file's order, so that even the first error is the same.
 */
#include "sacct/section.h"

#include <inttypes.h>

#include "gpuacct/input/ordered_pool.h"
#include "sacct/chunk.h"

#define LONGEST_CHUNK (LONGEST_RECORD + INPUT_BLOCK)
#define LONGEST_PREVIEW ((size_t)64 << 20)

struct slot {
	struct buffer keeper;
	struct span text;
	struct chunk_reader reader;
	struct run_set set;
	struct renumbering numbers;
};

struct progress {
	struct section *section;
	struct record_reader cutter;
	struct slot *slots;
	enum chunk_end end;
	int64_t rows, rows_promised;
	struct buffer unread; /* taken by slots, but past the section's end */
	struct error *err;
};

/* Returns whether more rows need a look. */
static bool preview_row(struct layout *layout, const struct cells *row, bool is_first)
{
	struct span start = span_trim(layout_cell(layout, row, ROLE_START));
	bool is_open = false;

	if (cell_is_no_time(start))
		return true;
	if (is_first)
		layout->lists_nodes = span_contains(layout_cell(layout, row, ROLE_TRES), "node=");
	for (enum role role = ROLE_SUBMIT; role <= ROLE_END; role++)
		is_open |= date_observe(layout_cell(layout, row, role), &layout->day_order) ==
			   DATE_IN_EITHER_ORDER;
	return is_open && layout->day_order == DAY_ORDER_UNKNOWN;
}

/* Returns whether the text was too short to tell. */
static bool preview_text(struct record_reader *records, struct layout *layout, struct span text)
{
	bool is_first = true;

	record_begin(records);
	while (text.len) {
		struct error unused;
		enum record_kind kind = record_take(records, &text, &unused);

		if (kind == RECORD_HEADER)
			return false;
		if (kind != RECORD_ROW)
			continue;
		if (!preview_row(layout, &records->cells, is_first))
			return false;
		is_first &= cell_is_no_time(
			span_trim(layout_cell(layout, &records->cells, ROLE_START)));
	}
	return !is_first;
}

int section_preview(struct input *input, struct layout *layout, struct error *err)
{
	struct record_reader records = { .layout = layout };
	int result = 0;

	for (size_t len = INPUT_BLOCK / 2; len <= LONGEST_PREVIEW; len *= 8) {
		struct span text;

		result = input_peek(input, len, &text, err);
		if (result < 0)
			break;
		text.len = LESSER(text.len, len);
		if (!preview_text(&records, layout, text) || input_ends_within(input, len))
			break;
	}
	record_release(&records);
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
	chunk->len = record_find_cut(&progress->cutter, *chunk, most == LONGEST_CHUNK);
	return 0;
}

static void warn(struct section *section, enum warning_code code, const struct tally *tally,
		 const char *zone)
{
	if (tally->count)
		warnings_add(&section->source->warnings, code, tally->count, "%s:%zu: %s%s%s",
			     section->input->name, section->line + tally->line, tally->example,
			     *zone ? " in " : "", zone);
}

static void add_findings(struct source *source, const struct row_findings *findings)
{
	struct window window = findings->window;

	source->tracks_gpus |= findings->tracks_gpus;
	if (window.until < window.since)
		return;
	if (source->has_jobs) {
		window.since = LESSER(window.since, source->window.since);
		window.until = GREATER(window.until, source->window.until);
	}
	source->window = window;
	source->has_jobs = true;
}

/* The chunk's runs are in the set, `offset` places later than its reader numbered them. */
static void add_result(struct progress *progress, struct chunk_reader *reader, size_t offset)
{
	struct section *section = progress->section;
	const struct chunk_result *result = &reader->result;

	add_findings(section->source, &reader->rows.findings);
	ambiguities_move(section->ambiguities, &reader->rows.findings.ambiguities, offset);
	buffer_add(&section->notes, buffer_span(&reader->notes));
	buffer_reset(&reader->notes);
	warn(section, WARNING_ROWS_SKIPPED, &result->skipped, "");
	if (section->plan.zone)
		warn(section, WARNING_TIME_ZONE, &result->oddities, section->plan.zone->name);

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
	/* Both would hold an edge for every delimiter of a huge record. */
	if (chunk.len > INPUT_BLOCK)
		record_release(&progress->cutter);
	chunk_read(reader, chunk);
	if (chunk.len > INPUT_BLOCK)
		record_release(&reader->records);
	input_skip(section->input, chunk.len - reader->result.rest.len);
	add_result(progress, reader, 0);
	return 0;
}

/* An error, or a record too long for a slot, is met again by read_one_chunk(). */
static bool take_chunk(void *context, size_t number)
{
	struct progress *progress = context;
	struct slot *slot = &progress->slots[number];
	struct error unused;

	if (peek_chunk(progress, INPUT_BLOCK, &slot->text, &unused) < 0 || slot->text.len == 0)
		return false;
	slot->text = input_take(progress->section->input, slot->text.len, &slot->keeper);
	return true;
}

static void work_on_chunk(void *context, size_t number)
{
	struct slot *slot = &((struct progress *)context)->slots[number];

	chunk_read(&slot->reader, slot->text);
}

static void empty_slot(struct slot *slot)
{
	chunk_reader_release(&slot->reader);
	run_set_release(&slot->set);
	renumbering_release(&slot->numbers);
}

static bool commit_chunk(void *context, size_t number)
{
	struct progress *progress = context;
	struct slot *slot = &progress->slots[number];
	size_t offset = progress->section->set->runs.count;

	if (progress->end != CHUNK_READ) {
		buffer_add(&progress->unread, slot->text);
		return false;
	}
	run_set_move(progress->section->set, &slot->set, &slot->numbers);
	add_result(progress, &slot->reader, offset);
	buffer_add(&progress->unread, slot->reader.result.rest);
	if (slot->set.labels.count + slot->set.names.count + slot->set.allocations.count >
	    MOST_REMEMBERED) {
		empty_slot(slot);
		chunk_reader_init(&slot->reader, &progress->section->plan, &slot->set);
	}
	return progress->end == CHUNK_READ;
}

static void read_on_threads(struct progress *progress)
{
	struct section *section = progress->section;
	size_t count = RELAY_SLOTS(section->threads);

	if (!progress->slots) {
		progress->slots = memory_zeroed(count, sizeof(*progress->slots));
		for (struct slot *slot = progress->slots; slot < progress->slots + count; slot++)
			chunk_reader_init(&slot->reader, &section->plan, &slot->set);
	}
	relay_run(&(struct relay){ progress, take_chunk, work_on_chunk, commit_chunk },
		  section->threads);
	if (progress->unread.len)
		input_put_back(section->input, buffer_span(&progress->unread));
}

static int check_end(const struct progress *progress, struct error *err)
{
	const struct section *section = progress->section;

	if (progress->end == CHUNK_FAILED)
		return -1;
	if (!section->plan.layout->is_ours)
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
	for (size_t i = 0; progress->slots && i < RELAY_SLOTS(progress->section->threads); i++) {
		buffer_release(&progress->slots[i].keeper);
		empty_slot(&progress->slots[i]);
	}
	free(progress->slots);
	record_release(&progress->cutter);
	buffer_release(&progress->unread);
}

static bool goes_on(const struct progress *progress)
{
	return progress->end == CHUNK_READ && !input_ends_within(progress->section->input, 0);
}

int section_read(struct section *section, struct error *err)
{
	struct progress progress = { .section = section,
				     .cutter.layout = section->plan.layout,
				     .err = err };
	/* In a spreadsheet's rows, a step may be known only by the row before it. */
	bool uses_threads = section->threads > 1 && section->plan.layout->dialect != DIALECT_QUOTED;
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
