#include "sacct/sacct_file.h"

#include <inttypes.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/input/json_reply.h"
#include "sacct/chunk.h"
#include "sacct/complaint.h"
#include "sacct/json_section.h"

/* Room for the titles and the longest header. */
#define HEAD_LEN ((size_t)128 << 10)

static const unsigned filter_labels =
	BIT(FIELD_USER) | BIT(FIELD_ACCOUNT) | BIT(FIELD_PARTITION) | BIT(FIELD_QOS);

static void skip_to(struct sacct_file *file, struct span text, const char *end)
{
	text = span_between(text.ptr, end);
	file->lines += count_byte(text, '\n');
	input_skip(&file->input, text.len);
}

static bool is_empty_row(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!line.ptr[i] || !strchr(" \t\r,;|\"\x1a", line.ptr[i]))
			return false;
	return true;
}

/* Pass over empty rows, grumbles, and comments after a dump. *text is the rest, or empty. */
static int peek_head(struct sacct_file *file, struct span *text, struct error *err)
{
	for (;;) {
		struct span rest, line;

		if (input_peek(&file->input, HEAD_LEN, text, err) < 0)
			return -1;
		rest = *text;
		if (!take_line(&rest, &line) ||
		    !(is_empty_row(line) || complaint_is_harmless(line) ||
		      (file->sections && span_starts(line, "#") && rest.ptr[-1] == '\n')))
			return 0;
		skip_to(file, *text, rest.ptr);
	}
}

static int check_version(const struct sacct_header *header, struct span text, struct error *err)
{
	struct row_splitter splitter = { .header = header };
	enum split_kind kind = SPLIT_NOTHING;
	int64_t version = 0;

	while (kind == SPLIT_NOTHING && text.len)
		kind = row_split_take(&splitter, &text, err);
	if (kind == SPLIT_NOTE && span_skip(&splitter.text, "#gpuacct "))
		span_to_number(span_trim(splitter.text), &version);
	row_split_release(&splitter);
	if (version > DUMP_VERSION)
		return error_set(err,
				 "the dump has version %" PRId64
				 ", and this gpuacct reads up to %d; "
				 "use a newer gpuacct",
				 version, DUMP_VERSION);
	if (version < 1 && text.len == 0)
		return error_set(err, DUMP_CUT_SHORT);
	if (version < 1)
		return error_set(err,
				 "the dump has lost the #gpuacct line under its header, or was "
				 "sorted; restore it, or write it again with -w");
	return 0;
}

/* A dump that names no source takes the filters of the dumps beside it. */
static bool dump_may_be_filtered(struct span rows)
{
	bool has_source = false;
	struct span note;

	while (take_line(&rows, &note)) {
		span_skip(&note, "\"");
		if (span_starts(note, "#filter ") || span_starts(note, "#only "))
			return true;
		if (!span_starts(note, "#") || span_starts(note, "#end "))
			break;
		has_source |= span_starts(note, "#source ");
	}
	return !has_source;
}

/* Version 1 has no capture time in its rows. If it has one query, that is theirs. */
static int64_t capture_in_notes(struct span rows)
{
	struct span note, word;
	int64_t captured = 0, found;

	while (take_line(&rows, &note) && span_starts(note, "#")) {
		if (!span_skip(&note, "#source "))
			continue;
		if (!span_skip(&note, "slurm ") || !span_split(&note, ' ', &word) ||
		    !span_split(&note, ' ', &word) || !span_split(&note, ' ', &word) ||
		    !span_to_number(word, &found) || (captured && found != captured))
			return 0;
		captured = found;
	}
	return captured;
}

/* Fixed width cuts these nearly always, so a dump does without them unless they were asked for. */
static void pass_over_cut_columns(struct sacct_header *header, unsigned needed)
{
	static const enum field fields[] = { FIELD_RESERVATION, FIELD_RESERVATION_ID, FIELD_WCKEY,
					     FIELD_NODES, FIELD_REQUEST };

	for (size_t i = 0; i < ARRAY_LEN(fields) && header->dialect == DIALECT_FIXED; i++) {
		if (header_has(header, fields[i]) && !(needed & BIT(fields[i]))) {
			header->columns.items[header->at[fields[i]]].kind = NULL;
			header->columns.items[header->at[fields[i]]].field = FIELD_NONE;
			header->at[fields[i]] = NO_COLUMN;
		}
	}
}

/* A dump's filters become the question's, so their labels are needed though nobody asked. */
static unsigned fields_to_keep(const struct sacct_file *file, bool may_be_filtered)
{
	if (file->options->keep_all)
		return OPTIONAL_FIELDS;
	return file->options->fields | (may_be_filtered ? filter_labels : 0);
}

static int read_rows(struct sacct_file *file, struct sacct_header *header, struct section *section,
		     struct error *err)
{
	struct found_dump *dump = NULL;
	int result;

	if (header->is_ours) {
		dump = VECTOR_PUSH(&file->dumps);
		*dump = (struct found_dump){ .notes_line = section->line };
	} else if (section_preview(&file->input, header, err) < 0) {
		return -1;
	}
	file->has_foreign_rows |= !dump;
	section->source = dump ? &dump->rows : &file->foreign;
	section->source->lacks |= fields_lacking(header_fields(header));
	section->source->has_raw_ids |= header->has_raw_ids;
	section->source->has_more |= header_has_more(header);
	if (!file->captured && header_is_legacy(header) &&
	    !section->source->warnings.of[WARNING_LEGACY_DUMP].count)
		warnings_add(&section->source->warnings, WARNING_LEGACY_DUMP, 1, "%s",
			     file->input.name);

	result = section_read(section, err);
	if (section->has_steps && !section->has_others)
		warnings_add(&section->source->warnings, WARNING_ROWS_SKIPPED, 1,
			     "%s:%zu: every row is taken for a step, and only jobs count",
			     file->input.name, file->lines + 1);
	file->lines = section->line - 1;
	file->sections++;
	if (dump)
		dump->notes = section->notes;
	else
		buffer_release(&section->notes);
	return result;
}

static int read_section(struct sacct_file *file, struct span head, struct sacct_header *header,
			struct section *section, struct error *err)
{
	const char *name = file->input.name;
	struct span rows = head;

	if (header_find(header, &rows, file->options, name, file->lines + 1, err) < 0)
		return -1;
	header->is_saved = !file->captured;
	if (file->captured && span_is(buffer_span(&header->delimiter), file->options->delimiter))
		header_allow_any_text(header);
	file->needs_zone = !header->is_ours && !section->plan.zone;
	if (file->needs_zone)
		return 0;
	skip_to(file, head, rows.ptr);
	section->line = file->lines + 1;
	if (rows.ptr > head.ptr && rows.ptr[-1] != '\n')
		return error_set(
			err,
			"%s:%zu: the file is cut short inside its header; save the period again",
			name, section->line);
	if (header->is_ours && check_version(header, rows, err) < 0)
		return error_prefix(err, "%s:%zu", name, section->line);
	section->plan.fields = fields_to_keep(file, header->is_ours ? dump_may_be_filtered(rows)
								    : header->is_saved);
	if (header->is_ours && !header_has(header, FIELD_CAPTURED))
		section->plan.taken = capture_in_notes(rows);
	pass_over_cut_columns(header, file->options->fields);
	return read_rows(file, header, section, err);
}

/* One endless line would otherwise be refused for having no header. */
static int check_first_line(struct sacct_file *file, struct span *head, struct error *err)
{
	if (head->len < HEAD_LEN || memchr(head->ptr, '\n', head->len) ||
	    memchr(head->ptr, '\0', head->len))
		return 0;
	if (input_peek(&file->input, LONGEST_RECORD + 2, head, err) < 0)
		return -1;
	if (head->len > LONGEST_RECORD && !memchr(head->ptr, '\n', LONGEST_RECORD + 1))
		return error_set(err, "%s:%zu: " RECORD_TOO_LONG, file->input.name,
				 file->lines + 1);
	return 0;
}

static int read_text(struct sacct_file *file, struct span head, struct section *section,
		     struct error *err)
{
	struct sacct_header header;
	int result;

	if (check_first_line(file, &head, err) < 0)
		return -1;
	section->plan.header = &header;
	result = read_section(file, head, &header, section, err);
	section->plan.header = NULL;
	header_release(&header);
	return result;
}

/* With no header, the first cell may be a comment that holds some JSON of its own. */
static bool is_json(const struct sacct_file *file, struct span head)
{
	struct span key;

	return !file->captured &&
	       (file->options->columns ? json_reply_begins(head) : json_begins(head, &key));
}

/* JSON has no local times, but waits for the zone all the same, to share the text's source. */
static int read_json(struct sacct_file *file, struct span head, struct section *section,
		     struct error *err)
{
	struct span reply = head;
	int result;

	file->needs_zone = !section->plan.zone;
	if (file->needs_zone)
		return 0;
	skip_byte_order_mark(&reply);
	skip_to(file, head, reply.ptr);
	section->line = file->lines + 1;
	section->source = &file->foreign;
	section->plan.fields = fields_to_keep(file, true);
	result = json_section_read(section, err);
	file->lines = section->line - 1;
	file->has_foreign_rows = true;
	file->sections++;
	return result;
}

/* A file does not say when it was saved, so a job is known to go on only until its latest time. */
static void end_open_rows(struct run_set *set, size_t first, uint32_t latest)
{
	for (size_t i = first; i < set->runs.count; i++) {
		struct run *run = &set->runs.items[i];

		if (run->ending != RUN_OPEN || run->end)
			continue;
		run->end = latest;
		run->ending = run->start ? RUN_OPEN : RUN_SEEN_RUNNING;
	}
}

int sacct_file_read(struct sacct_file *file, const struct zone *zone, size_t threads,
		    struct run_set *set, struct error *err)
{
	uint32_t latest = 0;
	struct span head;
	int result = 0;

	file->needs_zone = false;
	while (result == 0 && !file->needs_zone) {
		const size_t first = set->runs.count;
		struct section section = {
			.input = &file->input,
			.plan = { NULL, file->options, 0, zone, file->captured, file->taken },
			.threads = threads,
			.set = set,
			.ambiguities = &file->ambiguities,
		};

		if (peek_head(file, &head, err) < 0)
			return -1;
		if (head.len == 0)
			break;
		result = is_json(file, head) ? read_json(file, head, &section, err)
					     : read_text(file, head, &section, err);
		end_open_rows(set, first, section.latest);
		latest = GREATER(latest, section.latest);
	}
	if (file->foreign.has_jobs)
		file->foreign.window.until = GREATER(file->foreign.window.until, latest);
	if (result < 0 || file->sections || file->needs_zone)
		return result;
	if (file->captured)
		return error_set(err, "%s printed nothing, not even its header", file->input.name);
	return error_set(err,
			 "%s: the file is empty; even a period with no jobs has a header, so save "
			 "it again",
			 file->input.name);
}

static void add_file_source(struct dataset *data, const char *name, const struct source *found)
{
	struct source *source = dataset_add_source(data, SOURCE_FILE, name);

	source->window = found->window;
	source->covered = found->covered;
	source->has_raw_ids = found->has_raw_ids;
	source->has_more = found->has_more;
	source->lacks = found->lacks;
	source->has_jobs = found->has_jobs;
	source->tracks_gpus = found->tracks_gpus;
	source->warnings = found->warnings;
}

static int add_dump(struct dataset *data, const char *name, const struct found_dump *dump,
		    struct error *err)
{
	size_t first = data->sources.count;

	if (dump_notes_read(buffer_span(&dump->notes), name, dump->notes_line, data, err) < 0)
		return -1;
	/* Nothing tells which source a skipped row came from, so every source gets the warning. */
	for (size_t i = first; i < data->sources.count; i++) {
		struct source *source = &data->sources.items[i];

		source->lacks |= dump->rows.lacks;
		source->has_more |= dump->rows.has_more;
		warnings_merge(&source->warnings, &dump->rows.warnings);

		/* Version 1 widened a file's window to the period that was asked. */
		if (source->kind == SOURCE_FILE && (dump->rows.lacks & BIT(FIELD_CAPTURED))) {
			source->assumed = source->window;
			if (data->sources.count == first + 1)
				source->covered = dump->rows.covered;
		}
	}
	if (data->sources.count == first)
		add_file_source(data, name, &dump->rows);
	return 0;
}

static void forget_dumps(struct sacct_file *file)
{
	VECTOR_EACH(dump, &file->dumps)
		buffer_release(&dump->notes);
	file->dumps.count = 0;
}

int sacct_file_hand_over(struct sacct_file *file, struct dataset *data, struct error *err)
{
	VECTOR_EACH(dump, &file->dumps)
		if (add_dump(data, file->input.name, dump, err) < 0)
			return -1;
	forget_dumps(file);
	if (file->has_foreign_rows)
		add_file_source(data, file->input.name, &file->foreign);
	file->has_foreign_rows = false;
	return 0;
}

void sacct_file_release(struct sacct_file *file)
{
	forget_dumps(file);
	free(file->dumps.items);
	free(file->ambiguities.list.items);
	input_release(&file->input);
}
