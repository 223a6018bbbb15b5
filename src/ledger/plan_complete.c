/* The keys that a plan's tables imply, and the options that do not go together. */
#include "ledger/measures/measure.h"
#include "ledger/plan.h"

/* --by user,run would have two columns of one name. */
static void drop_repeated_columns(struct plan *plan)
{
	struct plan given = *plan;

	plan->keys.count = 0;
	for (size_t i = 0; i < given.keys.count; i++) {
		bool is_repeated = false;

		for (size_t j = 0; j < given.keys.count; j++)
			is_repeated |=
				key_shows_column(given.keys.items[j], given.keys.items[i]->name);
		if (!is_repeated)
			plan->keys.items[plan->keys.count++] = given.keys.items[i];
	}
}

static int settle_currency(struct plan *plan, struct error *err)
{
	const struct rules *rates = &plan->tables.rates, *budgets = &plan->tables.budgets;
	const char *of_budgets = plan->tables.budget_is_cost ? budgets->currency : NULL;

	if (rates->currency && of_budgets && strcmp(rates->currency, of_budgets) != 0)
		return error_set(err, "%s is in %s, but %s is in %s; use one currency", rates->path,
				 rates->currency, budgets->path, of_budgets);
	if (!rates->path)
		plan->wording.currency = NULL;
	else if (!plan->wording.currency)
		plan->wording.currency = rates->currency ? rates->currency : of_budgets;
	return 0;
}

/* The earlier period would have none of the rows of a key that names dates or runs. */
static int check_comparison(const struct plan *plan, struct error *err)
{
	for (size_t i = 0; plan->compares && i < plan->keys.count + plan->conditions.count; i++) {
		const bool is_key = i < plan->keys.count;
		const struct key *key = is_key ? plan->keys.items[i]
					       : plan->conditions.items[i - plan->keys.count].key;

		if (key_names_dates(key) || key->is_per_run)
			return error_usage(
				err,
				"--compare cannot go with %s %s, since two periods have no "
				"%s in common; leave one out",
				is_key ? "--by" : "--where", key->name, key->name);
	}
	return 0;
}

static int complete_each(struct plan *plan, struct error *err)
{
	const struct tables *tables = &plan->tables;

	if (tables->budgets.path && strcmp(tables->budget_key, plan->each->name) != 0)
		return error_usage(err,
				   "%s has a budget for each %s, which others spend too; with "
				   "--each %s, give budgets by %s",
				   tables->budgets.path, tables->budget_key, plan->each->name,
				   plan->each->name);
	if (tables->budgets.path)
		plan->each = budgets_key(tables);
	if (plan->keys.count == 0 && !tables->budgets.path &&
	    (!tables->groups.path || plan->each == key_named("group")))
		plan->keys.items[plan->keys.count++] = key_named("user");
	return 0;
}

/* A table may say 7 for the hour 07, as --where may. */
static int respell_budgets(struct rules *budgets, const struct key *key, struct error *err)
{
	VECTOR_EACH(rule, &budgets->rules) {
		SCOPED(buffer) spelt = { 0 };
		OWNED char *lower = NULL;

		if (!rule->name || !key->spell(intern_span(&budgets->names, rule->name), &spelt))
			continue;
		lower = span_copy_lower(buffer_span(&spelt));
		rule->name = intern_add(&budgets->names, buffer_span(&spelt));
		rule->selectors[key_selector(key->name)] =
			intern_add_string(&budgets->names, lower);
	}
	return rules_index(budgets, err);
}

static int complete_budgets(struct plan *plan, struct error *err)
{
	struct tables *tables = &plan->tables;
	const struct key *key = budgets_key(tables);

	if (budgets_place(tables, &plan->keys) == keys_width(&plan->keys)) {
		if (plan->keys.count && !plan->each)
			return error_usage(err,
					   "%s has a budget for each %s; give that key too, as in "
					   "--by %s,%s",
					   tables->budgets.path, key->name, key->name,
					   plan->keys.items[0]->name);
		for (size_t i = plan->keys.count++; i > 0; i--)
			plan->keys.items[i] = plan->keys.items[i - 1];
		plan->keys.items[0] = key;
	}
	VECTOR_EACH(given, &plan->keys)
		if (*given == key_named(key->name))
			*given = key;
	if (tables->budget_is_cost && !tables->rates.path)
		return error_usage(err, "%s has budgets in money; give --rates too",
				   tables->budgets.path);
	if (tables->has_grants && key->is_time)
		return error_set(err, "%s: budgets by %s cannot be grants; remove from and to",
				 tables->budgets.path, key->name);
	return key->spell ? respell_budgets(&tables->budgets, key, err) : 0;
}

static bool can_pay(const struct key *key)
{
	for (size_t i = 0; each_key_at(i); i++)
		if (strcmp(each_key_at(i), key->name) == 0)
			return true;
	return false;
}

/* `first` is the first key as it was given. */
static int complete_payer(struct plan *plan, const struct key *first, struct error *err)
{
	const struct tables *tables = &plan->tables;
	const struct key *payer = plan->each ? plan->each : plan->keys.items[0];
	const char *signs[] = { tables->rates.currency, tables->adjustments.currency };

	if (!tables->rates.path)
		return error_usage(err, "--show due needs prices; give --rates");
	if (!plan->each && first && strcmp(first->name, payer->name) != 0)
		return error_usage(err,
				   "--by %s,run has no row for a payer; give --each %s --by run",
				   first->name, first->name);
	if (!can_pay(payer))
		return error_usage(err,
				   "--show due bills a user, an account or a group, but not a %s; "
				   "give one of them to --each, or first to --by",
				   payer->name);
	if (tables->adjustments.path && strcmp(tables->adjustment_key, payer->name) != 0)
		return error_usage(
			err,
			"%s has the adjustments of each %s, but the payer is the %s; give "
			"--each %s, or put it first in --by",
			tables->adjustments.path, tables->adjustment_key, payer->name,
			tables->adjustment_key);
	if (signs[0] && signs[1] && strcmp(signs[0], signs[1]) != 0)
		return error_set(err, "%s is in %s, but %s is in %s; use one currency",
				 tables->rates.path, signs[0], tables->adjustments.path, signs[1]);
	plan->payer = payer;
	return 0;
}

#define HAS_NO_OWNER "--show unused cannot go with %s %s, since an unused GPU has no %s; "

static int complete_causes(struct plan *plan, struct error *err)
{
	plan->measures |= BIT(MEASURE_CAPACITY);
	if (plan->each)
		return error_usage(err, HAS_NO_OWNER "leave one out", "--each", plan->each->name,
				   plan->each->name);
	if (plan->keys.count == 0)
		plan->keys.items[plan->keys.count++] = key_named("gpu-type");
	for (size_t i = 0; i < plan->keys.count + plan->conditions.count; i++) {
		const bool is_key = i < plan->keys.count;
		const struct key *key = is_key ? plan->keys.items[i]
					       : plan->conditions.items[i - plan->keys.count].key;

		if (!key->is_time && !key_split(key))
			return error_usage(err,
					   HAS_NO_OWNER
					   "use gpu-type, partition, node, cluster or a time",
					   is_key ? "--by" : "--where", key->name, key->name);
	}
	return 0;
}

int plan_check_filter(const struct plan *plan, const struct filter *filter, struct error *err)
{
	const unsigned facets = filter_facets(filter) & ~CAPACITY_FACETS;
	const char *name = facets ? facet_name_at((size_t)__builtin_ctz(facets)) : NULL;

	if (name && plan_needs_causes(plan))
		return error_usage(err, HAS_NO_OWNER "leave it out, or read a dump that has none",
				   "a filter by", name, name);
	return 0;
}

int plan_complete(struct plan *plan, struct error *err)
{
	const struct tables *tables = &plan->tables;
	const struct key *first = plan->keys.count ? plan->keys.items[0] : NULL;

	if (plan_shows_due(plan) && (tables->budgets.path || plan_needs_budgets(plan)))
		return error_usage(
			err, "--show due and --close cannot go with --budgets, under which an "
			     "account's use may be another's; report on the balances apart");
	if (settle_currency(plan, err) < 0)
		return -1;
	drop_repeated_columns(plan);
	VECTOR_EACH(key, &plan->keys)
		if ((*key)->is_price && (tables->rates.has_per || tables->rates.has_minimum))
			*key = &line_key;
	if (plan->each && complete_each(plan, err) < 0)
		return -1;
	if (plan_uses_key(plan, "rate") && !tables->rates.path)
		return error_usage(err, "%s rate needs prices; give --rates",
				   keys_have(&plan->keys, "rate") ? "--by" : "--where");
	if ((plan->measures & BIT(MEASURE_COST)) && !tables->rates.path)
		return error_usage(err, "--show cost needs prices; give --rates");
	if (plan_needs_weights(plan) && !tables->weights.path)
		return error_usage(err, "--show weighted needs each type's weight; give --weights");
	if ((plan->measures & BIT(MEASURE_BUDGET)) && !tables->budgets.path)
		return error_usage(err, "--show budget needs allowances; give --budgets");
	if (tables->budgets.path && complete_budgets(plan, err) < 0)
		return -1;
	if (plan_needs_causes(plan) && complete_causes(plan, err) < 0)
		return -1;
	if (plan->keys.count == 0 && tables->groups.path)
		plan->keys.items[plan->keys.count++] = key_named("group");
	if (plan->keys.count == 0 && (plan_measures(plan) || plan->conditions.count ||
				      plan->sort.name.ptr || plan->over.name.ptr))
		plan->keys.items[plan->keys.count++] = key_at(0);
	if (plan_shows_due(plan) && complete_payer(plan, first, err) < 0)
		return -1;
	return check_comparison(plan, err) < 0 ? -1 : columns_find_named(plan, err);
}
