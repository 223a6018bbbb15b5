#include "ledger/scope.h"

#include "ledger/count/keys.h"

enum {
	MOST_VALUES_DESCRIBED = 20
};

static void describe_condition(const struct condition *condition, struct buffer *out)
{
	const struct intern *values = &condition->values;

	buffer_join(out, "; ", condition->key->name);
	for (uint32_t id = 1; id <= LESSER(values->count, MOST_VALUES_DESCRIBED); id++)
		buffer_printf(out, "%s %s", id > 1 ? "," : "", intern_string(values, id));
	if (values->count > MOST_VALUES_DESCRIBED)
		buffer_printf(out, " and %u more", values->count - MOST_VALUES_DESCRIBED);
}

static bool names_people(const struct key *key)
{
	return key == &job_key || key->column.names_people;
}

/* It names nobody but its reader. */
static void describe_statement(const struct plan *plan, const struct filter *filter,
			       struct buffer *out)
{
	const struct key *each = plan->statement->key;
	/* Under a budget, -A may leave out some of a statement's sub-accounts. */
	unsigned narrowed = filter_facets(filter) & PEOPLE_FACETS &
			    (each == &budget_account_key ? ~0U : ~each->facet);

	describe_condition(plan->statement, out);
	if (filter_facets(filter) & ~PEOPLE_FACETS)
		buffer_add_string(out, "; ");
	filter_describe(filter, ~PEOPLE_FACETS, out);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (narrowed & BIT(facet))
			buffer_printf(out, "; selected %ss", facet_kinds[facet].name);
	VECTOR_EACH(condition, &plan->conditions)
		if (condition->key != each && names_people(condition->key))
			buffer_printf(out, "; selected %ss", condition->key->name);
	VECTOR_EACH(condition, &plan->conditions)
		if (!names_people(condition->key))
			describe_condition(condition, out);
}

/* The values that the scope lists under a column's own name, or NULL. */
static const struct intern *listed_for(const struct plan *plan, const struct filter *filter,
				       const struct column *column)
{
	const struct condition *own = plan->statement;

	if (own && column->names_people)
		return strcmp(own->key->name, column->name) == 0 ? &own->values : NULL;
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (strcmp(facet_kinds[facet].name, column->name) == 0)
			return &filter->names[facet];
	return plan_values_of(plan, column->name);
}

void scope_describe(const struct plan *plan, const struct filter *filter, struct report *report)
{
	SCOPED(buffer) words = { 0 };

	if (plan->statement) {
		describe_statement(plan, filter, &words);
	} else {
		filter_describe(filter, UINT32_MAX, &words);
		VECTOR_EACH(condition, &plan->conditions)
			describe_condition(condition, &words);
	}
	report->scope = intern_keep(&report->texts, buffer_span(&words));
	VECTOR_EACH(column, &report->columns) {
		const struct intern *values = listed_for(plan, filter, column);

		if (values && values->count == 1)
			column->in_scope = intern_keep(&report->texts, intern_span(values, 1));
	}
}

/* A quiet period has no job to tell its cluster, but the question that Slurm was asked does. */
static void name_clusters(const struct dataset *data, const struct question *question,
			  struct report *report)
{
	OWNED const struct source **sources = dataset_sources_for(data, question);
	SCOPED(intern) names = { 0 };
	SCOPED(buffer) list = { 0 };

	intern_add_all(&names, dataset_names(data, FACET_CLUSTER));
	for (size_t i = 0; sources[i]; i++)
		intern_add_all(&names, &sources[i]->filter.names[FACET_CLUSTER]);
	intern_list_sorted(&names, &list);
	report->cluster_count = names.count;
	report->clusters = list.len ? intern_keep(&report->texts, buffer_span(&list)) : NULL;
}

void scope_explain(const struct plan *plan, const struct dataset *data,
		   const struct question *question, struct report *report)
{
	const unsigned facets = filter_facets(&question->filter);

	if (!(facets & BIT(FACET_CLUSTER)))
		name_clusters(data, question, report);
	report->leaves_out_jobs = facets & ~CAPACITY_FACETS;
	VECTOR_EACH(condition, &plan->conditions)
		report->leaves_out_jobs |= key_picks_jobs(condition->key);
	if (plan->sort.name.ptr || plan->over.name.ptr)
		report->sorted_by =
			&report->columns
				 .items[plan->sort.name.ptr ? plan->sort.index : plan->over.index];
}
