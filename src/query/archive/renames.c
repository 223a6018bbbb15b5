#include "query/archive/renames.h"

#include <inttypes.h>

#include "gpuacct/dump/dump.h"
#include "query/store.h"

#define RENAMES_FILE "%s/.renamed"
#define FIRST_LINE "#gpuacct-renamed 1\n"
#define LAST_LINE "#end\n"
#define FORGETS "forgotten"

struct rename_key {
	uint32_t cluster, job, time, is_start;
};

static void list(struct renames *renames, struct rename rename)
{
	const struct rename_key keys[] = { { rename.cluster, rename.job, rename.submit, false },
					   { rename.cluster, rename.job, rename.start, true } };

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (keys[i].time)
			*MAP_ADD(&renames->places, BYTES_OF(keys[i]), NULL) = renames->list.count;
	*VECTOR_PUSH(&renames->list) = rename;
}

/* The id of a pending array changes as its tasks start, but not the number that it begins with. */
static struct span job_of(const struct run_set *set, const struct run *run, struct buffer *text)
{
	buffer_reset(text);
	job_id_format(set, run->job, text);
	return (struct span){ buffer_string(text), strcspn(buffer_string(text), "_") };
}

static const struct rename *find(const struct renames *renames, struct rename_key key)
{
	const size_t *place = MAP_FIND(&renames->places, BYTES_OF(key));

	return place ? &renames->list.items[*place] : NULL;
}

void renames_add(struct renames *renames, const struct run_set *set, const struct run *run,
		 const char *name, bool forgets)
{
	struct rename rename = { .submit = run->submit, .start = run->start, .forgets = forgets };
	SCOPED(buffer) text = { 0 };

	rename.cluster = intern_add_string(&renames->texts, run_label(set, run, FIELD_CLUSTER));
	rename.job = intern_add(&renames->texts, job_of(set, run, &text));
	rename.name = intern_add_string(&renames->texts, name);
	if ((run->submit && !find(renames, (struct rename_key){ rename.cluster, rename.job,
								run->submit, false })) ||
	    (run->start &&
	     !find(renames, (struct rename_key){ rename.cluster, rename.job, run->start, true })))
		list(renames, rename);
}

static bool apply(const struct renames *renames, const struct rename *rename, struct run_set *set,
		  struct run *run)
{
	const uint32_t labels = run->labels;
	const bool loses_name = rename->forgets && run_details(set, run).name;

	run_set_label(set, run, FIELD_USER, intern_span(&renames->texts, rename->name));
	if (rename->forgets)
		run_set_label(set, run, FIELD_WCKEY, span_of(""));
	if (loses_name)
		run_set_details(set, run)->name = 0;
	return loses_name || run->labels != labels;
}

static struct span job_of_row(const struct reservation_set *set, const struct reservation *row,
			      struct buffer *text)
{
	buffer_reset(text);
	buffer_printf(text, "reservation-%s", intern_string(&set->texts, row->id));
	return buffer_span(text);
}

/* A name that the list has already is not repeated. Returns whether it had the user. */
static bool replace_in_list(struct span list, const char *user, const char *name,
			    struct buffer *out)
{
	SCOPED(intern) names = { 0 };
	struct span item;
	bool had = false;

	while (span_split(&list, ',', &item)) {
		had |= span_is(item, user);
		intern_add(&names, span_is(item, user) ? span_of(name) : item);
	}
	for (uint32_t id = 1; id <= names.count; id++)
		buffer_join(out, ",", intern_string(&names, id));
	return had;
}

bool renames_change(struct renames *renames, struct rename *rename, const char *user,
		    const char *name)
{
	SCOPED(buffer) names = { 0 };
	const struct span old = intern_span(&renames->texts, rename->name);

	if (span_is(old, user))
		buffer_add_string(&names, name);
	else if (!replace_in_list(old, user, name, &names))
		return false;
	rename->name = intern_add(&renames->texts, buffer_span(&names));
	return true;
}

bool renames_add_owner(struct renames *renames, const struct reservation_set *set,
		       const struct reservation *row, const char *user, const char *name)
{
	struct rename rename = { .start = (uint32_t)row->window.since };
	SCOPED(buffer) text = { 0 };

	if (!replace_in_list(intern_span(&set->texts, row->owners), user, name, &text))
		return false;
	rename.name = intern_add(&renames->texts, buffer_span(&text));
	rename.cluster = intern_add(&renames->texts, intern_span(&set->texts, row->cluster));
	rename.job = intern_add(&renames->texts, job_of_row(set, row, &text));
	if (!find(renames, (struct rename_key){ rename.cluster, rename.job, rename.start, true }))
		list(renames, rename);
	return true;
}

static size_t apply_to_owners(const struct renames *renames, struct reservation_set *set)
{
	SCOPED(buffer) text = { 0 };
	size_t changed = 0;

	VECTOR_EACH(row, &set->rows) {
		const struct rename_key key = {
			intern_find(&renames->texts, intern_span(&set->texts, row->cluster)),
			intern_find(&renames->texts, job_of_row(set, row, &text)),
			(uint32_t)row->window.since, true
		};
		const struct rename *rename = find(renames, key);
		const uint32_t old = row->owners;

		if (rename)
			row->owners =
				intern_add(&set->texts, intern_span(&renames->texts, rename->name));
		changed += row->owners != old;
	}
	return changed;
}

size_t renames_apply(const struct renames *renames, struct dataset *data)
{
	struct run_set *set = &data->runs;
	SCOPED(buffer) text = { 0 };
	size_t changed = apply_to_owners(renames, &data->reservations);

	for (size_t i = 0; renames->list.count && i < set->runs.count; i++) {
		struct run *run = &set->runs.items[i];
		const uint32_t job = intern_find(&renames->texts, job_of(set, run, &text));
		const struct rename *rename;
		uint32_t cluster;

		if (!job)
			continue;
		cluster = intern_find(&renames->texts, span_of(run_label(set, run, FIELD_CLUSTER)));
		rename = find(renames, (struct rename_key){ cluster, job, run->submit, false });
		if (!rename)
			rename = find(renames,
				      (struct rename_key){ cluster, job, run->start, true });
		changed += rename && apply(renames, rename, set, run);
	}
	return changed;
}

static bool take_text(struct renames *renames, struct span *line, uint32_t *id)
{
	SCOPED(buffer) text = { 0 };
	struct span word;

	*id = span_split(line, ' ', &word) && dump_decode(&text, word)
		      ? intern_add(&renames->texts, buffer_span(&text))
		      : 0;
	return *id;
}

static bool take_time(struct span *line, uint32_t *time)
{
	struct span word;
	int64_t number;

	if (!span_split(line, ' ', &word) || !span_to_number(word, &number) || number > UINT32_MAX)
		return false;
	*time = (uint32_t)number;
	return true;
}

static bool read_lines(struct renames *renames, struct span rest)
{
	struct span line;

	if (!span_skip(&rest, FIRST_LINE) || !span_skip_end(&rest, LAST_LINE))
		return false;
	while (rest.len && span_split(&rest, '\n', &line)) {
		struct rename rename;

		if (!take_text(renames, &line, &rename.cluster) ||
		    !take_text(renames, &line, &rename.job) || !take_time(&line, &rename.submit) ||
		    !take_time(&line, &rename.start) || !take_text(renames, &line, &rename.name))
			return false;
		rename.forgets = span_starts(line, FORGETS);
		list(renames, rename);
	}
	return true;
}

int renames_load(struct renames *renames, const char *archive, struct error *err)
{
	SCOPED(buffer) path = { 0 }, text = { 0 };
	int result;

	buffer_printf(&path, RENAMES_FILE, archive);
	result = store_read_text(path.data, &text, err);
	if (result > 0 && !read_lines(renames, buffer_span(&text)))
		return error_set(err,
				 "%s: it is damaged, or from a newer release; restore it, or "
				 "remove it and let --refresh bring old names back",
				 path.data);
	return LESSER(result, 0);
}

static void add_text(const struct renames *renames, uint32_t id, const char *after,
		     struct buffer *out)
{
	dump_encode(out, intern_span(&renames->texts, id), " ");
	buffer_add_string(out, after);
}

int renames_save(const struct renames *renames, const char *archive, struct error *err)
{
	SCOPED(buffer) path = { 0 }, text = { 0 };

	buffer_printf(&path, RENAMES_FILE, archive);
	buffer_add_string(&text, FIRST_LINE);
	VECTOR_EACH(rename, &renames->list) {
		add_text(renames, rename->cluster, " ", &text);
		add_text(renames, rename->job, " ", &text);
		buffer_printf(&text, "%" PRIu32 " %" PRIu32 " ", rename->submit, rename->start);
		add_text(renames, rename->name, rename->forgets ? " " FORGETS "\n" : "\n", &text);
	}
	buffer_add_string(&text, LAST_LINE);
	return store_write_text(path.data, buffer_span(&text), err);
}

void renames_release(struct renames *renames)
{
	intern_release(&renames->texts);
	free(renames->list.items);
	MAP_RELEASE(&renames->places);
	*renames = (struct renames){ 0 };
}
