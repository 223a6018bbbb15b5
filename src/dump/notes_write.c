/* Writing a dump's notes. No word holds a byte at which a spreadsheet might split the line. */
#include "gpuacct/dump/dump.h"

#include <inttypes.h>

#include "dump/note_words.h"
#include "gpuacct/model/left_out.h"
#include "gpuacct/model/runaways.h"

static void add_number(struct buffer *out, int64_t number)
{
	buffer_printf(out, " %" PRId64, number);
}

static void add_window(struct buffer *out, struct window window)
{
	add_number(out, window.since);
	add_number(out, window.until);
}

/* A word of the form NAME=VALUE may be left out, and new ones added. */
static void add_named(struct buffer *out, const char *name, const char *value)
{
	if (!*value)
		return;
	buffer_printf(out, " %s=", name);
	dump_encode(out, span_of(value), NOTE_SEPARATORS);
}

static void add_nonzero(struct buffer *out, const char *name, int64_t number)
{
	if (number)
		buffer_printf(out, " %s=%" PRId64, name, number);
}

/* The names of the bits that are set. */
static void add_flags(struct buffer *out, choice_list *names, unsigned flags)
{
	for (size_t i = 0; names(i); i++)
		if (flags & BIT(i))
			note_add_word(out, names(i));
}

static void add_name(struct buffer *out, const char *key, enum facet facet, const char *name)
{
	buffer_printf(out, "#%s %s", key, facet_kinds[facet].name);
	note_add_word(out, name);
	buffer_add_byte(out, '\n');
}

/* A zone's rule of today says nothing of its past. */
static void add_offsets(const struct question *question, struct buffer *out)
{
	const int64_t until = GREATER(question->now, question->period.window.until);

	VECTOR_EACH(era, &question->zone->eras) {
		if (!question->zone->is_nameless || era->since > until)
			break;
		buffer_add_string(out, "#offset");
		add_window(out, (struct window){ GREATER(era->since, -5 * WEEK_S), until });
		add_number(out, era->offset_s);
		buffer_add_byte(out, '\n');
	}
}

static void add_question(const struct dataset *data, const struct question *question,
			 struct buffer *out)
{
	SCOPED(filter) known = { 0 }, unknown = { 0 };

	buffer_add_string(out, "#window");
	add_window(out, question->period.window);
	note_add_word(out, question->period.label);
	buffer_add_string(out, "\n#zone");
	note_add_word(out, question->zone->name);
	buffer_add_string(out, question->has_no_period ? "\n#ragged\n" : "\n");
	add_offsets(question, out);

	/* A name that matched only rows that the filter leaves out must not look mistyped later. */
	dataset_find_unknown(data, &question->filter, &unknown);
	filter_add_all(&known, &data->known);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		const struct intern *names = &question->filter.names[facet];

		for (uint32_t id = 1; id <= names->count; id++) {
			add_name(out, "filter", facet, intern_string(names, id));
			if (!intern_find(&unknown.names[facet], intern_span(names, id)))
				filter_add(&known, facet, intern_span(names, id));
		}
		for (uint32_t id = 1; id <= known.names[facet].count; id++)
			add_name(out, "known", facet, intern_string(&known.names[facet], id));
	}
}

/* Only rows that pass the question's filter are written, so a source now covers no more. */
static void add_source_filter(const struct dataset *data, const struct source *source,
			      const struct filter *asked, struct buffer *out)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		const struct intern *names = asked->names[facet].count
						     ? &asked->names[facet]
						     : &source->filter.names[facet];
		bool any = names->count == 0;

		for (uint32_t id = 1; id <= names->count; id++) {
			const char *name = intern_string(names, id);

			if (filter_takes_in(&source->filter, facet, name,
					    (struct account_place){ &data->accounts, "",
								    source->window.since })) {
				add_name(out, "only", facet, name);
				any = true;
			}
		}
		if (!any)
			add_name(out, "only", facet, "(none)");
	}
}

/* The accounts that a source lacks, though by the tree that is written it would have them. */
static struct intern accounts_lacking(const struct dataset *data, const struct source *source)
{
	struct intern accounts = { 0 };

	left_out_list(source, &data->accounts, &source->filter, ALL_TIME, &accounts);
	return accounts;
}

static void add_accounts_lacking(const struct dataset *data, const struct source *source,
				 struct buffer *out)
{
	SCOPED(intern) accounts = accounts_lacking(data, source);

	for (uint32_t id = 1; id <= accounts.count; id++) {
		buffer_add_string(out, "#without");
		note_add_word(out, intern_string(&accounts, id));
		buffer_add_byte(out, '\n');
	}
}

static bool lacks_no_more(const struct dataset *data, const struct source *wide,
			  const struct source *narrow)
{
	SCOPED(intern) either = accounts_lacking(data, narrow);
	const uint32_t count = either.count;

	left_out_list(wide, &data->accounts, &wide->filter, ALL_TIME, &either);
	return either.count == count;
}

static bool has_same_filter(const struct source *a, const struct source *b)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (!filter_same_facet(&a->filter, &b->filter, facet))
			return false;
	return true;
}

/* Whether `wide` tells all that `narrow` does. */
static bool stands_for(const struct dataset *data, const struct source *wide,
		       const struct source *narrow)
{
	return window_holds(wide->window, narrow->window) && wide->kind == narrow->kind &&
	       wide->captured >= narrow->captured && wide->taken >= narrow->taken &&
	       window_holds(wide->covered, narrow->covered) &&
	       window_holds(wide->assumed, narrow->assumed) &&
	       wide->purged_until <= narrow->purged_until &&
	       wide->known_since <= narrow->known_since && wide->is_settled >= narrow->is_settled &&
	       wide->is_first >= narrow->is_first && wide->is_stated == narrow->is_stated &&
	       wide->lacks == narrow->lacks && wide->has_jobs >= narrow->has_jobs &&
	       wide->tracks_gpus == narrow->tracks_gpus &&
	       wide->privacy_is_known == narrow->privacy_is_known &&
	       wide->has_raw_ids == narrow->has_raw_ids &&
	       warnings_met(&wide->warnings) == warnings_met(&narrow->warnings) &&
	       has_same_filter(wide, narrow) && lacks_no_more(data, wide, narrow);
}

static bool is_spare(const struct dataset *data, const struct source *source)
{
	VECTOR_EACH(other, &data->sources)
		if (other != source && stands_for(data, other, source) &&
		    (other < source || !stands_for(data, source, other)))
			return true;
	return false;
}

/* Files alone are taken for the period without question, and so they are in their dump. */
static struct window window_assumed(const struct dataset *data, const struct source *source,
				    const struct question *question)
{
	bool is_taken =
		source->kind == SOURCE_FILE && !source->is_stated && data->defaults.dumps == 0 &&
		(data->sources.count == 1 || windows_meet(source->window, question->period.window));

	return is_taken ? question->period.window : source->assumed;
}

static void add_stretch(struct buffer *out, const char *key, struct window window)
{
	if (window_length(window) == 0)
		return;
	buffer_add_string(out, key);
	add_window(out, window);
	buffer_add_byte(out, '\n');
}

static void add_source(const struct dataset *data, const struct source *source,
		       const struct question *question, struct buffer *out)
{
	struct source flagged = *source;

	buffer_printf(out, "#source %s", source_kind_at(source->kind));
	add_window(out, source->window);
	add_number(out, source->captured);
	for (size_t i = 0; source_flag_at(i); i++)
		if (*source_flag(&flagged, i))
			note_add_word(out, source_flag_at(i));
	add_nonzero(out, "taken", source->taken);
	add_nonzero(out, "purged", source->purged_until);
	add_nonzero(out, "from", source->known_since);
	buffer_add_byte(out, '\n');
	add_stretch(out, "#covers", source->covered);
	add_stretch(out, "#assumed", window_assumed(data, source, question));
	add_source_filter(data, source, &question->filter, out);
	add_accounts_lacking(data, source, out);
	if (source->lacks) {
		buffer_add_string(out, "#lacks");
		add_flags(out, field_column, source->lacks);
		buffer_add_byte(out, '\n');
	}
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		const struct warning *warning = &source->warnings.of[code];

		if (!warning->count)
			continue;
		buffer_printf(out, "#warning %s", warning_code_at(code));
		add_number(out, warning->count);
		add_number(out, warning->gpu_seconds);
		note_add_word(out, warning->example);
		buffer_add_byte(out, '\n');
	}
}

static void add_snapshot(const struct capacity *capacity, const struct capacity_snapshot *snapshot,
			 struct buffer *out)
{
	buffer_printf(out, "#capacity %s", capacity_origin_at(snapshot->origin));
	add_window(out, snapshot->window);
	add_number(out, snapshot->taken);
	note_add_word(out, intern_string(&capacity->names, snapshot->cluster));
	note_add_word(out, intern_string(&capacity->names, snapshot->scope));
	add_flags(out, capacity_split_at, snapshot->facets);
	add_nonzero(out, "seen", snapshot->seen_until);
	buffer_add_byte(out, '\n');

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];

		buffer_add_string(out, span_note_at(span->kind));
		add_window(out, span->window);
		add_number(out, span->gpus);
		note_add_word(out, intern_string(&capacity->names, span->type));
		note_add_word(out, intern_string(&capacity->names, span->partitions));
		add_named(out, "node", intern_string(&capacity->names, span->node));
		add_named(out, "reason", intern_string(&capacity->names, span->reason));
		add_nonzero(out, "cpus", span->cpus);
		add_nonzero(out, "memory", span->memory_mb);
		add_nonzero(out, "shards", span->shards);
		if (span->hides_shards)
			note_add_word(out, "hidden-shards");
		if (span->is_asleep)
			note_add_word(out, "asleep");
		buffer_add_byte(out, '\n');
	}
}

static void add_capacity(const struct capacity *capacity, struct buffer *out)
{
	SCOPED(capacity) distinct = { 0 };

	capacity_add_distinct(&distinct, capacity);
	VECTOR_EACH(snapshot, &distinct.snapshots)
		add_snapshot(&distinct, snapshot, out);
}

static void add_reservation(const struct intern *texts, const struct reservation *row,
			    bool has_owners, struct buffer *out)
{
	buffer_add_string(out, "#reservation");
	add_window(out, row->window);
	add_number(out, row->taken);
	note_add_word(out, intern_string(texts, row->cluster));
	note_add_word(out, intern_string(texts, row->id));
	note_add_word(out, intern_string(texts, row->name));
	add_named(out, "nodes", intern_string(texts, row->nodes));
	add_named(out, "tres", intern_string(texts, row->tres));
	add_named(out, "flags", intern_string(texts, row->flags));
	if (has_owners)
		add_named(out, "owners", intern_string(texts, row->owners));
	buffer_add_string(out, row->is_active ? " active\n" : "\n");
}

/* They name other people: a dump of some people's jobs has none, and one of some GPUs no owners. */
static void add_reservations(const struct reservation_set *set, const struct filter *filter,
			     struct buffer *out)
{
	if (filter_facets(filter) & ~CAPACITY_FACETS)
		return;
	VECTOR_EACH(known, &set->known) {
		const char *cluster = intern_string(&set->texts, known->cluster);

		if (!filter_passes(filter, FACET_CLUSTER, cluster))
			continue;
		buffer_add_string(out, "#reservations");
		add_window(out, known->window);
		note_add_word(out, cluster);
		buffer_add_byte(out, '\n');
	}
	VECTOR_EACH(row, &set->rows)
		if (filter_passes(filter, FACET_CLUSTER, intern_string(&set->texts, row->cluster)))
			add_reservation(&set->texts, row,
					!(filter_facets(filter) & ~BIT(FACET_CLUSTER)), out);
}

static void add_accounts(const struct account_tree *tree, struct buffer *out)
{
	VECTOR_EACH(parents, &tree->links) {
		const struct account_link *link = (const void *)MAP_KEY(&tree->links, parents).ptr;

		VECTOR_EACH(parent, &parents->list) {
			if (account_parent_is_spare(parents, parent))
				continue;
			buffer_add_string(out, "#account");
			note_add_word(out, intern_string(&tree->names, link->cluster));
			note_add_word(out, intern_string(&tree->names, link->account));
			note_add_word(out, intern_string(&tree->names, parent->name));
			add_number(out, parent->taken);
			buffer_printf(out, " since=%" PRId64 " until=%" PRId64 "\n",
				      parent->window.since, parent->window.until);
		}
	}
}

static void add_word(const struct dataset *data, const struct controller_word *word,
		     struct buffer *out)
{
	if (word && word->alive) {
		buffer_add_string(out, "#alive");
		note_add_word(out, MAP_KEY(&data->words, word).ptr);
		add_nonzero(out, "at", word->alive);
		buffer_add_byte(out, '\n');
	}
	if (word && word->forgotten > 0 && word->forgotten >= word->alive) {
		buffer_add_string(out, "#forgotten");
		note_add_word(out, MAP_KEY(&data->words, word).ptr);
		add_nonzero(out, "at", word->forgotten);
		add_nonzero(out, "suspended", word->suspended_s);
		buffer_add_byte(out, '\n');
	}
}

void dump_notes_write(const struct dataset *data, const struct question *question,
		      struct buffer *out)
{
	add_question(data, question, out);
	VECTOR_EACH(source, &data->sources)
		if (!is_spare(data, source))
			add_source(data, source, question, out);
	add_capacity(&data->capacity, out);
	add_reservations(&data->reservations, &question->filter, out);
	add_accounts(&data->accounts, out);
	for (size_t i = 0; data->words.count && i < data->runs.runs.count; i++)
		add_word(data, runaways_word_of(data, &data->runs.runs.items[i]), out);
}
