/* Reading the conditions of --where. */
#include "gpuacct/base/choice.h"
#include "gpuacct/slurm/hostlist.h"
#include "ledger/plan.h"

static const char *condition_key_at(size_t index)
{
	if (key_at(index))
		return key_at(index)->name;
	return key_at(index - 1) ? job_key.name : NULL;
}

static struct condition *condition_on(struct plan *plan, const struct key *key)
{
	for (size_t i = 0; i < plan->conditions.count; i++)
		if (plan->conditions.items[i].key == key)
			return &plan->conditions.items[i];
	plan->conditions.items[plan->conditions.count].key = key;
	return &plan->conditions.items[plan->conditions.count++];
}

/* Values that mean the same get one spelling. */
static void add_value(struct condition *condition, struct span value)
{
	SCOPED(buffer) spelt = { 0 };

	if (!condition->key->spell || !condition->key->spell(value, &spelt))
		buffer_add(&spelt, value);
	intern_add(&condition->values, buffer_span(&spelt));
}

int plan_add_condition(struct plan *plan, const char *text, struct error *err)
{
	struct span list = span_of(text), name, value;
	struct condition *condition;
	bool has_any = false;
	int index;

	span_split(&list, '=', &name);
	if (!list.ptr)
		return error_usage(err, "\"%.80s\" is not KEY=LIST, such as state=FAILED,TIMEOUT",
				   text);
	index = choice_find(condition_key_at, "key", span_trim(name), err);
	if (index < 0)
		return -1;
	condition = condition_on(plan, key_at((size_t)index) && !key_at((size_t)index)->is_per_run
					       ? key_at((size_t)index)
					       : &job_key);
	list = span_trim(list);
	if (condition->key->is_node && list.len)
		return hostlist_expand(list, &condition->values, err) < 0 ? error_as_usage(err) : 0;
	while (span_split(&list, ',', &value)) {
		has_any |= span_trim(value).len > 0;
		add_value(condition, span_trim(value));
	}
	return has_any ? 0 : error_usage(err, "the list is empty; is a shell variable unset?");
}

void plan_move_filters(struct plan *plan, struct intern names[FACET_COUNT])
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->conditions.count; i++) {
		struct condition condition = plan->conditions.items[i];

		plan->conditions.items[i] = (struct condition){ 0 };
		if (condition.key == plan->each) {
			plan->each_values = condition.values;
			continue;
		}
		if (!condition.key->facet) {
			plan->conditions.items[kept++] = condition;
			continue;
		}
		intern_add_all(&names[key_facet(condition.key)], &condition.values);
		intern_release(&condition.values);
	}
	plan->conditions.count = kept;
}
