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
	if (tables->budgets.path && plan->each == key_named(budget_account_key.name))
		plan->each = &budget_account_key;
	if (plan->keys.count == 0 && !tables->budgets.path &&
	    (!tables->groups.path || plan->each == key_named("group")))
		plan->keys.items[plan->keys.count++] = key_named("user");
	return 0;
}

int plan_complete(struct plan *plan, struct error *err)
{
	const struct tables *tables = &plan->tables;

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
	if ((plan->measures & BIT(MEASURE_BUDGET)) && !tables->budgets.path)
		return error_usage(err, "--show budget needs allowances; give --budgets");
	if (tables->budgets.path) {
		if (plan->keys.count == 0)
			plan->keys.items[plan->keys.count++] = key_named(tables->budget_key);
		if (plan->keys.count > 1 || !keys_have(&plan->keys, tables->budget_key))
			return error_usage(
				err, "%s has a budget for each %s; use it with --by %s alone",
				tables->budgets.path, tables->budget_key, tables->budget_key);
		if (tables->budget_is_cost && !tables->rates.path)
			return error_usage(err, "%s has budgets in money; give --rates too",
					   tables->budgets.path);
		if (tables->has_grants && plan->keys.items[0]->is_time)
			return error_set(
				err,
				"%s: a budget for a %s has its dates already; remove from and to",
				tables->budgets.path, tables->budget_key);
		if (keys_have(&plan->keys, budget_account_key.name))
			plan->keys.items[0] = &budget_account_key;
	}
	if (plan->keys.count == 0 && tables->groups.path)
		plan->keys.items[plan->keys.count++] = key_named("group");
	if (plan->keys.count == 0 && (plan_measures(plan) || plan->conditions.count ||
				      plan->sort.name.ptr || plan->over.name.ptr))
		plan->keys.items[plan->keys.count++] = key_at(0);
	return check_comparison(plan, err) < 0 ? -1 : columns_find_named(plan, err);
}
