/*
 * --rename and --forget. The runs are listed first, in one file, and whatever reads the archive
 * goes by that list. Only then is each file rewritten.
 */
#include "gpuacct/query/archive.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "gpuacct/dump/dump.h"
#include "gpuacct/model/merge.h"
#include "query/archive/lock.h"
#include "query/store.h"

#define MOST_TRACES_NAMED 20

struct renaming {
	struct archive archive;
	const char *user, *name;
	bool forgets;
	bool is_listing; /* the first round */
	size_t found, rewritten;
	struct intern traces; /* where the user's name still stands, in words */
};

static bool is_word_byte(char byte)
{
	return is_letter(byte) || is_digit(byte);
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strcasestr(at, word)); at++)
		if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
			return true;
	return false;
}

static void note_trace(struct renaming *renaming, const char *what, const char *text)
{
	SCOPED(buffer) trace = { 0 };

	if (!has_word(text, renaming->user))
		return;
	buffer_printf(&trace, "%s \"%.200s\"", what, text);
	intern_add(&renaming->traces, buffer_span(&trace));
}

static void find_traces(struct renaming *renaming, const struct dataset *data)
{
	static const char *const labels[LABEL_COUNT] = {
		[FIELD_ACCOUNT] = "the account",
		[FIELD_PARTITION] = "the partition",
		[FIELD_QOS] = "the QOS",
		[FIELD_RESERVATION] = "the reservation",
		[FIELD_WCKEY] = "another user's WCKey",
	};

	VECTOR_EACH(run, &data->runs.runs) {
		for (enum field label = 0; label < LABEL_COUNT; label++)
			if (labels[label])
				note_trace(renaming, labels[label],
					   run_label(&data->runs, run, label));
		note_trace(renaming, "another user's job name", run_name(&data->runs, run).ptr);
	}
	for (uint32_t id = 1; id <= data->accounts.names.count; id++)
		note_trace(renaming, labels[FIELD_ACCOUNT],
			   intern_string(&data->accounts.names, id));
	VECTOR_EACH(row, &data->reservations.rows) {
		note_trace(renaming, labels[FIELD_RESERVATION],
			   intern_string(&data->reservations.texts, row->name));
		note_trace(renaming, "a reservation's owners",
			   intern_string(&data->reservations.texts, row->owners));
	}
	VECTOR_EACH(span, &data->capacity.spans)
		note_trace(renaming, "the reason",
			   intern_string(&data->capacity.names, span->reason));
	VECTOR_EACH(source, &data->sources)
		for (enum warning_code code = 0; code < WARNING_COUNT; code++)
			note_trace(renaming, "the warning", source->warnings.of[code].example);
}

static void list_runs(struct renaming *renaming, struct dataset *data)
{
	const struct run_set *set = &data->runs;

	renames_apply(&renaming->archive.renames, data);
	VECTOR_EACH(row, &data->reservations.rows)
		renaming->found +=
			renames_add_owner(&renaming->archive.renames, &data->reservations, row,
					  renaming->user, renaming->name);
	VECTOR_EACH(run, &set->runs) {
		if (strcmp(run_label(set, run, FIELD_USER), renaming->user) != 0)
			continue;
		renames_add(&renaming->archive.renames, set, run, renaming->name,
			    renaming->forgets);
		renaming->found++;
	}
}

/* A file that was altered must not pass for a whole entry afterwards. */
static int rewrite(struct renaming *renaming, const struct store *store, const char *path,
		   struct dataset *data, struct error *err)
{
	const bool is_checked = dump_check_unaltered(path, err) == 0;

	if ((!is_checked && err->may_pass) || merge_runs(&data->runs, err) < 0)
		return -1;
	if (renames_apply(&renaming->archive.renames, data)) {
		if (store_write(store, path, &data->defaults.period, data, is_checked, false, err) <
		    0)
			return -1;
		renaming->rewritten++;
	}
	if (renaming->forgets)
		find_traces(renaming, data);
	return 0;
}

static void visit_file(struct renaming *renaming, const struct store *store, const char *name)
{
	OWNED char *path = store_path(store, name);
	SCOPED(dataset) data = { 0 };
	struct error err;

	if (store_read(store, path, true, &data, &err) != ENTRY_WHOLE) {
		error_advise(&err, renaming->forgets && !err.may_pass
					   ? "it may hold the name, so mend or remove it"
					   : "it is left as it is");
		archive_fail(&renaming->archive, &err);
	} else if (renaming->is_listing) {
		list_runs(renaming, &data);
	} else if (rewrite(renaming, store, path, &data, &err) < 0) {
		archive_fail(&renaming->archive, &err);
	}
}

static void visit_cluster(struct renaming *renaming, const char *cluster)
{
	struct dirent **files = NULL;
	struct store store;
	struct error err;
	int count;

	store_open(&store, renaming->archive.query, true, cluster);
	store_sweep(store.folder.data, true);
	count = scandir(store.folder.data, &files, NULL, alphasort);
	if (count < 0) {
		error_cannot_read(&err);
		error_prefix(&err, "%s", store.folder.data);
		archive_fail(&renaming->archive, &err);
	}
	for (int i = 0; i < count; i++) {
		struct span name = span_of(files[i]->d_name);

		if (span_skip_end(&name, ".txt.gz") &&
		    (renaming->forgets || !span_starts(name, ".2")))
			visit_file(renaming, &store, files[i]->d_name);
		free(files[i]);
	}
	free(files);
	store_close(&store);
}

static bool is_asked(const struct renaming *renaming, const char *cluster)
{
	return filter_passes(&renaming->archive.query->question->filter, FACET_CLUSTER, cluster);
}

static void visit_all(struct renaming *renaming, const struct intern *clusters)
{
	for (uint32_t id = 1; id <= clusters->count; id++)
		if (is_asked(renaming, intern_string(clusters, id)))
			visit_cluster(renaming, intern_string(clusters, id));
}

/* Listed runs that have the user's name lose it. Returns whether this may be a second try. */
static bool rename_listed(struct renaming *renaming)
{
	struct renames *renames = &renaming->archive.renames;
	bool has_name = false;

	VECTOR_EACH(rename, &renames->list) {
		if (is_asked(renaming, intern_string(&renames->texts, rename->cluster)) &&
		    renames_change(renames, rename, renaming->user, renaming->name)) {
			rename->forgets |= renaming->forgets;
			renaming->found++;
		}
		has_name |=
			renaming->forgets ||
			config_lists(intern_span(&renames->texts, rename->name), renaming->name);
	}
	return has_name;
}

static void tell_of_traces(const struct renaming *renaming)
{
	const struct intern *traces = &renaming->traces;
	struct error note;

	for (uint32_t id = 1; id <= LESSER(traces->count, MOST_TRACES_NAMED); id++) {
		error_set(&note, "the word \"%.80s\" still stands in %s", renaming->user,
			  intern_string(traces, id));
		if (id == MOST_TRACES_NAMED && id < traces->count)
			error_advise(&note, "and in %" PRIu32 " more", traces->count - id);
		renaming->archive.query->notice(note.text);
	}
}

static int rename_runs(struct renaming *renaming, const struct intern *clusters, struct error *err)
{
	const struct query *query = renaming->archive.query;
	const bool may_be_done = rename_listed(renaming);

	renaming->is_listing = true;
	visit_all(renaming, clusters);
	if (renaming->found && renames_save(&renaming->archive.renames, query->archive, err) < 0)
		return -1;
	if (!renaming->found && !may_be_done && !renaming->archive.failures.count)
		return error_set(err, "%s has no run of %.80s; check the spelling", query->archive,
				 renaming->user);
	renaming->is_listing = false;
	visit_all(renaming, clusters);
	if (!renaming->found && (renaming->forgets || !renaming->rewritten)) {
		error_set(err,
			  "%s has no run of %.80s, or none any more; a user who was renamed goes "
			  "by the new name",
			  query->archive, renaming->user);
		query->notice(err->text);
	}
	tell_of_traces(renaming);
	return 0;
}

int archive_rename(struct query *query, const char *user, const char *name, struct error *err)
{
	struct renaming renaming = { .user = user, .name = name, .forgets = !name };
	SCOPED(intern) clusters = { 0 };
	char nameless[32];
	uint32_t number;
	int result;

	if (getrandom(&number, sizeof(number), 0) < 0)
		return error_set(err, "no random bytes: %s", strerror(errno));
	snprintf(nameless, sizeof(nameless), "forgotten-%08" PRIx32, number);
	renaming.name = name ? name : nameless;
	if (store_list_clusters(query->archive, &clusters, err) < 0)
		return -1;
	result = archive_open(&renaming.archive, query, err);
	/* A night may have added a cluster while this waited for it. */
	if (result == 0 && (result = store_list_clusters(query->archive, &clusters, err)) == 0)
		result = rename_runs(&renaming, &clusters, err);
	intern_release(&renaming.traces);
	return archive_close(
		&renaming.archive, result,
		"may still have the name in the files above; run it again once they can be read",
		err);
}
