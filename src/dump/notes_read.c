/* Reading a dump's notes: "#KEY WORD WORD...". A word is percent-encoded, and "-" if empty. */
#include "gpuacct/dump/dump.h"

#include <stdio.h>

#include "dump/note_words.h"
#include "gpuacct/model/left_out.h"

#define LATEST_TIME (INT64_C(1) << 33)

/* A word that is missing or wrong sets `is_damaged`, so that a note is checked once, at its end. */
struct note_reader {
	struct dataset *data;
	const char *path;
	struct span rest;
	bool is_damaged;
	struct buffer word;

	struct period period;
	struct zone zone;
	struct filter filter;
	struct account_tree accounts; /* this dump's own, if it may have been filtered by it */
	bool has_account_filter;
	size_t first_source;
	struct source *source;
	bool has_snapshot;
	bool has_unknown; /* something that a later release added */
	enum span_kind span_kind;
};

/* A word lasts until the next is taken. */
static struct span take_word(struct note_reader *reader)
{
	struct span coded;

	buffer_reset(&reader->word);
	if (!span_split(&reader->rest, ' ', &coded) || coded.len == 0 ||
	    (!span_is(coded, "-") && !dump_decode(&reader->word, coded)))
		reader->is_damaged = true;
	return buffer_span(&reader->word);
}

static int64_t number_in(struct note_reader *reader, struct span word, int64_t least, int64_t most)
{
	int sign = span_skip(&word, "-") ? -1 : 1;
	int64_t number;

	if (span_to_number(word, &number) && sign * number >= least && sign * number <= most)
		return sign * number;
	reader->is_damaged = true;
	return least;
}

static int64_t take_number(struct note_reader *reader, int64_t least, int64_t most)
{
	return number_in(reader, take_word(reader), least, most);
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

/* The words that end a note come in any order, and those that are not known are passed over. */
static bool has_word(const struct note_reader *reader, const char *wanted)
{
	struct span rest = reader->rest, word;

	while (span_split(&rest, ' ', &word))
		if (span_is_any_case(word, wanted))
			return true;
	return false;
}

static unsigned find_flags(const struct note_reader *reader, choice_list *names)
{
	unsigned flags = 0;

	for (size_t i = 0; names(i); i++)
		flags |= has_word(reader, names(i)) ? BIT(i) : 0;
	return flags;
}

/* The value of the word NAME=VALUE, or nothing. It lasts until the next word is taken. */
static struct span find_named(struct note_reader *reader, const char *name)
{
	struct span rest = reader->rest, word;

	buffer_reset(&reader->word);
	while (span_split(&rest, ' ', &word))
		if (span_skip(&word, name) && span_skip(&word, "="))
			reader->is_damaged |= !dump_decode(&reader->word, word);
	return buffer_span(&reader->word);
}

static int64_t find_time(struct note_reader *reader, const char *name, int64_t otherwise)
{
	struct span value = find_named(reader, name);

	return value.len ? number_in(reader, value, -LATEST_TIME, LATEST_TIME) : otherwise;
}

static uint32_t find_size(struct note_reader *reader, const char *name)
{
	struct span value = find_named(reader, name);

	return value.len ? (uint32_t)number_in(reader, value, 0, UINT32_MAX) : 0;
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
	snprintf(reader->zone.name, sizeof(reader->zone.name), "%s", take_word(reader).ptr);
}

static void read_offset(struct note_reader *reader)
{
	struct zone *zone = &reader->zone;
	struct window window = take_window(reader);
	int64_t offset_s = take_number(reader, -26 * HOUR_S, 26 * HOUR_S);

	reader->is_damaged |=
		zone->eras.count && window.since <= zone->eras.items[zone->eras.count - 1].since;
	zone_add_era(zone, window.since, offset_s);
	zone->known_until = window.until;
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

	source->window = take_window(reader);
	source->captured = take_time(reader);
	for (size_t i = 0; source_flag_at(i); i++)
		*source_flag(source, i) = has_word(reader, source_flag_at(i));
	source->taken = find_time(reader, "taken", source->captured);
	source->purged_until = find_time(reader, "purged", 0);
	source->known_since = find_time(reader, "from", 0);
	source->is_in_dump = true;
	reader->source = source;
}

static void read_covers(struct note_reader *reader)
{
	reader->source->covered = take_window(reader);
}

static void read_assumed(struct note_reader *reader)
{
	reader->source->assumed = take_window(reader);
}

static void read_only(struct note_reader *reader)
{
	take_name_into(reader, &reader->source->filter);
	reader->has_account_filter |= reader->source->filter.names[FACET_ACCOUNT].count > 0;
	if (reader->source->kind == SOURCE_METER)
		intern_add_all(&reader->data->runs.metered_hosts,
			       &reader->source->filter.names[FACET_CLUSTER]);
}

static void read_without(struct note_reader *reader)
{
	intern_add(&reader->source->left_out, take_word(reader));
}

static void read_lacks(struct note_reader *reader)
{
	reader->source->lacks |= find_flags(reader, field_column);
}

static void read_warning(struct note_reader *reader)
{
	struct error unused;
	int code = choice_find(warning_code_at, "code", take_word(reader), &unused);
	struct warning unknown, *warning = code < 0 ? &unknown : &reader->source->warnings.of[code];

	reader->has_unknown |= code < 0;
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
	snapshot.facets = find_flags(reader, capacity_split_at);
	snapshot.seen_until = find_time(reader, "seen", snapshot.taken);

	/* Version 1 left the filters on people out of a number's scope. */
	if (snapshot.origin == CAPACITY_GIVEN && !find_named(reader, "seen").len &&
	    (filter_facets(&reader->filter) & ~CAPACITY_FACETS))
		snapshot.scope = capacity_add_scope(&reader->data->capacity, &reader->filter,
						    snapshot.cluster ? ~BIT(FACET_CLUSTER) : ~0U);
	capacity_add_snapshot(&reader->data->capacity, snapshot);
	reader->has_snapshot = true;
}

static void read_span(struct note_reader *reader)
{
	struct capacity *capacity = &reader->data->capacity;
	struct capacity_span span = { take_window(reader), .kind = reader->span_kind };

	span.gpus = take_number(reader, 0, MOST_GPUS_IN_ALL);
	span.type = take_capacity_name(reader);
	span.partitions = take_capacity_name(reader);
	span.node = intern_add(&capacity->names, find_named(reader, "node"));
	span.reason = intern_add(&capacity->names, find_named(reader, "reason"));
	span.cpus = find_size(reader, "cpus");
	span.memory_mb = find_size(reader, "memory");
	span.shards = find_size(reader, "shards");
	span.hides_shards = has_word(reader, "hidden-shards");
	span.is_asleep = has_word(reader, "asleep");
	reader->is_damaged |= !reader->has_snapshot;
	if (reader->is_damaged)
		return;

	/* Version 1 says these two in a last word. */
	if (has_word(reader, "down"))
		span.kind = SPAN_DOWN;
	if (has_word(reader, "guess"))
		capacity_add_span(capacity,
				  (struct capacity_span){ span.window,
							  .kind = span.partitions ? SPAN_MISMATCH
										  : SPAN_GUESS });
	capacity_add_span(capacity, span);
}

static void read_reservations(struct note_reader *reader)
{
	const struct window window = take_window(reader);

	reservation_set_add_known(&reader->data->reservations, take_word(reader), window);
}

static void read_reservation(struct note_reader *reader)
{
	struct reservation_set *set = &reader->data->reservations;
	struct reservation row = { .window = take_window(reader) };

	row.taken = take_time(reader);
	row.cluster = intern_add(&set->texts, take_word(reader));
	row.id = intern_add(&set->texts, take_word(reader));
	row.name = intern_add(&set->texts, take_word(reader));
	row.nodes = intern_add(&set->texts, find_named(reader, "nodes"));
	row.tres = intern_add(&set->texts, find_named(reader, "tres"));
	row.flags = intern_add(&set->texts, find_named(reader, "flags"));
	row.owners = intern_add(&set->texts, find_named(reader, "owners"));
	row.is_active = has_word(reader, "active");
	*VECTOR_PUSH(&set->rows) = row;
}

/* In version 1 a tree has no window: it is that of the queries that were made with it. */
static struct window window_of_tree(const struct note_reader *reader, int64_t taken)
{
	const struct dataset *data = reader->data;
	struct window window = { INT64_MAX, 0 };

	for (size_t i = reader->first_source; i < data->sources.count; i++) {
		struct window seen = source_seen(&data->sources.items[i]);

		if (data->sources.items[i].captured == taken)
			window = (struct window){ LESSER(window.since, seen.since),
						  GREATER(window.until, seen.until) };
	}
	return window_length(window) ? window : reader->period.window;
}

static void read_account(struct note_reader *reader)
{
	OWNED char *cluster = span_copy(take_word(reader));
	OWNED char *account = span_copy(take_word(reader));
	OWNED char *parent = span_copy(take_word(reader));
	int64_t taken = take_time(reader);
	struct window window = window_of_tree(reader, taken);

	window.since = find_time(reader, "since", window.since);
	window.until = find_time(reader, "until", window.until);
	account_tree_add(&reader->data->accounts, span_of(cluster), span_of(account),
			 span_of(parent), window, taken);
	if (reader->has_account_filter)
		account_tree_add(&reader->accounts, span_of(cluster), span_of(account),
				 span_of(parent), window, taken);
}

static void read_word(struct note_reader *reader, struct controller_word word)
{
	struct span key = take_word(reader);

	if (key.len)
		dataset_add_word(reader->data, key, word);
}

static void read_alive(struct note_reader *reader)
{
	read_word(reader, (struct controller_word){ .alive = find_time(reader, "at", 0) });
}

static void read_forgotten(struct note_reader *reader)
{
	struct controller_word word = { .forgotten = find_time(reader, "at", 1) };

	word.suspended_s = find_time(reader, "suspended", 0);
	read_word(reader, word);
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
	{ "#without", read_without, true },
	{ "#lacks", read_lacks, true },
	{ "#warning", read_warning, true },
	{ "#capacity", read_capacity, false },
	{ "#covers", read_covers, true },
	{ "#assumed", read_assumed, true },
	{ "#offset", read_offset, false },
	{ "#account", read_account, false },
	{ "#forgotten", read_forgotten, false },
	{ "#alive", read_alive, false },
	{ "#reservations", read_reservations, false },
	{ "#reservation", read_reservation, false },
};

/* An unknown key is skipped, so that later releases can add some. */
static void read_note(struct note_reader *reader, struct span note)
{
	struct span key;

	reader->rest = span_trim(note);
	span_split(&reader->rest, ' ', &key);
	for (reader->span_kind = 0; reader->span_kind < SPAN_KIND_COUNT; reader->span_kind++) {
		if (span_is(key, span_note_at(reader->span_kind))) {
			read_span(reader);
			return;
		}
	}
	for (size_t i = 0; i < ARRAY_LEN(note_kinds); i++) {
		if (!span_is(key, note_kinds[i].key))
			continue;
		if (note_kinds[i].follows_source && !reader->source)
			reader->is_damaged = true;
		else
			note_kinds[i].read(reader);
		return;
	}
	reader->has_unknown |= !span_is(key, "#gpuacct") && !span_is(key, "#sum");
}

int dump_notes_read(struct span lines, const char *path, size_t line, struct dataset *data,
		    struct error *err)
{
	struct note_reader reader = { .data = data,
				      .path = path,
				      .first_source = data->sources.count };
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
	    (!reader.source != !reader.zone.name[0] || !reader.source != !reader.period.label[0]))
		result = error_set(
			err,
			"%s: the dump has lost its #window, #zone or #source line; restore "
			"it, or write it again with -w",
			path);
	if (result == 0 && reader.source) {
		dataset_add_defaults(data, &reader.period, &reader.zone, &reader.filter);
		reader.source->has_more |= reader.has_unknown;
	}
	for (size_t i = reader.first_source; i < data->sources.count; i++)
		left_out_find(&data->sources.items[i], &reader.accounts);
	account_tree_release(&reader.accounts);
	zone_release(&reader.zone);
	filter_release(&reader.filter);
	buffer_release(&reader.word);
	return result;
}
