/* What a report is about, for its heading. */
#include "ledger/ledger.h"

/* A quiet period has no job to tell its cluster, but the question that Slurm was asked does. */
static const char *name_clusters(struct ledger *ledger)
{
	struct intern names = { 0 };

	intern_add_all(&names, dataset_names(ledger->data, FACET_CLUSTER));
	for (const struct source **source = ledger->sources; *source; source++)
		intern_add_all(&names, &(*source)->filter.names[FACET_CLUSTER]);
	buffer_reset(&ledger->scratch);
	intern_list_sorted(&names, &ledger->scratch);
	ledger->report->cluster_count = names.count;
	intern_release(&names);
	return ledger->scratch.len
		       ? intern_keep(&ledger->report->texts, buffer_span(&ledger->scratch))
		       : NULL;
}

void scope_explain(struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	const unsigned facets = filter_facets(&ledger->question->filter);
	struct report *report = ledger->report;

	if (!(facets & BIT(FACET_CLUSTER)))
		report->clusters = name_clusters(ledger);
	report->leaves_out_jobs = facets & ~CAPACITY_FACETS;
	for (size_t i = 0; i < plan->condition_count; i++)
		report->leaves_out_jobs |=
			!plan->conditions[i].key->is_node && !plan->conditions[i].key->is_time;
	if (plan->sort.name.ptr || plan->over.name.ptr)
		report->sorted_by =
			&report->columns
				 .items[plan->sort.name.ptr ? plan->sort.index : plan->over.index];
}

/* The values that the scope lists under a column's own name, or NULL. */
static const struct intern *listed_for(const struct ledger *ledger, const struct column *column)
{
	const struct condition *own = ledger->plan->statement;

	if (own && column->names_people)
		return strcmp(own->key->name, column->name) == 0 ? &own->values : NULL;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (strcmp(facet_kinds[facet].name, column->name) == 0)
			return &ledger->question->filter.names[facet];
	return plan_values_of(ledger->plan, column->name);
}

void scope_mark_columns(struct ledger *ledger)
{
	VECTOR_EACH(column, &ledger->report->columns) {
		const struct intern *values = listed_for(ledger, column);

		if (values && values->count == 1)
			column->in_scope =
				intern_keep(&ledger->report->texts, intern_span(values, 1));
	}
}
