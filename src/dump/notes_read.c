/* Reading a dump's notes: "#KEY WORD WORD...". A word is percent-encoded, and "-" if empty. */
#include "gpuacct/dump/dump.h"

#include <stdio.h>

#include "dump/flags.h"

#define LATEST_TIME (INT64_C(1) << 33)

/* A word that is missing or wrong sets `is_damaged`, so that a note is checked once, at its end. */
struct note_reader {
	struct dataset *data;
	const char *path;
	struct span rest;
	bool is_damaged;
	struct buffer word;

	struct period period;
	char zone[sizeof(((struct zone *)0)->name)];
	struct filter filter;
	struct source *source;
	bool has_snapshot;
};

/* It lasts until the next word is taken. */
static struct span take_word(struct note_reader *reader)
{
	struct span coded;

	buffer_reset(&reader->word);
	if (!span_split(&reader->rest, ' ', &coded) || coded.len == 0 ||
	    (!span_is(coded, "-") && !dump_decode(&reader->word, coded)))
		reader->is_damaged = true;
	return buffer_span(&reader->word);
}

static int64_t take_number(struct note_reader *reader, int64_t least, int64_t most)
{
	struct span word = take_word(reader);
	int sign = span_skip(&word, "-") ? -1 : 1;
	int64_t number;

	if (span_to_number(word, &number) && sign * number >= least && sign * number <= most)
		return sign * number;
	reader->is_damaged = true;
	return least;
}

static int64_t take_time(struct note_reader *reader)
{
	return take_number(reader, -LATEST_TIME, LATEST_TIME);
}

static struct window take_window(struct note_reader *reader)
{
	struct window window = { .since = take_time(reader) };

	window.until = take_time(reader);
	reader->is_damaged |= window.until < window.since;
	return window;
}

static unsigned take_choice(struct note_reader *reader, choice_list *choices)
{
	struct error unused;
	int choice = choice_find(choices, "word", take_word(reader), &unused);

	reader->is_damaged |= choice < 0;
	return choice < 0 ? 0 : (unsigned)choice;
}

static unsigned take_flags(struct note_reader *reader, choice_list *names)
{
	unsigned flags = 0;

	while (reader->rest.ptr && !reader->is_damaged)
		flags |= BIT(take_choice(reader, names));
	return flags;
}

static uint32_t take_capacity_name(struct note_reader *reader)
{
	return intern_add(&reader->data->capacity.names, take_word(reader));
}

static void take_name_into(struct note_reader *reader, struct filter *filter)
{
	enum facet facet = take_choice(reader, facet_name_at);

	filter_add(filter, facet, take_word(reader));
}

/* The label goes as it is into pages and mail headers. */
static void read_window(struct note_reader *reader)
{
	char *label = reader->period.label;

	reader->period.window = take_window(reader);
	snprintf(label, sizeof(reader->period.label), "%s", take_word(reader).ptr);
	reader->is_damaged |= label[strspn(label, "0123456789-:.QTW")] != '\0';
}

static void read_zone(struct note_reader *reader)
{
	snprintf(reader->zone, sizeof(reader->zone), "%s", take_word(reader).ptr);
}

static void read_no_period(struct note_reader *reader)
{
	reader->data->defaults.has_no_period = true;
}

static void read_filter(struct note_reader *reader)
{
	take_name_into(reader, &reader->filter);
}

static void read_known(struct note_reader *reader)
{
	take_name_into(reader, &reader->data->known);
}

static void read_source(struct note_reader *reader)
{
	struct source *source =
		dataset_add_source(reader->data, take_choice(reader, source_kind_at), reader->path);
	unsigned flags;

	source->window = take_window(reader);
	source->captured = take_time(reader);
	flags = take_flags(reader, source_flag_at);
	source->has_jobs = flags & NOTE_JOBS;
	source->tracks_gpus = flags & NOTE_GPUS;
	source->privacy_is_known = flags & NOTE_PRIVACY;
	source->is_in_dump = true;
	reader->source = source;
}

static void read_only(struct note_reader *reader)
{
	take_name_into(reader, &reader->source->filter);
	if (reader->source->kind == SOURCE_METER)
		intern_add_all(&reader->data->runs.metered_hosts,
			       &reader->source->filter.names[FACET_CLUSTER]);
}

static void read_lacks(struct note_reader *reader)
{
	reader->source->lacks |= take_flags(reader, field_column);
}

static void read_warning(struct note_reader *reader)
{
	struct warning *warning =
		&reader->source->warnings.of[take_choice(reader, warning_code_at)];

	warning->count = take_number(reader, 1, INT64_C(1) << 40);
	warning->gpu_seconds = take_number(reader, 0, INT64_C(1) << 48);
	snprintf(warning->example, sizeof(warning->example), "%s", take_word(reader).ptr);
}

static void read_capacity(struct note_reader *reader)
{
	struct capacity_snapshot snapshot = { .origin = take_choice(reader, capacity_origin_at) };

	snapshot.window = take_window(reader);
	snapshot.taken = take_time(reader);
	snapshot.cluster = take_capacity_name(reader);
	snapshot.scope = take_capacity_name(reader);
	snapshot.facets = take_flags(reader, facet_name_at);
	capacity_add_snapshot(&reader->data->capacity, snapshot);
	reader->has_snapshot = true;
}

static void read_gpus(struct note_reader *reader)
{
	struct capacity_span span = { .window = take_window(reader) };
	unsigned flags;

	span.gpus = take_number(reader, 0, MOST_GPUS_IN_ALL);
	span.type = take_capacity_name(reader);
	span.partitions = take_capacity_name(reader);
	flags = take_flags(reader, span_flag_at);
	span.is_down = flags & NOTE_DOWN;
	span.is_guess = flags & NOTE_GUESS;
	reader->is_damaged |= !reader->has_snapshot;
	if (!reader->is_damaged)
		capacity_add_span(&reader->data->capacity, span);
}

static void read_account(struct note_reader *reader)
{
	char *cluster = span_copy(take_word(reader));
	char *account = span_copy(take_word(reader));
	char *parent = span_copy(take_word(reader));

	account_tree_add(&reader->data->accounts, span_of(cluster), span_of(account),
			 span_of(parent), take_time(reader));
	free(cluster);
	free(account);
	free(parent);
}

static void read_forgotten(struct note_reader *reader)
{
	intern_add(&reader->data->forgotten, take_word(reader));
}

static const struct note_kind {
	const char *key;
	void (*read)(struct note_reader *reader);
	bool follows_source;
} note_kinds[] = {
	{ "#window", read_window, false },
	{ "#zone", read_zone, false },
	{ "#ragged", read_no_period, false },
	{ "#filter", read_filter, false },
	{ "#known", read_known, false },
	{ "#source", read_source, false },
	{ "#only", read_only, true },
	{ "#lacks", read_lacks, true },
	{ "#warning", read_warning, true },
	{ "#capacity", read_capacity, false },
	{ "#gpus", read_gpus, false },
	{ "#account", read_account, false },
	{ "#forgotten", read_forgotten, false },
};

/* An unknown key is skipped, so that later releases can add some. */
static void read_note(struct note_reader *reader, struct span note)
{
	struct span key;

	reader->rest = span_trim(note);
	span_split(&reader->rest, ' ', &key);
	for (size_t i = 0; i < ARRAY_LEN(note_kinds); i++) {
		if (!span_is(key, note_kinds[i].key))
			continue;
		if (note_kinds[i].follows_source && !reader->source)
			reader->is_damaged = true;
		else
			note_kinds[i].read(reader);
	}
}

int dump_notes_read(struct span lines, const char *path, size_t line, struct dataset *data,
		    struct error *err)
{
	struct note_reader reader = { .data = data, .path = path };
	struct span note;
	int result = 0;

	for (; result == 0 && lines.len && span_split(&lines, '\n', &note); line++) {
		read_note(&reader, note);
		if (reader.is_damaged)
			result = error_set(
				err,
				"%s:%zu: the note \"%.*s\" is damaged; restore the dump, or "
				"write it again with -w",
				path, line, SPAN_SHOWN(note));
	}
	if (result == 0 &&
	    (!reader.source != !reader.zone[0] || !reader.source != !reader.period.label[0]))
		result = error_set(
			err,
			"%s: the dump has lost its #window, #zone or #source line; restore "
			"it, or write it again with -w",
			path);
	if (result == 0 && reader.source)
		dataset_add_defaults(data, &reader.period, reader.zone, &reader.filter);
	filter_release(&reader.filter);
	buffer_release(&reader.word);
	return result;
}
