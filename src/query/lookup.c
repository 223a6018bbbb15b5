#include "query/lookup.h"

#include "gpuacct/slurm/accounting.h"
#include "gpuacct/slurm/controller.h"

static bool wants_accounts(const struct query *query)
{
	return query->needs_accounts || query->question->filter.names[FACET_ACCOUNT].count ||
	       (query->is_live && query->reading.keep_all);
}

void lookup_ahead(struct query *query)
{
	accounting_config_ahead(&query->slurm);
	if (wants_accounts(query))
		accounting_tree_ahead(&query->slurm);
}

int lookup_clusters(struct query *query, struct error *err)
{
	intern_add_all(&query->clusters, &query->question->filter.names[FACET_CLUSTER]);
	if (query->all_clusters &&
	    (accounting_names(&query->slurm, FACET_CLUSTER, &query->clusters, err) < 0 ||
	     accounting_deleted_clusters(&query->slurm, &query->deleted_clusters, err) < 0))
		return error_prefix(err, "-M all");
	return 0;
}

int lookup_local_clusters(struct query *query, struct error *err)
{
	struct intern *clusters = &query->clusters;
	SCOPED(buffer) config = { 0 };
	int result = 0;

	/* The controller answers at once. If it is down, the events name the local cluster. */
	if (controller_config(&query->slurm, "", &config, err) == 0) {
		OWNED char *name = facet_spell(FACET_CLUSTER,
					       config_value(buffer_span(&config), "ClusterName"));

		intern_add_string(clusters, name);
		if (config_lists(config_value(buffer_span(&config), "FederationParameters"),
				 "fed_display"))
			result = accounting_federation(&query->slurm, name, clusters, err);
	}
	if (result == 0 && clusters->count == 0 &&
	    (result = accounting_local_cluster(&query->slurm, clusters, err)) == 0 &&
	    clusters->count != 1)
		result = error_set(err, "Slurm does not say; name it with -M");
	if (result < 0)
		intern_release(clusters);
	return result;
}

/* A dump's tree is not added to, since today's may differ. The archive's is, for what it lacks. */
void lookup_accounts(struct query *query)
{
	struct account_tree *known = &query->data->accounts, today = { 0 };
	struct error unused;

	if (wants_accounts(query) && (known->links.count == 0 || query->has_asked) &&
	    accounting_tree(&query->slurm, question_so_far(query->question), query->taken, &today,
			    &unused) == 0)
		account_tree_add_all(known, &today, NULL, ALL_TIME);
	account_tree_release(&today);
}

void lookup_names(struct query *query)
{
	SCOPED(filter) unknown = { 0 };
	struct error unused;

	filter_add_all(&query->names, &query->question->filter);
	dataset_find_unknown(query->data, &query->names, &unknown);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		SCOPED(intern) listed = { 0 };

		if (unknown.names[facet].count)
			accounting_names(&query->slurm, facet, &listed, &unused);
		for (uint32_t id = 1; id <= listed.count; id++)
			if (filter_passes(&unknown, facet, intern_string(&listed, id)))
				filter_add(&query->data->known, facet, intern_span(&listed, id));
	}
}

bool lookup_lacks_a_name(struct query *query)
{
	SCOPED(filter) unknown = { 0 };

	dataset_find_unknown(query->data, &query->question->filter, &unknown);
	dataset_find_unknown(query->data, &query->names, &unknown);
	return filter_facets(&unknown) != 0;
}
