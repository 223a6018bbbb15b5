/* Names in filters and tables that match no job, and so are probably typing errors. */
#include <stdio.h>

#include "gpuacct/model/states.h"
#include "ledger/count/budgets.h"
#include "ledger/warnings/warnings.h"

static void warn_of_filter(const struct tally *tally, struct warnings *warnings)
{
	const struct filter *filter = &tally->question->filter;
	const struct source *lacking =
		dataset_source_lacking(tally->data, FIELD_PARTITION, tally->question);
	SCOPED(filter) unknown = { 0 };

	dataset_find_unknown(tally->data, filter, &unknown);
	if (lacking)
		intern_release(&unknown.names[FACET_PARTITION]);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (unknown.names[facet].count)
			warnings_add(warnings, WARNING_FILTER_UNMATCHED, unknown.names[facet].count,
				     "%s %s", facet_kinds[facet].name,
				     intern_string(&unknown.names[facet], 1));

	if (lacking && filter->names[FACET_PARTITION].count)
		warnings_add(warnings, WARNING_FILTER_IGNORED, 1,
			     "%s has no Partition column, so -p narrowed the capacity only",
			     lacking->name);
}

static void warn_of_missing_tree(const struct tally *tally, struct warnings *warnings)
{
	const struct filter *filter = &tally->question->filter;
	const struct intern *clusters = dataset_names(tally->data, FACET_CLUSTER),
			    *known = &tally->data->accounts.clusters;
	bool has_grants = tally->request.tables->has_grants &&
			  budgets_key(tally->request.tables) == &budget_account_key;
	bool is_missing = known->count == 0;

	if (filter_passes(filter, FACET_ACCOUNT, "root") && !has_grants)
		return;
	for (uint32_t id = 1; id <= clusters->count; id++)
		is_missing |=
			filter_passes(filter, FACET_CLUSTER, intern_string(clusters, id)) &&
			!intern_find(known, intern_span(clusters, id)) &&
			!intern_find(&tally->data->runs.metered_hosts, intern_span(clusters, id));
	if (is_missing)
		warnings_add(warnings, WARNING_FILTER_IGNORED, 1,
			     "%s leaves out sub-accounts, since the account tree is not stored, or "
			     "is hidden by PrivateData=users",
			     has_grants ? "a grant" : "-A");
}

/* Next year's price may name what is not there yet, and a capacity of 0 what is no longer. */
static bool has_a_say(const struct tally *tally, const struct rules *rules, const struct rule *rule)
{
	return rule_meets(rules, rule, tally->question->period.window) &&
	       (rules != &tally->request.tables->capacity || rule->gpus);
}

/* A weight counts for GPUs that no job held too, whoever says that they were there. */
static void add_weighed(const struct capacity *capacity, struct intern *known)
{
	intern_add_string(known, SHARD_ROW);
	VECTOR_EACH(span, &capacity->spans)
		if (span->kind == SPAN_PRESENT)
			intern_add(known, intern_span(&capacity->names, span->type));
}

static void warn_of_selectors(const struct tally *tally, const struct rules *rules,
			      struct warnings *warnings)
{
	OWNED bool *is_known = memory_zeroed((size_t)rules->names.count + 1, sizeof(*is_known));

	for (enum facet facet = 0; facet < FACET_COUNT && rules->path; facet++) {
		SCOPED(intern) known = { 0 };

		if (dataset_source_lacking(tally->data, facet_kinds[facet].label, tally->question))
			continue;
		dataset_list_known(tally->data, facet, &known);
		memset(is_known, 0, rules->names.count + 1);
		if (rules == &tally->request.tables->weights && facet == FACET_GPU_TYPE)
			add_weighed(&tally->data->capacity, &known);
		is_known[0] = true;
		for (uint32_t id = 0; id <= known.count; id++)
			is_known[rules_find_name(rules, intern_string(&known, id))] = true;
		VECTOR_EACH(rule, &rules->rules) {
			if (!has_a_say(tally, rules, rule))
				continue;
			if (!is_known[rule->selectors[facet]])
				warn_about_rule(warnings, rules, rule, facet,
						facet_kinds[facet].name, "");
			is_known[rule->selectors[facet]] = true;
		}
	}
}

/* -A takes in sub-accounts and a table of rates does not, which is easy to forget. */
static void warn_of_parents(const struct tally *tally, const struct rules *rules,
			    struct warnings *warnings)
{
	const struct run_set *set = &tally->data->runs;
	OWNED const struct rule **naming =
		memory_zeroed((size_t)rules->names.count + 1, sizeof(*naming));
	OWNED bool *occurs = NULL;

	if (!(rules_fields(rules) & BIT(FIELD_ACCOUNT)))
		return;
	occurs = labels_of_period(tally);
	VECTOR_EACH(rule, &rules->rules)
		if (rule->selectors[FACET_ACCOUNT] && has_a_say(tally, rules, rule))
			naming[rule->selectors[FACET_ACCOUNT]] = rule;
	for (uint32_t id = 1; id <= set->labels.count; id++) {
		struct account_walk up =
			dataset_accounts_of(tally->data, &(struct run){ .labels = id },
					    tally->question->period.window.since);
		const char *own = up.account;
		char why[sizeof(warnings->of->example)];
		uint32_t name = 0;

		while (up.account && !naming[name = rules_find_name(rules, up.account)])
			account_walk_up(&up);
		if (!naming[name] || up.depth == 0 || !tally->selection.labels[id] || !occurs[id])
			continue;
		snprintf(why, sizeof(why), ", which does not take in its sub-account %s", own);
		warn_about_rule(warnings, rules, naming[name], FACET_ACCOUNT, "account", why);
		naming[name] = NULL;
	}
}

static bool is_state(struct span name)
{
	enum state_class class = state_class_of(name);

	return (class != STATE_UNKNOWN && class != STATE_PENDING && !span_contains(name, " ")) ||
	       span_is(name, UNKNOWN_NAME);
}

static void warn_of_states(const struct rules *rates, struct warnings *warnings)
{
	VECTOR_EACH(rule, &rates->rules)
		if (rule->selectors[SELECTOR_STATE] &&
		    !is_state(intern_span(&rates->names, rule->selectors[SELECTOR_STATE])))
			warn_about_rule(warnings, rates, rule, SELECTOR_STATE, "state", "");
}

/* Whether a name is one that a time key may have, in this period or another. */
static bool is_time_name(const struct tally *tally, const struct key *key, const char *name)
{
	const struct period_clock clock = { tally->question->zone, tally->question->now,
					    tally->request.year_starts };
	struct period period;
	struct error unused;
	int64_t hour;

	if (key->unit == TIME_HOUR)
		return span_to_number(span_of(name), &hour) && hour < 24;
	if (key->unit == TIME_WEEKDAY)
		return calendar_weekday_named(span_of(name)) >= 0;
	return period_parse(name, &clock, &period, &unused) == 0 &&
	       span_is_any_case(
		       span_of(period_around_fiscal(key->unit, period.window.since, &clock).label),
		       name);
}

/* For a key that Slurm has no list of: a time must read as one, and anything else be used. */
static void warn_of_other_budgets(const struct tally *tally, const struct rules *budgets,
				  struct warnings *warnings)
{
	const struct key *key = budgets_key(tally->request.tables);
	const size_t selector = key_selector(key->name);
	OWNED bool *is_used = memory_zeroed((size_t)budgets->names.count + 1, sizeof(*is_used));

	VECTOR_EACH(row, &tally->rows) {
		const struct rule *budget = budgets_of_row(tally, row).rule;

		if (budget && (row_held(row) || row->cost))
			is_used[budget->selectors[selector]] = true;
	}
	is_used[0] = true;
	VECTOR_EACH(budget, &budgets->rules) {
		const char *name = intern_string(&budgets->names, budget->name);

		if (key->facet || is_used[budget->selectors[selector]] ||
		    !has_a_say(tally, budgets, budget))
			continue;
		is_used[budget->selectors[selector]] = true;
		if (key->is_time ? !is_time_name(tally, key, name)
				 : !(tally->request.needs & TALLY_FOLDING))
			warn_about_rule(warnings, budgets, budget, selector, key->name, "");
	}
}

static void warn_of_conditions(const struct tally *tally, const struct tally *earlier,
			       struct warnings *warnings)
{
	const struct conditions *conditions = tally->request.conditions;

	for (size_t i = 0; i < conditions->count; i++) {
		const struct condition *condition = &conditions->items[i];

		for (uint32_t id = 1; id <= condition->values.count; id++) {
			const struct span value = intern_span(&condition->values, id);

			if (!matches_have(&tally->matches, i, id) &&
			    !(earlier && matches_have(&earlier->matches, i, id)) &&
			    !(condition->key->is_node &&
			      MAP_FIND(&tally->request.nodes->known, value)))
				warnings_add(warnings, WARNING_FILTER_UNMATCHED, 1, "%s %s",
					     condition->key->name, value.ptr);
		}
	}
}

void warn_of_unmatched(const struct tally *tally, const struct tally *earlier,
		       bool has_time_without_budget, struct warnings *warnings)
{
	const struct tables *tables = tally->request.tables;

	warn_of_filter(tally, warnings);
	warn_of_missing_tree(tally, warnings);
	if (!tally->request.has_closed_rates) {
		warn_of_selectors(tally, &tables->rates, warnings);
		warn_of_parents(tally, &tables->rates, warnings);
		warn_of_states(&tables->rates, warnings);
		warn_of_rates(tally, warnings);
	}
	warn_of_selectors(tally, &tables->capacity, warnings);
	warn_of_selectors(tally, &tables->weights, warnings);

	/*
	 * Budgets and groups may name people who ran nothing. A typing error shows as GPU time that
	 * no row names.
	 */
	if (has_time_without_budget) {
		warn_of_selectors(tally, &tables->budgets, warnings);
		warn_of_other_budgets(tally, &tables->budgets, warnings);
	}
	if (tally->reader.has_time_without_group)
		warn_of_selectors(tally, &tables->groups, warnings);
	warn_of_conditions(tally, earlier, warnings);
}
