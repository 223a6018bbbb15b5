/* Names in filters and tables that match no job, and so are probably typing errors. */
#include "gpuacct/model/states.h"
#include "ledger/ledger.h"

static void warn_of_filter(struct ledger *ledger)
{
	const struct filter *filter = &ledger->question->filter;
	const struct source *lacking =
		dataset_source_lacking(ledger->data, FIELD_PARTITION, ledger->question);
	struct filter unknown = { 0 };

	dataset_find_unknown(ledger->data, filter, &unknown);
	if (lacking)
		intern_release(&unknown.names[FACET_PARTITION]);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (unknown.names[facet].count)
			warnings_add(&ledger->report->warnings, WARNING_FILTER_UNMATCHED,
				     unknown.names[facet].count, "%s %s", facet_kinds[facet].name,
				     intern_string(&unknown.names[facet], 1));
	filter_release(&unknown);

	if (lacking && filter->names[FACET_PARTITION].count)
		warnings_add(&ledger->report->warnings, WARNING_FILTER_IGNORED, 1,
			     "%s has no Partition column, so -p narrowed the capacity only",
			     lacking->name);
}

static void warn_of_missing_tree(struct ledger *ledger)
{
	const struct filter *filter = &ledger->question->filter;
	const struct intern *clusters = dataset_names(ledger->data, FACET_CLUSTER),
			    *known = &ledger->data->accounts.clusters;
	bool has_grants =
		ledger->plan->tables.has_grants && ledger->plan->keys[0] == &budget_account_key;
	bool is_missing = known->count == 0;

	if (filter_passes(filter, FACET_ACCOUNT, "root") && !has_grants)
		return;
	for (uint32_t id = 1; id <= clusters->count; id++)
		is_missing |=
			filter_passes(filter, FACET_CLUSTER, intern_string(clusters, id)) &&
			!intern_find(known, intern_span(clusters, id)) &&
			!intern_find(&ledger->data->runs.metered_hosts, intern_span(clusters, id));
	if (is_missing)
		warnings_add(&ledger->report->warnings, WARNING_FILTER_IGNORED, 1,
			     "%s leaves out sub-accounts, since the account tree is not stored, or "
			     "is hidden by PrivateData=users",
			     has_grants ? "a grant" : "-A");
}

static void warn_about_rule(struct ledger *ledger, const struct rules *rules,
			    const struct rule *rule, size_t selector, const char *key,
			    const char *why)
{
	warnings_add(&ledger->report->warnings, WARNING_FILTER_UNMATCHED, 1, "%s %s at %s:%zu%s",
		     key, intern_string(&rules->names, rule->selectors[selector]), rules->path,
		     rule->line, why);
}

static void warn_of_selectors(struct ledger *ledger, const struct rules *rules)
{
	bool *is_known = memory_zeroed((size_t)rules->names.count + 1, sizeof(*is_known));

	for (enum facet facet = 0; facet < FACET_COUNT && rules->path; facet++) {
		struct intern known = { 0 };

		if (dataset_source_lacking(ledger->data, facet_kinds[facet].label,
					   ledger->question))
			continue;
		dataset_list_known(ledger->data, facet, &known);
		memset(is_known, 0, rules->names.count + 1);
		is_known[0] = true;
		for (uint32_t id = 0; id <= known.count; id++)
			is_known[rules_find_name(rules, intern_string(&known, id))] = true;
		VECTOR_EACH(rule, &rules->rules) {
			if (!is_known[rule->selectors[facet]])
				warn_about_rule(ledger, rules, rule, facet, facet_kinds[facet].name,
						"");
			is_known[rule->selectors[facet]] = true;
		}
		intern_release(&known);
	}
	free(is_known);
}

/* -A takes in sub-accounts and a table of rates does not, which is easy to forget. */
static void warn_of_parents(struct ledger *ledger, const struct rules *rules)
{
	const struct run_set *set = &ledger->data->runs;
	const struct rule **naming = memory_zeroed((size_t)rules->names.count + 1, sizeof(*naming));

	VECTOR_EACH(rule, &rules->rules)
		if (rule->selectors[FACET_ACCOUNT])
			naming[rule->selectors[FACET_ACCOUNT]] = rule;
	for (uint32_t id = 1; id <= set->labels.count && (rules_fields(rules) & BIT(FIELD_ACCOUNT));
	     id++) {
		const struct labels *labels = run_set_labels(set, id);
		const char *cluster =
			intern_string(&set->values[FIELD_CLUSTER], labels->of[FIELD_CLUSTER]);
		const char *own =
			intern_string(&set->values[FIELD_ACCOUNT], labels->of[FIELD_ACCOUNT]);
		const char *account = own;
		uint32_t name = 0;

		for (int depth = 0; account && !naming[name] && depth < DEEPEST_ACCOUNT; depth++) {
			name = rules_find_name(rules, account);
			if (naming[name] && depth > 0 && ledger->selection.labels[id]) {
				buffer_reset(&ledger->scratch);
				buffer_printf(&ledger->scratch,
					      ", which does not take in its sub-account %s", own);
				warn_about_rule(ledger, rules, naming[name], FACET_ACCOUNT,
						"account", buffer_string(&ledger->scratch));
				naming[name] = NULL;
				break;
			}
			account = account_tree_parent(&ledger->data->accounts, cluster, account,
						      ledger->question->period.window.since);
		}
	}
	free(naming);
}

static bool is_state(struct span name)
{
	enum state_class class = state_class_of(name);

	return (class != STATE_UNKNOWN && class != STATE_PENDING && !span_contains(name, " ")) ||
	       span_is(name, UNKNOWN_NAME);
}

static void warn_of_states(struct ledger *ledger, const struct rules *rates)
{
	VECTOR_EACH(rule, &rates->rules)
		if (rule->selectors[SELECTOR_STATE] &&
		    !is_state(intern_span(&rates->names, rule->selectors[SELECTOR_STATE])))
			warn_about_rule(ledger, rates, rule, SELECTOR_STATE, "state", "");
}

/* For a key that Slurm has no list of: a period must read as one, and anything else be used. */
static void warn_of_other_budgets(struct ledger *ledger, const struct rules *budgets)
{
	const struct key *key = ledger->plan->keys[0];
	struct period_clock clock = { ledger->question->zone, ledger->question->now, 0 };
	bool *is_used = memory_zeroed(budgets->rules.count, sizeof(*is_used));
	struct period period;
	struct error unused;

	VECTOR_EACH(row, &ledger->rows) {
		const struct rule *budget =
			row->keys && row->gpu_seconds ? budget_for(ledger, row->keys) : NULL;

		if (budget)
			is_used[budget - budgets->rules.items] = true;
	}
	VECTOR_EACH(budget, &budgets->rules) {
		const char *name = intern_string(&budgets->names, budget->name);

		if (!budget->selectors[SELECTOR_STATE] || is_used[budget - budgets->rules.items] ||
		    budget_for(ledger, &(struct cell){ CELL_TEXT, .text = name }) != budget)
			continue;
		if (key->is_time ? period_parse(name, &clock, &period, &unused) < 0 ||
					   !period_is_one(key->unit, period.window, clock.zone) ||
					   !span_is_any_case(span_of(period.label), name)
				 : !ledger->plan->top && !ledger->plan->over.name.ptr)
			warn_about_rule(ledger, budgets, budget, SELECTOR_STATE, key->name, "");
	}
	free(is_used);
}

void warn_of_unmatched(struct ledger *ledger)
{
	const struct tables *tables = &ledger->plan->tables;

	warn_of_filter(ledger);
	warn_of_missing_tree(ledger);
	warn_of_selectors(ledger, &tables->rates);
	warn_of_parents(ledger, &tables->rates);
	warn_of_states(ledger, &tables->rates);
	warn_of_selectors(ledger, &tables->capacity);

	/*
	 * Budgets and groups may name people who ran nothing. A typing error shows as GPU time that
	 * no row names.
	 */
	if (ledger->has_time_without_budget) {
		warn_of_selectors(ledger, &tables->budgets);

		warn_of_other_budgets(ledger, &tables->budgets);
	}
	if (ledger->has_time_without_group)
		warn_of_selectors(ledger, &tables->groups);
}
