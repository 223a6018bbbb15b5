#include "query/archive/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuacct/base/choice.h"
#include "gpuacct/model/merge.h"

#define INDEX_FILE ".index"
#define FIRST_LINE "#gpuacct-index 1\n"
#define LAST_LINE "#end %016" PRIx64 "\n" /* a digest of all before it */
#define LAST_LINE_LEN 22

static CHOICE_LIST(mark_name_at, "new", "quiet", "unseen", "due", "refresh", "open", "gap",
		   "coarse", "bare")

static const struct index_note {
	const char *key;
	size_t at;
} index_notes[] = {
	{ "taken", offsetof(struct folder_notes, taken) },
	{ "evidence", offsetof(struct folder_notes, evidence) },
	{ "oldest", offsetof(struct folder_notes, oldest) },
	{ "turn", offsetof(struct folder_notes, turn) },
	{ "gap-turn", offsetof(struct folder_notes, gap_turn) },
	{ "host", offsetof(struct folder_notes, host) },
	{ "ended", offsetof(struct folder_notes, ended) },
	{ "retired", offsetof(struct folder_notes, is_retired) },
	{ "silent", offsetof(struct folder_notes, is_silent) },
};

struct week_state *folder_week(const struct folder *folder, int64_t instant)
{
	const int64_t passed_s = folder->weeks.count ? instant - folder->weeks.items->since : -1;

	return passed_s >= 0 && (size_t)(passed_s / WEEK_S) < folder->weeks.count
		       ? &folder->weeks.items[passed_s / WEEK_S]
		       : NULL;
}

void folder_reach(struct folder *folder, struct window window, unsigned marks)
{
	const size_t count = folder->weeks.count;
	const int64_t first = week_around(window.since).since;
	const int64_t old_first = count ? folder->weeks.items->since : first;
	const size_t earlier = (size_t)(GREATER(old_first - first, 0) / WEEK_S);

	if (window_length(window) == 0)
		return;
	for (size_t i = 0; i < earlier; i++)
		*VECTOR_PUSH(&folder->weeks) = (struct week_state){ 0 };
	if (earlier)
		memmove(folder->weeks.items + earlier, folder->weeks.items,
			count * sizeof(struct week_state));
	for (size_t i = 0; i < earlier; i++)
		folder->weeks.items[i] =
			(struct week_state){ first + (int64_t)i * WEEK_S, .marks = marks };
	for (int64_t since = old_first + (int64_t)count * WEEK_S; since < window.until;
	     since += WEEK_S)
		*VECTOR_PUSH(&folder->weeks) = (struct week_state){ since, .marks = marks };
}

static struct week_state *add_week(struct folder *folder, int64_t since)
{
	folder_reach(folder, week_around(since), 0);
	return folder_week(folder, since);
}

/* "KEY NUMBER", or "week SINCE DIGEST MARK...". The first and the last week are always there. */
static bool read_line(struct folder *folder, struct span line)
{
	struct week_state *week;
	struct span key, word;
	struct error unused;
	int64_t number;

	if (!span_split(&line, ' ', &key) || !span_split(&line, ' ', &word) ||
	    !span_to_number(word, &number))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(index_notes); i++)
		if (span_is(key, index_notes[i].key))
			memcpy((char *)&folder->notes + index_notes[i].at, &number, sizeof(number));
	if (!span_is(key, "week"))
		return true;
	if (number > UINT32_MAX)
		return false;
	week = add_week(folder, number);
	if (!span_split(&line, ' ', &word) || !span_to_number(word, &week->digest))
		return false;
	while (span_split(&line, ' ', &word)) {
		const int mark = choice_find(mark_name_at, "mark", word, &unused);

		week->marks |= mark < 0 ? WEEK_UNSEEN : BIT(mark);
	}
	return true;
}

static void read_index(struct folder *folder)
{
	OWNED char *path = store_path(&folder->store, INDEX_FILE);
	SCOPED(buffer) text = { 0 }, last = { 0 };
	struct span rest, line;
	struct error unused;

	store_read_text(path, &text, &unused);
	rest = buffer_span(&text);
	buffer_printf(&last, LAST_LINE,
		      span_digest(0, (struct span){ rest.ptr,
						    rest.len - LESSER(rest.len, LAST_LINE_LEN) }));
	folder->has_index = span_skip_end(&rest, last.data) && span_skip(&rest, FIRST_LINE);
	while (folder->has_index && rest.len && span_split(&rest, '\n', &line))
		folder->has_index = read_line(folder, line);
	if (!folder->has_index) {
		folder->notes = (struct folder_notes){ 0 };
		folder->weeks.count = 0;
	}
}

int folder_save(const struct folder *folder, struct error *err)
{
	OWNED char *path = store_path(&folder->store, INDEX_FILE);
	SCOPED(buffer) text = { 0 };
	int64_t number;

	buffer_add_string(&text, FIRST_LINE);
	for (size_t i = 0; i < ARRAY_LEN(index_notes); i++) {
		memcpy(&number, (const char *)&folder->notes + index_notes[i].at, sizeof(number));
		buffer_printf(&text, "%s %" PRId64 "\n", index_notes[i].key, number);
	}
	for (size_t i = 0; i < folder->weeks.count; i++) {
		const struct week_state *week = &folder->weeks.items[i];

		if (!week->marks && i > 0 && i + 1 < folder->weeks.count)
			continue;
		buffer_printf(&text, "week %" PRId64 " %" PRId64, week->since, week->digest);
		for (size_t mark = 0; mark_name_at(mark); mark++)
			if (week->marks & BIT(mark))
				buffer_printf(&text, " %s", mark_name_at(mark));
		buffer_add_byte(&text, '\n');
	}
	buffer_printf(&text, LAST_LINE, span_digest(0, buffer_span(&text)));
	return store_write_text(path, buffer_span(&text), err);
}

static int list_entries(struct folder *folder, struct error *err)
{
	struct dirent **files;
	const int count = scandir(folder->store.folder.data, &files, NULL, alphasort);

	if (count < 0 && errno == ENOENT)
		return 0;
	if (count < 0) {
		error_cannot_read(err);
		return error_prefix(err, "%s", folder->store.folder.data);
	}
	for (int i = 0; i < count; i++) {
		const int64_t since = store_week_named(files[i]->d_name);
		struct week_state *week = since ? add_week(folder, since) : NULL;

		if (week) {
			week->has_entry = true;
			week->marks &= ~(unsigned)WEEK_NEW;
		}
		free(files[i]);
	}
	free(files);
	return 0;
}

int folder_open(struct folder *folder, struct query *query, const struct renames *renames,
		const char *cluster, struct error *err)
{
	*folder = (struct folder){ .renames = renames };
	store_open(&folder->store, query, true, cluster);
	read_index(folder);
	if (list_entries(folder, err) < 0)
		return -1;
	if (!folder->has_index && folder->weeks.count)
		folder->notes.oldest = folder->weeks.items->since + WEEK_S;
	return 0;
}

void folder_close(struct folder *folder)
{
	store_close(&folder->store);
	free(folder->weeks.items);
}

/* 0 if that cannot be told. */
static int64_t last_change_ns(char *path)
{
	struct stat status;
	const bool is_there = stat(path, &status) == 0;

	free(path);
	return is_there ? status.st_ctim.tv_sec * SECOND_NS + status.st_ctim.tv_nsec : 0;
}

void folder_prepare(struct folder *folder)
{
	struct folder_notes *notes = &folder->notes;
	const int64_t now = folder->store.query->taken;
	const bool was_ahead = notes->taken > now + CLOCK_SLACK_S;
	const int64_t indexed_ns =
		folder->has_index ? last_change_ns(store_path(&folder->store, INDEX_FILE)) : 0;
	SCOPED(dataset) head = { 0 };

	store_sweep(folder->store.folder.data, true);
	VECTOR_EACH(state, &folder->weeks) {
		const int64_t changed_ns =
			state->has_entry
				? last_change_ns(store_entry_path(&folder->store, state->since))
				: 0;

		if (state->has_entry && (!changed_ns || changed_ns >= indexed_ns ||
					 (was_ahead && (state->marks & WEEK_OPEN)))) {
			state->marks |= WEEK_UNSEEN;
			state->digest = 0;
		}
	}
	if (!folder->has_index && folder_read_head(folder, &head))
		VECTOR_EACH(source, &head.sources)
			notes->taken = GREATER(notes->taken, source->taken);
	notes->taken = notes->taken > now + CLOCK_SLACK_S ? now : GREATER(now, notes->taken + 1);
}

const struct week_state *folder_neighbour(const struct folder *folder, int64_t instant,
					  bool is_later)
{
	const int64_t since = week_around(instant).since;
	const struct week_state *nearest = NULL;

	VECTOR_EACH(week, &folder->weeks)
		if (week->has_entry &&
		    (is_later ? week->since > since && !nearest : week->since < since))
			nearest = week;
	return nearest;
}

bool folder_read_head(const struct folder *folder, struct dataset *head)
{
	bool is_read = false;

	for (size_t i = folder->weeks.count; i-- > 0 && !is_read;) {
		const struct week_state *week = &folder->weeks.items[i];

		dataset_release(head);
		is_read = week->has_entry && store_load_head(&folder->store, week->since, head) &&
			  (i == 0 || head->sources.items->captured > week->since);
	}
	return is_read;
}

void folder_add_loss(const struct folder *folder, struct window window, struct dataset *entry)
{
	const struct query *query = folder->store.query;
	struct source *source = dataset_add_source(entry, SOURCE_SLURM, folder->store.folder.data);

	source->window = window;
	source->captured = LESSER(window.until, query_now(query));
	source->known_since = source->captured;
	source->is_in_dump = true;
	intern_add_string(&source->filter.names[FACET_CLUSTER], folder->store.cluster);
}

enum entry_state folder_load(const struct folder *folder, int64_t week, bool keep_all,
			     struct dataset *entry, struct error *err)
{
	const struct week_state *known = folder_week(folder, week);
	const enum entry_state state = store_load(&folder->store, week, keep_all, entry, err);

	if (state != ENTRY_WHOLE && known &&
	    (!(known->marks & WEEK_NEW) || (known->marks & WEEK_GAP)))
		folder_add_loss(folder, week_around(week), entry);
	renames_apply(folder->renames, entry);
	return state;
}

int folder_merge(const struct folder *folder, struct dataset *entry, struct error *err)
{
	if (merge_dataset(entry, err) < 0)
		return -1;
	renames_apply(folder->renames, entry);

	/* Slurm's Submit after a resize, without which an imported stretch needs the one before. */
	VECTOR_EACH(run, &entry->runs.runs)
		if (!run->submit && run->start && run->begin > run->start)
			run->submit = run->begin;
	return 0;
}

int64_t folder_this_host(void)
{
	char name[256] = "";

	gethostname(name, sizeof(name) - 1);
	return (int64_t)(span_digest(0, span_of(name)) >> 8);
}
