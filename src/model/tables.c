#include "gpuacct/model/tables.h"
#include "gpuacct/base/search.h"

struct series_key {
	uint32_t selectors[SELECTOR_COUNT];
	uint32_t is_factor;
};

static struct series_key key_of(const uint32_t *selectors, unsigned shape, bool is_factor)
{
	struct series_key key = { .is_factor = is_factor };

	for (size_t i = 0; i < SELECTOR_COUNT; i++)
		key.selectors[i] = shape & BIT(i) ? selectors[i] : 0;
	return key;
}

unsigned shape_of(const uint32_t *selectors)
{
	unsigned shape = 0;

	for (size_t i = 0; i < SELECTOR_COUNT; i++)
		if (selectors[i])
			shape |= BIT(i);
	return shape;
}

static int by_all_but_size(const struct rule *a, const struct rule *b)
{
	int order = memcmp(a->selectors, b->selectors, SELECTOR_SIZE * sizeof(*a->selectors));

	return order ? order : COMPARE(a->is_factor, b->is_factor);
}

static int by_series(const struct rule *a, const struct rule *b)
{
	int order = by_all_but_size(a, b);

	if (order == 0)
		order = COMPARE(a->size.least, b->size.least);
	return order ? order : COMPARE(a->selectors[SELECTOR_SIZE], b->selectors[SELECTOR_SIZE]);
}

static int by_series_then_time(const void *left, const void *right)
{
	const struct rule *a = left, *b = right;

	int order = by_series(a, b);

	if (order == 0)
		order = COMPARE(a->from, b->from);
	if (order == 0)
		order = terms_compare(rule_terms(a), rule_terms(b));
	return order ? order : COMPARE(a->line, b->line);
}

static const struct facet_kind *selector_kind(size_t selector)
{
	static const struct facet_kind others[] = {
		{ "state", FIELD_STATE, true },
		{ "reservation", FIELD_RESERVATION, false },
		{ "wckey", FIELD_WCKEY, false },
		{ "size", FIELD_NONE, false },
	};

	return selector < FACET_COUNT ? &facet_kinds[selector] : &others[selector - FACET_COUNT];
}

const char *selector_key(size_t selector)
{
	return selector_kind(selector)->name;
}

enum field selector_label(size_t selector)
{
	return selector_kind(selector)->label;
}

size_t key_selector(const char *key)
{
	for (size_t selector = 0; selector < SELECTOR_COUNT; selector++)
		if (strcmp(selector_key(selector), key) == 0)
			return selector;
	return SELECTOR_STATE;
}

/* sacct marks a WCKey that the job got by default with a star. */
const char *label_shown(enum field label, const char *text)
{
	text += label == FIELD_WCKEY && *text == '*';
	return !*text && (label == FIELD_WCKEY || label == FIELD_RESERVATION) ? NO_NAME : text;
}

const char *run_label_shown(const struct run_set *set, const struct run *run, enum field label)
{
	const char *text = run_label(set, run, label);

	if (label == FIELD_RESERVATION && !*text)
		text = run_label(set, run, FIELD_RESERVATION_ID);
	return label_shown(label, text);
}

const struct rule *price_first_rate(const struct rules *rates, const struct rule *last)
{
	const struct rule *first = last;

	while (first > rates->rules.items && first[-1].from == last->from &&
	       by_series(first - 1, last) == 0)
		first--;
	return first;
}

bool price_is_for_any_run(const struct rules *rates, const struct rule *last)
{
	bool mentions_gpus = false;

	for (const struct rule *rate = price_first_rate(rates, last); rate <= last; rate++)
		mentions_gpus |= terms_mention_gpus(rule_terms(rate));
	return rates->has_per && (last->selectors[FACET_PARTITION] || !mentions_gpus);
}

bool rates_are_for_any_run(const struct rules *rates)
{
	VECTOR_EACH(series, &rates->series)
		for (size_t i = series->first; i < series->end; i++) {
			const struct rule *rate = &rates->rules.items[i];

			if (!rate->is_factor &&
			    (i + 1 == series->end || rate[1].from != rate->from) &&
			    price_is_for_any_run(rates, rate))
				return true;
		}
	return false;
}

static int refuse_pair(const struct rules *rules, const struct rule *a, const struct rule *b,
		       const char *fault, const char *remedy, struct error *err)
{
	return error_set(err, "%s:%zu: this %s %s the one on line %zu; %s", rules->path,
			 GREATER(a->line, b->line), a->is_factor ? "factor" : rules->row_name,
			 fault, LESSER(a->line, b->line), remedy);
}

/* Against those before it. In the order of their least sizes, any overlap shows in neighbours. */
static int check_rule(const struct rules *rules, const struct rule *rule, struct error *err)
{
	const struct rule *first = price_first_rate(rules, rule);
	const struct rule *before = rule > rules->rules.items ? rule - 1 : NULL;

	if (rule - first == MOST_RATES_IN_A_PRICE)
		return error_set(err, "%s:%zu: over %d rates in one price, which is the limit",
				 rules->path, rule->line, MOST_RATES_IN_A_PRICE);
	for (const struct rule *other = first; other < rule; other++) {
		if (terms_are_per_same(rule_terms(other), rule_terms(rule)))
			return refuse_pair(rules, other, rule, "ties with",
					   rules->has_per && !rule->is_factor
						   ? "remove one of them, or give it another per"
						   : "remove one of them",
					   err);
		if (rule_terms(other)->has_minimum && rule_terms(rule)->has_minimum)
			return refuse_pair(rules, other, rule, "has a minimum, as has",
					   "give the whole price's on one of its rows", err);
	}
	/* A budget's size is a name, and no range. */
	if (before && rules->sizes.count && before->selectors[SELECTOR_SIZE] &&
	    rule->selectors[SELECTOR_SIZE] && !rule->is_factor &&
	    by_all_but_size(before, rule) == 0 && by_series(before, rule) != 0 &&
	    rule->size.least <= before->size.most)
		return refuse_pair(
			rules, before, rule, "overlaps in size, and so ties, with",
			"give them separate ranges, and to move an edge later, split both there",
			err);
	return 0;
}

int rules_index(struct rules *rules, struct error *err)
{
	bool has_shape[BIT(SELECTOR_COUNT)] = { false };

	MAP_RELEASE(&rules->series);
	rules->shapes.count = rules->changes.count = 0;
	VECTOR_EACH(rule, &rules->rules) {
		*VECTOR_PUSH(&rules->changes) = rule->from;
		if (rule->until)
			*VECTOR_PUSH(&rules->changes) = rule->until;
	}
	instants_sort(&rules->changes);
	VECTOR_SORT(&rules->rules, by_series_then_time);
	for (size_t i = 0, first = 0; i < rules->rules.count; i++) {
		const struct rule *rule = &rules->rules.items[i];
		unsigned shape = shape_of(rule->selectors);
		struct series_key key = key_of(rule->selectors, shape, rule->is_factor);

		if (check_rule(rules, rule, err) < 0)
			return -1;
		if (i + 1 < rules->rules.count && by_series(rule, rule + 1) == 0)
			continue;
		*MAP_ADD(&rules->series, BYTES_OF(key), NULL) = (struct series){ first, i + 1 };
		first = i + 1;
		if (!has_shape[shape])
			*VECTOR_PUSH(&rules->shapes) = shape;
		has_shape[shape] = true;
	}
	return 0;
}

static int check_grants(const struct rules *budgets, struct error *err)
{
	VECTOR_EACH(grant, &budgets->rules)
		if (window_length(budget_window(grant)) == 0)
			return error_set(err,
					 "%s:%zu: this grant ends before it begins; from is its "
					 "first day, and to its last",
					 budgets->path, grant->line);
	VECTOR_EACH(grant, &budgets->rules) {
		const struct rule *before = grant > budgets->rules.items ? grant - 1 : NULL;

		if (before && by_series(before, grant) == 0 &&
		    windows_meet(budget_window(before), budget_window(grant)))
			return error_set(err,
					 "%s:%zu: this budget overlaps the one on line %zu; give "
					 "them separate dates, or add them up in one row",
					 budgets->path, GREATER(grant->line, before->line),
					 LESSER(grant->line, before->line));
	}
	return 0;
}

int tables_set_zone(struct tables *tables, const struct zone *zone, struct error *err)
{
	struct rules *dated[] = { &tables->rates, &tables->capacity, &tables->budgets };

	for (size_t i = 0; i < ARRAY_LEN(dated); i++) {
		VECTOR_EACH(rule, &dated[i]->rules) {
			if (rule->from_is_wall)
				rule->from = zone_first_instant(zone, rule->from);
			if (rule->until_is_wall)
				rule->until = zone_first_instant(zone, rule->until);
			rule->from_is_wall = rule->until_is_wall = false;
		}
		if (rules_index(dated[i], err) < 0)
			return -1;
	}
	return check_grants(&tables->budgets, err);
}

const struct rule *rules_in_force(const struct rules *rules,
				  const uint32_t selectors[SELECTOR_COUNT], unsigned shape,
				  bool is_factor, int64_t instant)
{
	struct series_key key = key_of(selectors, shape, is_factor);
	const struct series *series = MAP_FIND(&rules->series, BYTES_OF(key));
	const struct rule *rule;

	/* A name that no rule has is 0, and must not find the series of a smaller shape. */
	if (!series || shape_of(key.selectors) != shape)
		return NULL;
	rule = &rules->rules.items[series->first];
	rule += LAST_BEGUN(rule, series->end - series->first, from, instant);
	return rule->from <= instant ? rule : NULL;
}

bool rule_meets(const struct rules *rules, const struct rule *rule, struct window period)
{
	const struct rule *latest =
		rules_in_force(rules, rule->selectors, shape_of(rule->selectors), rule->is_factor,
			       GREATER(rule->from, period.since));

	return latest && latest->from == rule->from && rule->from < period.until &&
	       windows_meet(budget_window(rule), period);
}

const struct rule *tables_budget(const struct tables *tables, const char *name,
				 struct window window)
{
	const size_t selector = key_selector(tables->budget_key);
	uint32_t selectors[SELECTOR_COUNT] = { 0 };
	const struct rule *rule;

	selectors[selector] = name ? rules_find_name(&tables->budgets, name) : 0;
	rule = rules_in_force(&tables->budgets, selectors, name ? BIT(selector) : 0, false,
			      window.until - 1);
	return rule && budget_window(rule).until > window.since ? rule : NULL;
}

const struct decimal *tables_weight(const struct tables *tables, const char *type)
{
	uint32_t selectors[SELECTOR_COUNT] = { 0 };
	const struct rule *rule;

	selectors[FACET_GPU_TYPE] = type ? rules_find_name(&tables->weights, type) : 0;
	rule = rules_in_force(&tables->weights, selectors, type ? BIT(FACET_GPU_TYPE) : 0, false,
			      0);
	return rule ? &rule->number : NULL;
}

uint32_t rules_find_name(const struct rules *rules, const char *name)
{
	OWNED char *spelt = name_in_lower_case(span_of(name));

	return intern_find(&rules->names, span_of(spelt));
}

unsigned rules_fields(const struct rules *rules)
{
	unsigned fields = 0;

	VECTOR_EACH(shape, &rules->shapes)
		for (size_t i = 0; i < SELECTOR_COUNT; i++)
			if (*shape & BIT(i))
				fields |= BIT(selector_label(i));
	return fields & OPTIONAL_FIELDS;
}

void rules_release(struct rules *rules)
{
	intern_release(&rules->names);
	MAP_RELEASE(&rules->series);
	MAP_RELEASE(&rules->sizes);
	VECTOR_EACH(rule, &rules->rules)
		free(rule->terms);
	free(rules->rules.items);
	free(rules->shapes.items);
	free(rules->changes.items);
	buffer_release(&rules->text);
	*rules = (struct rules){ 0 };
}

void tables_release(struct tables *tables)
{
	rules_release(&tables->rates);
	rules_release(&tables->groups);
	rules_release(&tables->weights);
	rules_release(&tables->budgets);
	rules_release(&tables->capacity);
	rules_release(&tables->contacts);
	rules_release(&tables->adjustments);
}
