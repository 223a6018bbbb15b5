/* What a report asks Slurm besides jobs and capacity. */
#include <unistd.h>

#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"
#include "query/parts.h"

static bool wants_accounts(const struct query *query)
{
	return query->needs_accounts || query->question->filter.names[FACET_ACCOUNT].count ||
	       (query->source && query->reading.keep_all);
}

void lookup_ahead(struct query *query)
{
	if (geteuid() != 0)
		accounting_config_ahead(&query->slurm);
	if (wants_accounts(query))
		accounting_tree_ahead(&query->slurm);
}

int lookup_clusters(struct query *query, struct intern *clusters, struct error *err)
{
	struct buffer config = { 0 };

	intern_add_all(clusters, &query->question->filter.names[FACET_CLUSTER]);
	if (clusters->count)
		return 0;
	if (query->all_clusters)
		return accounting_names(&query->slurm, FACET_CLUSTER, clusters, err);

	/* The controller answers at once. If it is down, the events name the local cluster. */
	if (controller_config(&query->slurm, "", &config, err) == 0) {
		char *name = facet_spell(FACET_CLUSTER,
					 config_value(buffer_span(&config), "ClusterName"));

		intern_add_string(clusters, name);
		free(name);
	}
	buffer_release(&config);
	if (clusters->count == 0 && accounting_local_cluster(&query->slurm, clusters, err) < 0)
		return -1;
	return clusters->count == 1 ? 0 : error_set(err, "Slurm does not say; name it with -M");
}

/* PrivateData is printed twice. The last is slurmdbd's, and that decides. */
void lookup_privacy(struct query *query, struct source *source)
{
	struct error unused;
	const char *user;

	source->privacy_is_known = geteuid() == 0 || accounting_config(&query->slurm, &unused) == 0;
	user = accounting_hidden_from(&query->slurm, buffer_span(&query->slurm.config), "jobs");
	if (user)
		warnings_add(&source->warnings, WARNING_PRIVATE_DATA, 1,
			     "slurmdbd.conf has PrivateData=jobs, and %s is not an operator", user);
}

void lookup_accounts(struct query *query)
{
	struct account_tree *tree = &query->data->accounts;
	struct error err;

	if (wants_accounts(query) && tree->links.count == 0 &&
	    accounting_tree(&query->slurm, query->question->now, tree, &err) < 0 && query->source &&
	    query->question->filter.names[FACET_ACCOUNT].count)
		warnings_add(&query->source->warnings, WARNING_FILTER_IGNORED, 1,
			     "-A leaves out sub-accounts, since %.300s", err.text);
}

void lookup_names(struct query *query)
{
	struct filter unknown = { 0 };
	struct error unused;

	filter_add_all(&query->names, &query->question->filter);
	dataset_find_unknown(query->data, &query->names, &unknown);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		struct intern listed = { 0 };

		if (unknown.names[facet].count)
			accounting_names(&query->slurm, facet, &listed, &unused);
		for (uint32_t id = 1; id <= listed.count; id++)
			if (filter_passes(&unknown, facet, intern_string(&listed, id)))
				filter_add(&query->data->known, facet, intern_span(&listed, id));
		intern_release(&listed);
	}
	filter_release(&unknown);
}

static bool is_suspect(const struct query *query, const struct run *run, uint32_t cluster)
{
	const struct run_set *set = &query->data->runs;

	return run_is_unfinished(run) && run_allocation(set, run)->gpus &&
	       windows_meet(run_window(run), query->question->period.window) &&
	       run_set_labels(set, run->labels)->of[FIELD_CLUSTER] == cluster;
}

void lookup_forgotten(struct query *query)
{
	struct dataset *data = query->data;
	const struct intern *clusters = &data->runs.values[FIELD_CLUSTER];
	bool names_cluster =
		query->all_clusters || query->question->filter.names[FACET_CLUSTER].count;
	struct buffer text = { 0 };

	for (uint32_t cluster = 1; cluster <= clusters->count; cluster++) {
		struct intern jobs = { 0 };
		bool has_asked = false;

		VECTOR_EACH(run, &data->runs.runs) {
			if (!is_suspect(query, run, cluster))
				continue;
			if (!has_asked &&
			    !controller_jobs(&query->slurm,
					     names_cluster ? intern_string(clusters, cluster) : "",
					     &jobs))
				break;
			has_asked = true;
			buffer_reset(&text);
			job_id_format(&data->runs, run->job, &text);
			if (intern_find(&jobs, buffer_span(&text)))
				continue;
			dataset_run_key(data, run, &text);
			intern_add(&data->forgotten, buffer_span(&text));
		}
		intern_release(&jobs);
	}
	buffer_release(&text);
}
