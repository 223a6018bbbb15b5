/* What a plan has, and what it needs of the sources. */
#include "ledger/plan.h"

#include "gpuacct/base/choice.h"
#include "ledger/measures/measures.h"

const char *key_name_at(size_t index)
{
	return key_at(index) ? key_at(index)->name : NULL;
}

const char *measure_name_at(size_t index)
{
	return index < MEASURE_COUNT ? measures[index]->name : NULL;
}

const struct intern *plan_values_of(const struct plan *plan, const char *key)
{
	return conditions_values(&plan->conditions, key);
}

bool plan_uses_key(const struct plan *plan, const char *name)
{
	return keys_have(&plan->keys, name) || plan_values_of(plan, name) ||
	       (plan->each && strcmp(plan->each->name, name) == 0);
}

bool plan_is_per_run(const struct plan *plan)
{
	for (size_t i = 0; i < plan->keys.count; i++)
		if (plan->keys.items[i]->is_per_run)
			return true;
	return false;
}

void plan_add_key(struct plan *plan, size_t index)
{
	if (!keys_have(&plan->keys, key_name_at(index)))
		plan->keys.items[plan->keys.count++] = key_at(index);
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
	for (size_t i = 0; i < GREATER(plan->keys.count, 1); i++) {
		const struct key *key = plan->keys.count ? plan->keys.items[i] : key_at(0);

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

bool plan_needs_weights(const struct plan *plan)
{
	return (plan->measures & BIT(MEASURE_WEIGHTED)) || plan->tables.weights.path;
}

bool plan_needs_groups(const struct plan *plan)
{
	const char *budget_key = plan->tables.budget_key;

	return plan_uses_key(plan, "group") || (budget_key && strcmp(budget_key, "group") == 0);
}

bool plan_needs_rates(const struct plan *plan)
{
	return (plan->measures & (BIT(MEASURE_COST) | BIT(MEASURE_DUE))) ||
	       plan_uses_key(plan, "rate") || plan->tables.budget_is_cost;
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->conditions.count; i++)
		intern_release(&plan->conditions.items[i].values);
	intern_release(&plan->each_values);
	tables_release(&plan->tables);
}

unsigned plan_measures(const struct plan *plan)
{
	const struct tables *tables = &plan->tables;
	unsigned chosen = plan->measures;

	if (tables->rates.path)
		chosen |= BIT(MEASURE_COST);
	if (tables->weights.path)
		chosen |= BIT(MEASURE_WEIGHTED);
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
	    (keys_have(&plan->keys, "account") || keys_have(&plan->keys, "group")))
		return true;
	return plan_uses_key(plan, "group") &&
	       (!groups->path || (rules_fields(groups) & BIT(FIELD_ACCOUNT)));
}

struct tally_request plan_request(const struct plan *plan)
{
	struct tally_request request = { plan->keys,
					 &plan->conditions,
					 &plan->tables,
					 .needs = plan->top || plan->over.name.ptr ? TALLY_FOLDING
										   : 0,
					 .is_unclipped = plan->is_unclipped,
					 .year_starts = plan->year_starts };

	if (tables_weight(&plan->tables, SHARD_ROW))
		request.needs |= TALLY_FRACTIONS;
	/* The report that lists the statements has one row a name. */
	if (plan->tables.has_grants && (!plan->each || plan->statement))
		request.keys.items[request.keys.count++] = &grant_key;
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (!(plan_measures(plan) & BIT(i)))
			continue;
		request.needs |= measures[i]->needs;
		request.fields |= measures[i]->fields;
	}
	return request;
}

bool plan_needs_types(const struct plan *plan)
{
	const struct tally_request request = plan_request(plan);

	return tally_needs_types(&request);
}

bool plan_needs_nodes(const struct plan *plan)
{
	return plan_uses_key(plan, "node") || plan_needs_causes(plan);
}

bool plan_needs_causes(const struct plan *plan)
{
	return plan->measures & BIT(MEASURE_UNUSED);
}

unsigned plan_fields(const struct plan *plan)
{
	const struct tally_request request = plan_request(plan);
	unsigned fields = tally_fields(&request) | tally_optional_fields(&request) |
			  BIT(FIELD_USER) | rules_fields(&plan->tables.capacity) |
			  (plan->each ? key_fields(plan->each, &plan->tables) : 0);

	VECTOR_EACH(key, &plan->keys)
		fields |= (*key)->optional;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (plan->measures & BIT(i))
			fields |= measures[i]->optional;
	return fields;
}

unsigned plan_capacity_facets(const struct plan *plan)
{
	const bool is_needed = (plan->measures & BIT(MEASURE_CAPACITY)) || plan_needs_weights(plan);
	unsigned facets = 0;

	for (size_t i = 0; i < plan->keys.count && is_needed; i++)
		facets |= key_split(plan->keys.items[i]);
	return facets;
}

void plan_add_names(const struct plan *plan, struct filter *names)
{
	const struct tables *tables = &plan->tables;
	const struct rules *selecting[] = { &tables->rates, &tables->groups, &tables->budgets,
					    &tables->capacity, &tables->weights };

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

void plan_show_due(struct plan *plan)
{
	plan->measures |= BIT(MEASURE_DUE);
}

bool plan_shows_due(const struct plan *plan)
{
	return plan->measures & BIT(MEASURE_DUE);
}

const char *plan_payer_name(const struct plan *plan)
{
	return plan->payer->name;
}

CHOICE_LIST(each_key_at, "user", "account", "group")

void plan_set_each(struct plan *plan, size_t index)
{
	plan->each = key_named(each_key_at(index));
}

const char *plan_each_name(const struct plan *plan)
{
	return plan->each ? plan->each->name : NULL;
}

struct window plan_grants_reach(const struct plan *plan, struct window period)
{
	const struct rules *budgets = &plan->tables.budgets;
	struct window reach = period;

	VECTOR_EACH(grant, &budgets->rules)
		if (grant->until > period.since)
			reach.since = LESSER(reach.since, grant->from);
	return reach;
}
