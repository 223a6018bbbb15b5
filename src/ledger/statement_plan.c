/* What --each changes in a plan, and how a statement says what it is about. */
#include "gpuacct/base/choice.h"
#include "ledger/ledger.h"

#define PEOPLE_FACETS (BIT(FACET_USER) | BIT(FACET_ACCOUNT))

CHOICE_LIST(each_key_at, "user", "account", "group")

void plan_set_each(struct plan *plan, size_t index)
{
	plan->each = key_named(each_key_at(index));
}

const char *plan_each_name(const struct plan *plan)
{
	return plan->each ? plan->each->name : NULL;
}

void statements_plan_whole(struct plan *plan)
{
	plan->keys[0] = plan->each;
	plan->key_count = 1;
	plan->top = 0;
	plan->sort = plan->over = (struct named_column){ 0 };
	plan->wants_trend = false;
}

static bool names_people(const struct key *key)
{
	return key == &job_key || key == key_named("name") || key == key_named("group");
}

void statement_describe(const struct ledger *ledger, struct buffer *out)
{
	const struct filter *filter = &ledger->question->filter;
	const struct key *each = ledger->plan->statement->key;
	/* Under a budget, -A may leave out some of a statement's sub-accounts. */
	unsigned narrowed = filter_facets(filter) & PEOPLE_FACETS &
			    (each == &budget_account_key ? ~0U : ~each->facet);
	struct buffer others = { 0 };
	struct plan listed = { 0 };

	buffer_printf(out, "%s %s", each->name, intern_string(&ledger->plan->statement->values, 1));
	filter_describe(filter, ~PEOPLE_FACETS, &others);
	if (others.len)
		buffer_join(out, "; ", others.data);
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (narrowed & BIT(facet))
			buffer_printf(out, "; selected %ss", facet_kinds[facet].name);
	for (size_t i = 0; i < ledger->plan->condition_count; i++) {
		const struct condition *condition = &ledger->plan->conditions[i];

		if (condition->key != each && names_people(condition->key))
			buffer_printf(out, "; selected %ss", condition->key->name);
		else if (condition->key != each)
			listed.conditions[listed.condition_count++] = *condition;
	}
	where_describe(&listed, out);
	buffer_release(&others);
}
