/* What only rates can name, and no job has. It is probably a typing error, and would be free. */
#include "gpuacct/slurm/resources.h"
#include "ledger/warnings/warnings.h"

void warn_about_rule(struct warnings *warnings, const struct rules *rules, const struct rule *rule,
		     size_t selector, const char *key, const char *why)
{
	warnings_add(warnings, WARNING_FILTER_UNMATCHED, 1, "%s %s at %s:%zu%s", key,
		     intern_string(&rules->names, rule->selectors[selector]), rules->path,
		     rule->line, why);
}

static bool is_held_by_any(const struct run_set *set, const char *resource)
{
	struct error unused;
	uint64_t amount = 0;

	for (uint32_t id = 1; id <= set->allocations.count && amount == 0; id++)
		tres_amount(intern_span(&set->allocations.keys, id), resource, &amount, &unused);
	return amount > 0;
}

static void warn_of_units(const struct tally *tally, const struct rules *rates,
			  struct warnings *warnings)
{
	const struct run_set *set = &tally->data->runs;
	SCOPED(intern) tried = { 0 };

	intern_add_string(&tried, GPU_RESOURCE);
	VECTOR_EACH(rule, &rates->rules) {
		if (!rule->terms || !rule_meets(rates, rule, tally->question->period.window))
			continue;
		for (size_t i = 0; i < rule->terms->unit_count; i++) {
			const struct rate_unit *unit = &rule->terms->units[i];

			if (!intern_has(&tried, unit->resource) &&
			    !is_held_by_any(set, unit->resource))
				warnings_add(warnings, WARNING_FILTER_UNMATCHED, 1,
					     "per %s at %s:%zu", unit->spelt, rates->path,
					     rule->line);
			intern_add_string(&tried, unit->resource);
		}
	}
}

bool *labels_of_period(const struct tally *tally)
{
	const struct run_set *set = &tally->data->runs;
	bool *occurs = memory_zeroed((size_t)set->labels.count + 1, sizeof(*occurs));

	VECTOR_EACH(run, &set->runs)
		occurs[run->labels] |=
			windows_meet(run_window(run), tally->question->period.window);
	return occurs;
}

static bool has_unnamed(const struct tally *tally, const struct rules *rates, enum field label)
{
	const struct run_set *set = &tally->data->runs;
	OWNED bool *occurs = labels_of_period(tally);

	for (uint32_t id = 1; id <= set->labels.count; id++) {
		const char *value =
			label_shown(label, run_label(set, &(struct run){ .labels = id }, label));

		if (occurs[id] && strcmp(value, NO_NAME) != 0 && !rules_find_name(rates, value))
			return true;
	}
	return false;
}

/* These come and go, so a slip shows only where some job has a name that no row has. */
static void warn_of_labels(const struct tally *tally, const struct rules *rates, size_t selector,
			   struct warnings *warnings)
{
	const enum field label = selector_label(selector);
	const struct intern *values = &tally->data->runs.values[label];
	OWNED bool *is_known = memory_zeroed((size_t)rates->names.count + 1, sizeof(*is_known));

	if (!(rules_fields(rates) & BIT(label)) || !has_unnamed(tally, rates, label))
		return;
	for (uint32_t id = 1; id <= values->count; id++)
		is_known[rules_find_name(rates, label_shown(label, intern_string(values, id)))] =
			true;
	is_known[0] = true;
	is_known[rules_find_name(rates, NO_NAME)] = true;
	VECTOR_EACH(rule, &rates->rules) {
		const uint32_t name = rule->selectors[selector];

		if (is_known[name] || !rule_meets(rates, rule, tally->question->period.window))
			continue;
		warn_about_rule(warnings, rates, rule, selector, selector_key(selector), "");
		is_known[name] = true;
	}
}

/* In a period with no job at all, nothing can be told. */
void warn_of_rates(const struct tally *tally, struct warnings *warnings)
{
	const struct rules *rates = &tally->request.tables->rates;

	if (!rates->path || tally->data->runs.allocations.count == 0)
		return;
	warn_of_units(tally, rates, warnings);
	warn_of_labels(tally, rates, SELECTOR_RESERVATION, warnings);
	warn_of_labels(tally, rates, SELECTOR_WCKEY, warnings);
}
