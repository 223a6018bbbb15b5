/* What a plan has, and what it needs of the sources. */
#include "ledger/ledger.h"

const char *key_name_at(size_t index)
{
	return key_at(index) ? key_at(index)->name : NULL;
}

const struct key *key_named(const char *name)
{
	size_t index = 0;

	while (key_at(index) && strcmp(key_at(index)->name, name) != 0)
		index++;
	return key_at(index);
}

const char *measure_name_at(size_t index)
{
	return index < MEASURE_COUNT ? measures[index].name : NULL;
}

bool plan_has_key(const struct plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->key_count; i++)
		if (strcmp(plan->keys[i]->name, name) == 0)
			return true;
	return false;
}

bool plan_uses_key(const struct plan *plan, const char *name)
{
	return plan_has_key(plan, name) || plan_values_of(plan, name) ||
	       (plan->each && strcmp(plan->each->name, name) == 0);
}

bool plan_is_per_run(const struct plan *plan)
{
	for (size_t i = 0; i < plan->key_count; i++)
		if (plan->keys[i]->is_per_run)
			return true;
	return false;
}

void plan_add_key(struct plan *plan, size_t index)
{
	if (!plan_has_key(plan, key_name_at(index)))
		plan->keys[plan->key_count++] = key_at(index);
}

bool key_shows_column(const struct key *key, const char *name)
{
	for (size_t i = 0; i < key->column_count; i++)
		if (strcmp(key->columns[i].name, name) == 0)
			return true;
	return false;
}

bool plan_has_key_column(const struct plan *plan, const char *name)
{
	for (size_t i = 0; i < GREATER(plan->key_count, 1); i++) {
		const struct key *key = plan->key_count ? plan->keys[i] : key_at(0);

		if (key->columns ? key_shows_column(key, name)
				 : strcmp(key->column.name, name) == 0)
			return true;
	}
	return false;
}

bool plan_needs_budgets(const struct plan *plan)
{
	return plan->measures & BIT(MEASURE_BUDGET);
}

bool plan_needs_groups(const struct plan *plan)
{
	const char *budget_key = plan->tables.budget_key;

	return plan_uses_key(plan, "group") || (budget_key && strcmp(budget_key, "group") == 0);
}

bool plan_needs_rates(const struct plan *plan)
{
	return (plan->measures & BIT(MEASURE_COST)) || plan_uses_key(plan, "rate") ||
	       plan->tables.budget_is_cost;
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->condition_count; i++)
		intern_release(&plan->conditions[i].values);
	intern_release(&plan->each_values);
	tables_release(&plan->tables);
}

unsigned plan_measures(const struct plan *plan)
{
	const struct tables *tables = &plan->tables;
	unsigned chosen = plan->measures;

	if (tables->rates.path)
		chosen |= BIT(MEASURE_COST);
	if (tables->budgets.path)
		chosen |= BIT(MEASURE_BUDGET);
	if (plan->compares)
		chosen |= BIT(MEASURE_CHANGE);
	return chosen;
}

bool plan_needs_accounts(const struct plan *plan)
{
	const struct rules *groups = &plan->tables.groups;

	if (rules_fields(&plan->tables.rates) & BIT(FIELD_ACCOUNT))
		return true;
	if (plan->tables.budgets.path &&
	    (plan_has_key(plan, "account") || plan_has_key(plan, "group")))
		return true;
	return plan_uses_key(plan, "group") &&
	       (!groups->path || (rules_fields(groups) & BIT(FIELD_ACCOUNT)));
}

bool plan_needs_types(const struct plan *plan)
{
	bool needs = plan_has_key(plan, "gpu-type");

	VECTOR_EACH(shape, &plan->tables.rates.shapes)
		needs |= (*shape & BIT(FACET_GPU_TYPE)) != 0;
	return needs;
}

bool plan_needs_nodes(const struct plan *plan)
{
	return plan_uses_key(plan, "node");
}

unsigned plan_required_fields(const struct plan *plan)
{
	unsigned fields = rules_fields(&plan->tables.rates) | (plan->each ? plan->each->fields : 0);

	for (size_t i = 0; i < plan->key_count; i++)
		fields |= plan->keys[i]->fields;
	for (size_t i = 0; i < plan->condition_count; i++)
		fields |= plan->conditions[i].key->fields;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (plan->measures & BIT(i))
			fields |= measures[i].fields;
	if (plan_uses_key(plan, "group"))
		fields |= plan->tables.groups.path ? rules_fields(&plan->tables.groups)
						   : BIT(FIELD_ACCOUNT);
	return fields;
}

unsigned plan_fields(const struct plan *plan)
{
	unsigned fields =
		plan_required_fields(plan) | BIT(FIELD_USER) | rules_fields(&plan->tables.capacity);

	for (size_t i = 0; i < plan->key_count; i++)
		fields |= plan->keys[i]->optional;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (plan->measures & BIT(i))
			fields |= measures[i].optional;
	return fields;
}

unsigned plan_capacity_facets(const struct plan *plan)
{
	unsigned facets = 0;

	for (size_t i = 0; i < plan->key_count && (plan->measures & BIT(MEASURE_CAPACITY)); i++)
		facets |= key_split(plan->keys[i]);
	return facets;
}

void plan_add_names(const struct plan *plan, struct filter *names)
{
	const struct tables *tables = &plan->tables;
	const struct rules *selecting[] = { &tables->rates, &tables->groups, &tables->budgets,
					    &tables->capacity };

	for (size_t i = 0; i < ARRAY_LEN(selecting); i++)
		VECTOR_EACH(rule, &selecting[i]->rules)
			for (enum facet facet = 0; facet < FACET_COUNT; facet++)
				filter_add(
					names, facet,
					intern_span(&selecting[i]->names, rule->selectors[facet]));
}

void plan_show_busy(struct plan *plan)
{
	plan->measures |= BIT(MEASURE_BUSY);
}
