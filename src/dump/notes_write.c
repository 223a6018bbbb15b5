/* Writing a dump's notes. No word holds a byte at which a spreadsheet might split the line. */
#include "gpuacct/dump/dump.h"

#include <inttypes.h>

#include "dump/flags.h"

#define SEPARATORS ",;\""

static void add_word(struct buffer *out, const char *word)
{
	buffer_add_byte(out, ' ');
	if (*word)
		dump_encode(out, span_of(word), strcmp(word, "-") == 0 ? "-" : " " SEPARATORS);
	else
		buffer_add_byte(out, '-');
}

static void add_number(struct buffer *out, int64_t number)
{
	buffer_printf(out, " %" PRId64, number);
}

static void add_window(struct buffer *out, struct window window)
{
	add_number(out, window.since);
	add_number(out, window.until);
}

/* The names of the bits that are set. */
static void add_flags(struct buffer *out, choice_list *names, unsigned flags)
{
	for (size_t i = 0; names(i); i++)
		if (flags & BIT(i))
			add_word(out, names(i));
}

static void add_name(struct buffer *out, const char *key, enum facet facet, const char *name)
{
	buffer_printf(out, "#%s %s", key, facet_kinds[facet].name);
	add_word(out, name);
	buffer_add_byte(out, '\n');
}

static void add_question(const struct dataset *data, const struct question *question,
			 struct buffer *out)
{
	struct filter known = { 0 }, unknown = { 0 };

	buffer_add_string(out, "#window");
	add_window(out, question->period.window);
	add_word(out, question->period.label);
	buffer_add_string(out, "\n#zone");
	add_word(out, question->zone->name);
	buffer_add_string(out, question->has_no_period ? "\n#ragged\n" : "\n");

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
	filter_release(&known);
	filter_release(&unknown);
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

			if (filter_takes_in(&source->filter, facet, name, &data->accounts, "")) {
				add_name(out, "only", facet, name);
				any = true;
			}
		}
		if (!any)
			add_name(out, "only", facet, "(none)");
	}
}

/* Files that were taken for a period without question cover it in the dump too. */
static struct window window_claimed(const struct dataset *data, const struct source *source,
				    const struct question *question)
{
	struct window own = source->window, asked = question->period.window;

	if (source->kind != SOURCE_FILE || data->defaults.dumps ||
	    (data->sources.count > 1 && !windows_meet(own, asked)))
		return own;
	if (window_length(own) == 0)
		return asked;
	return (struct window){ LESSER(own.since, asked.since), GREATER(own.until, asked.until) };
}

static void add_source(const struct dataset *data, const struct source *source,
		       const struct question *question, struct buffer *out)
{
	buffer_printf(out, "#source %s", source_kind_at(source->kind));
	add_window(out, window_claimed(data, source, question));
	add_number(out, source->captured);
	add_flags(out, source_flag_at,
		  (source->has_jobs ? NOTE_JOBS : 0) | (source->tracks_gpus ? NOTE_GPUS : 0) |
			  (source->privacy_is_known ? NOTE_PRIVACY : 0));
	buffer_add_byte(out, '\n');
	add_source_filter(data, source, &question->filter, out);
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
		add_word(out, warning->example);
		buffer_add_byte(out, '\n');
	}
}

static void add_snapshot(const struct capacity *capacity, const struct capacity_snapshot *snapshot,
			 struct buffer *out)
{
	buffer_printf(out, "#capacity %s", capacity_origin_at(snapshot->origin));
	add_window(out, snapshot->window);
	add_number(out, snapshot->taken);
	add_word(out, intern_string(&capacity->names, snapshot->cluster));
	add_word(out, intern_string(&capacity->names, snapshot->scope));
	add_flags(out, facet_name_at, snapshot->facets);
	buffer_add_byte(out, '\n');

	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];

		buffer_add_string(out, "#gpus");
		add_window(out, span->window);
		add_number(out, span->gpus);
		add_word(out, intern_string(&capacity->names, span->type));
		add_word(out, intern_string(&capacity->names, span->partitions));
		add_flags(out, span_flag_at,
			  (span->is_down ? NOTE_DOWN : 0) | (span->is_guess ? NOTE_GUESS : 0));
		buffer_add_byte(out, '\n');
	}
}

static void add_accounts(const struct account_tree *tree, struct buffer *out)
{
	VECTOR_EACH(parent, &tree->links) {
		const struct account_link *link = (const void *)MAP_KEY(&tree->links, parent).ptr;

		buffer_add_string(out, "#account");
		add_word(out, intern_string(&tree->names, link->cluster));
		add_word(out, intern_string(&tree->names, link->account));
		add_word(out, intern_string(&tree->names, parent->name));
		add_number(out, parent->seen);
		buffer_add_byte(out, '\n');
	}
}

void dump_notes_write(const struct dataset *data, const struct question *question,
		      struct buffer *out)
{

	add_question(data, question, out);
	VECTOR_EACH(source, &data->sources)
		add_source(data, source, question, out);
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		add_snapshot(&data->capacity, snapshot, out);
	add_accounts(&data->accounts, out);
	for (uint32_t id = 1; id <= data->forgotten.count; id++) {
		buffer_add_string(out, "#forgotten");
		add_word(out, intern_string(&data->forgotten, id));
		buffer_add_byte(out, '\n');
	}
}
