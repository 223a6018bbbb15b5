/* Slurm gives all of a renamed user's jobs the new name, so one of them is enough to tell. */
#include "gpuacct/query/archive.h"

#include "gpuacct/model/run_index.h"
#include "query/archive/renames.h"
#include "query/fetch.h"

/* The last is the least likely to have been purged. */
static void pick_last_runs(const struct run_set *set, const char *cluster, struct run_set *picked)
{
	MAP(const struct run *) last = { 0 };

	VECTOR_EACH(run, &set->runs) {
		const struct run **known;

		if (!run->start || job_id_name(run->job) || !*run_label(set, run, FIELD_USER) ||
		    strcmp(run_label(set, run, FIELD_CLUSTER), cluster) != 0)
			continue;
		known = MAP_ADD(&last, span_of(run_label(set, run, FIELD_USER)), NULL);
		if (!*known || run->end > (*known)->end)
			*known = run;
	}
	VECTOR_EACH(run, &last)
		run_set_copy(picked, set, *run);
	MAP_RELEASE(&last);
}

static int compare_names(struct query *query, const struct renames *renames, const char *cluster,
			 struct intern *changes, struct error *err)
{
	struct fetch fetch = fetch_begin(query, cluster, (struct window){ 0 }, true);
	SCOPED(run_set) picked = { 0 };
	SCOPED(dataset) today = { 0 };
	SCOPED(buffer) change = { 0 };
	SCOPED(run_index) index = { 0 };
	int result;

	pick_last_runs(&query->data->runs, cluster, &picked);
	result = fetch_runs(&fetch, &picked, &today.runs, err);
	renames_apply(renames, &today);
	run_index_make(&index, &picked);
	VECTOR_EACH(run, &today.runs.runs) {
		const struct run *old = run_index_find(&index, &today.runs, run);
		const char *user = run_label(index.set, old, FIELD_USER);
		const char *name = run_label(&today.runs, run, FIELD_USER);

		buffer_reset(&change);
		buffer_printf(&change, "%s=%s", user, name);
		if (*name && strcmp(user, name) != 0)
			intern_add(changes, buffer_span(&change));
	}
	return result;
}

int archive_find_renamed(struct query *query, struct intern *changes, struct intern *given,
			 struct error *err)
{
	SCOPED(renames) renames = { 0 };
	int result = renames_load(&renames, query->archive, err);

	VECTOR_EACH(rename, &renames.list)
		intern_add(given, intern_span(&renames.texts, rename->name));
	for (uint32_t id = 1; id <= query->clusters.count && result == 0; id++)
		result = compare_names(query, &renames, intern_string(&query->clusters, id),
				       changes, err);
	return result;
}
