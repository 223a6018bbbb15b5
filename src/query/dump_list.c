#include "gpuacct/query/dump_list.h"

#include "gpuacct/dump/dump.h"
#include "query/long_runs.h"
#include "query/lookup.h"

bool dump_list_open(struct dump_list *list, const char *const *paths, size_t count,
		    struct dataset *data)
{
	struct error unused; /* read_paths() will meet it again */
	size_t files;

	for (size_t i = 0; i < count; i++)
		if (file_list_add(&list->files, paths[i], &unused) < 0)
			return false;
	files = list->files.files.count;
	list->heads = memory_zeroed(files, sizeof(*list->heads));
	for (size_t i = 0; i < files; i++)
		if (files < 2 || list->files.files.items[i].size < 0 ||
		    !dump_read_head(list->files.files.items[i].path, &list->heads[i]))
			return false;
	for (const struct dataset *head = list->heads; head < list->heads + files; head++) {
		dataset_add_defaults(data, &head->defaults.period, &head->defaults.zone,
				     &head->defaults.filter);
		data->defaults.has_no_period |= head->defaults.has_no_period;
	}
	return true;
}

/* Whether every run of `other` that reaches into the time of `source` must be there too. */
static bool stands_in_for(const struct source *source, const struct source *other)
{
	if (source->kind != SOURCE_SLURM || source->purged_until || source->known_since ||
	    warnings_met(&source->warnings))
		return false;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (source->filter.names[facet].count &&
		    !filter_same_facet(&source->filter, &other->filter, facet))
			return false;

	/* A correction that lengthens a run may stand only in an earlier time's later capture. */
	return other->window.since > source->window.since || other->taken <= source->taken;
}

/* A query's runs reach out of its window by as much as they like, unless others show them too. */
static bool may_reach_into(const struct source *source, const struct dataset *read,
			   const struct query *query)
{
	struct window left = question_so_far(query->question);

	if (source->kind == SOURCE_METER || windows_meet(source->window, left))
		return true;
	if (source->kind == SOURCE_FILE && !source->is_stated)
		return query->is_now_given || (query->reading.fields & BIT(FIELD_REQUEST));
	for (bool has_shrunk = true; has_shrunk && window_length(left);) {
		has_shrunk = false;
		VECTOR_EACH(other, &read->sources) {
			if (window_has(source_seen(other), left.since) &&
			    stands_in_for(other, source)) {
				left.since = source_seen(other).until;
				has_shrunk = true;
			}
		}
	}
	return window_length(left) > 0;
}

enum round {
	OF_THE_PERIOD,
	OF_ITS_RUNS, /* repeated until it finds no more */
	JOINED_OR_DAMAGED,
	ROUND_COUNT
};

static bool is_needed(enum round round, const char *path, const struct dataset *head,
		      const struct query *query, const struct long_runs *runs)
{
	bool is = false;

	if (round == JOINED_OR_DAMAGED)
		return !dump_is_alone(path, head);
	VECTOR_EACH(source, &head->sources)
		is |= round == OF_THE_PERIOD
			      ? windows_meet(source->window, query->question->period.window)
			      : may_reach_into(source, query->data, query);
	return is || long_runs_may_change(runs, head);
}

/* Returns how many files were read, or -1. */
static int read_round(struct dump_list *list, enum round round, struct query *query,
		      struct error *err)
{
	const bool needs_all = round == JOINED_OR_DAMAGED && lookup_lacks_a_name(query);
	VECTOR(const char *) paths = { 0 };
	struct long_runs runs = { 0 };
	int result;

	long_runs_find(&runs, &query->data->runs, query->question->period.window);
	for (size_t i = 0; i < list->files.files.count; i++) {
		const char *path = list->files.files.items[i].path;
		struct dataset *head = &list->heads[i];

		if (head->sources.count &&
		    (needs_all || is_needed(round, path, head, query, &runs))) {
			*VECTOR_PUSH(&paths) = path;
			dataset_release(head);
		}
	}
	result = read_paths(paths.items, paths.count, &query->reading, query->data, err);
	free(runs.list.items);
	free(paths.items);
	return result < 0 ? -1 : (int)paths.count;
}

int dump_list_read(struct dump_list *list, struct query *query, struct error *err)
{
	for (enum round round = 0; round < ROUND_COUNT;) {
		int files = read_round(list, round, query, err);

		if (files < 0)
			return -1;
		round += round != OF_ITS_RUNS || files == 0;
	}
	for (size_t i = 0; i < list->files.files.count; i++)
		dataset_move(query->data, &list->heads[i]);
	return 0;
}

void dump_list_release(struct dump_list *list)
{
	for (size_t i = 0; list->heads && i < list->files.files.count; i++)
		dataset_release(&list->heads[i]);
	free(list->heads);
	file_list_release(&list->files);
}
