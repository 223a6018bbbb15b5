#include "sacct/sacct_file.h"

#include <inttypes.h>

#include "gpuacct/dump/dump.h"
#include "sacct/chunk.h"

/* Room for the titles and the longest header. */
#define HEAD_LEN ((size_t)128 << 10)

static const unsigned filter_labels =
	BIT(FIELD_USER) | BIT(FIELD_ACCOUNT) | BIT(FIELD_PARTITION) | BIT(FIELD_QOS);

static void skip_to(struct document *document, struct span text, const char *end)
{
	text = span_between(text.ptr, end);
	document->lines += count_byte(text, '\n');
	input_skip(&document->input, text.len);
}

static bool is_empty_row(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!line.ptr[i] || !strchr(" \t\r,;|\"\x1a", line.ptr[i]))
			return false;
	return true;
}

/* Pass over empty rows, and comments after a dump. *text is what follows: empty at the end. */
static int peek_head(struct document *document, struct span *text, struct error *err)
{
	for (;;) {
		struct span rest, line;

		if (input_peek(&document->input, HEAD_LEN, text, err) < 0)
			return -1;
		rest = *text;
		if (!take_line(&rest, &line) ||
		    !(is_empty_row(line) ||
		      (document->sections && span_starts(line, "#") && rest.ptr[-1] == '\n')))
			return 0;
		skip_to(document, *text, rest.ptr);
	}
}

static int check_version(const struct layout *layout, struct span text, struct error *err)
{
	struct record_reader records = { .layout = layout };
	enum record_kind kind = RECORD_NOTHING;
	int64_t version = 0;

	while (kind == RECORD_NOTHING && text.len)
		kind = record_take(&records, &text, err);
	if (kind == RECORD_NOTE && span_skip(&records.text, "#gpuacct "))
		span_to_number(span_trim(records.text), &version);
	record_release(&records);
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

/* One that names no source takes the filters of the dumps beside it. */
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

/* A dump's filters become the question's, so their labels are needed though nobody asked. */
static unsigned fields_to_keep(const struct document *document, const struct layout *layout,
			       struct span rows)
{
	bool may_be_filtered = layout->is_ours ? dump_may_be_filtered(rows) : !document->captured;

	if (document->options->keep_all)
		return EVERY_FIELD;
	return document->options->fields | (may_be_filtered ? filter_labels : 0);
}

static int read_rows(struct document *document, struct layout *layout, struct section *section,
		     struct error *err)
{
	struct found_dump *dump = NULL;
	int result;

	if (layout->is_ours) {
		dump = VECTOR_PUSH(&document->dumps);
		*dump = (struct found_dump){ .notes_line = section->line };
	} else if (section_preview(&document->input, layout, err) < 0) {
		return -1;
	}
	document->has_foreign_rows |= !dump;
	section->source = dump ? &dump->rows : &document->foreign;
	section->source->lacks |= layout_lacks(layout);
	if (layout_is_legacy(layout) && !section->source->warnings.of[WARNING_LEGACY_DUMP].count)
		warnings_add(&section->source->warnings, WARNING_LEGACY_DUMP, 1, "%s",
			     document->input.name);

	result = section_read(section, err);
	document->lines = section->line - 1;
	document->sections++;
	if (dump)
		dump->notes = section->notes;
	else
		buffer_release(&section->notes);
	return result;
}

static int read_section(struct document *document, struct span head, struct layout *layout,
			struct section *section, struct error *err)
{
	const char *name = document->input.name;
	struct span rows = head;

	if (layout_find(layout, &rows, document->options, name, document->lines + 1, err) < 0)
		return -1;
	document->needs_zone = !layout->is_ours && !section->plan.zone;
	if (document->needs_zone)
		return 0;
	skip_to(document, head, rows.ptr);
	section->line = document->lines + 1;
	if (rows.ptr > head.ptr && rows.ptr[-1] != '\n')
		return error_set(
			err,
			"%s:%zu: the file is cut short inside its header; save the period again",
			name, section->line);
	if (layout->is_ours && check_version(layout, rows, err) < 0)
		return error_prefix(err, "%s:%zu", name, section->line);
	section->plan.fields = fields_to_keep(document, layout, rows);
	return read_rows(document, layout, section, err);
}

/* One endless line would otherwise be refused for having no header. */
static int check_first_line(struct document *document, struct span *head, struct error *err)
{
	if (head->len < HEAD_LEN || memchr(head->ptr, '\n', head->len) ||
	    memchr(head->ptr, '\0', head->len))
		return 0;
	if (input_peek(&document->input, LONGEST_RECORD + 2, head, err) < 0)
		return -1;
	if (head->len > LONGEST_RECORD && !memchr(head->ptr, '\n', LONGEST_RECORD + 1) &&
	    head->ptr[0] != '{')
		return error_set(err, "%s:%zu: " RECORD_TOO_LONG, document->input.name,
				 document->lines + 1);
	return 0;
}

int document_read(struct document *document, const struct zone *zone, size_t threads,
		  struct run_set *set, struct error *err)
{
	struct span head;
	int result = 0;

	document->needs_zone = false;
	while (result == 0 && !document->needs_zone) {
		struct layout layout;
		struct section section = {
			.input = &document->input,
			.plan = { &layout, document->options, 0, zone, document->captured },
			.threads = threads,
			.set = set,
			.ambiguities = &document->ambiguities,
		};

		if (peek_head(document, &head, err) < 0 ||
		    check_first_line(document, &head, err) < 0)
			return -1;
		if (head.len == 0)
			break;
		result = read_section(document, head, &layout, &section, err);
		layout_release(&layout);
	}
	if (result < 0 || document->sections || document->needs_zone)
		return result;
	if (document->captured)
		return error_set(err, "%s printed nothing, not even its header",
				 document->input.name);
	return error_set(err,
			 "%s: the file is empty; even a period with no jobs has a header, so save "
			 "it again",
			 document->input.name);
}

static void add_file_source(struct dataset *data, const char *name, const struct source *found)
{
	struct source *source = dataset_add_source(data, SOURCE_FILE, name);

	source->window = found->window;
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
	/* Nothing tells which source a skipped row came from, so each is under the cloud. */
	for (size_t i = first; i < data->sources.count; i++) {
		data->sources.items[i].lacks |= dump->rows.lacks;
		warnings_merge(&data->sources.items[i].warnings, &dump->rows.warnings);
	}
	if (data->sources.count == first)
		add_file_source(data, name, &dump->rows);
	return 0;
}

static void forget_dumps(struct document *document)
{
	VECTOR_EACH(dump, &document->dumps)
		buffer_release(&dump->notes);
	document->dumps.count = 0;
}

int document_hand_over(struct document *document, struct dataset *data, struct error *err)
{
	VECTOR_EACH(dump, &document->dumps)
		if (add_dump(data, document->input.name, dump, err) < 0)
			return -1;
	forget_dumps(document);
	if (document->has_foreign_rows)
		add_file_source(data, document->input.name, &document->foreign);
	document->has_foreign_rows = false;
	return 0;
}

void document_release(struct document *document)
{
	forget_dumps(document);
	free(document->dumps.items);
	free(document->ambiguities.list.items);
	input_release(&document->input);
}
