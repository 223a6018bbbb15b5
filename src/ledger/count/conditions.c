/* --where: which values of a key count, and which of them nothing had. */
#include "gpuacct/base/choice.h"
#include "gpuacct/slurm/hostlist.h"
#include "ledger/ledger.h"

enum {
	MOST_VALUES_DESCRIBED = 20
};

static const char *condition_key_at(size_t index)
{
	if (key_at(index))
		return key_at(index)->name;
	return key_at(index - 1) ? job_key.name : NULL;
}

static struct condition *condition_on(struct plan *plan, const struct key *key)
{
	for (size_t i = 0; i < plan->condition_count; i++)
		if (plan->conditions[i].key == key)
			return &plan->conditions[i];
	plan->conditions[plan->condition_count].key = key;
	return &plan->conditions[plan->condition_count++];
}

/* Values that mean the same get one spelling. */
static void add_value(struct condition *condition, struct span value)
{
	struct buffer spelt = { 0 };

	if (!condition->key->spell || !condition->key->spell(value, &spelt))
		buffer_add(&spelt, value);
	intern_add(&condition->values, buffer_span(&spelt));
	buffer_release(&spelt);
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

	for (size_t i = 0; i < plan->condition_count; i++) {
		struct condition condition = plan->conditions[i];

		plan->conditions[i] = (struct condition){ 0 };
		if (condition.key == plan->each) {
			plan->each_values = condition.values;
			continue;
		}
		if (!condition.key->facet) {
			plan->conditions[kept++] = condition;
			continue;
		}
		intern_add_all(&names[key_facet(condition.key)], &condition.values);
		intern_release(&condition.values);
	}
	plan->condition_count = kept;
}

const struct intern *plan_values_of(const struct plan *plan, const char *key)
{
	for (size_t i = 0; i < plan->condition_count; i++)
		if (strcmp(plan->conditions[i].key->name, key) == 0)
			return &plan->conditions[i].values;
	return NULL;
}

void where_describe(const struct plan *plan, struct buffer *out)
{
	for (size_t i = 0; i < plan->condition_count; i++) {
		const struct intern *values = &plan->conditions[i].values;

		buffer_join(out, "; ", plan->conditions[i].key->name);
		for (uint32_t id = 1; id <= LESSER(values->count, MOST_VALUES_DESCRIBED); id++)
			buffer_printf(out, "%s %s", id > 1 ? "," : "", intern_string(values, id));
		if (values->count > MOST_VALUES_DESCRIBED)
			buffer_printf(out, " and %u more", values->count - MOST_VALUES_DESCRIBED);
	}
}

static bool note_match(struct ledger *ledger, size_t index, struct span text)
{
	const struct intern *values = &ledger->plan->conditions[index].values;
	uint32_t id = intern_find(values, text);

	if (!ledger->is_matched[index])
		ledger->is_matched[index] = memory_zeroed((size_t)values->count + 1, sizeof(bool));
	ledger->is_matched[index][id] = true;
	return id != 0;
}

static bool cell_passes(struct ledger *ledger, size_t index, struct cell cell)
{
	struct span rest, whole_job;
	bool passes;

	if (cell.kind == CELL_UNKNOWN)
		return false;
	rest = span_of(row_cells_key_text(ledger, &cell));
	passes = note_match(ledger, index, rest);
	/* 123 takes in the tasks 123_4 and the components 123+1. */
	if (ledger->plan->conditions[index].key == &job_key) {
		whole_job = (struct span){ rest.ptr, strcspn(rest.ptr, "_+") };
		passes |= note_match(ledger, index, whole_job);
	}
	return passes;
}

/* Every condition is tried, so that only a value that nothing has is left unmatched. */
bool where_passes(struct ledger *ledger, const struct piece *piece, enum key_stage stage)
{
	bool passes = true;

	for (size_t i = 0; i < ledger->plan->condition_count; i++) {
		const struct key *key = ledger->plan->conditions[i].key;
		struct cell cell;

		if (key_stage(key) != stage)
			continue;
		key->fill(ledger, key, piece, &cell);
		passes &= cell_passes(ledger, i, cell);
	}
	return passes;
}

static bool is_matched(const struct ledger *ledger, size_t index, uint32_t id)
{
	return ledger && ledger->is_matched[index] && ledger->is_matched[index][id];
}

void where_warn(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->plan->condition_count; i++) {
		const struct condition *condition = &ledger->plan->conditions[i];

		for (uint32_t id = 1; id <= condition->values.count; id++) {
			const char *value = intern_string(&condition->values, id);

			if (!is_matched(ledger, i, id) && !is_matched(ledger->earlier, i, id) &&
			    !(condition->key->is_node && nodes_has(ledger, value)))
				warnings_add(&ledger->report->warnings, WARNING_FILTER_UNMATCHED, 1,
					     "%s %s", condition->key->name, value);
		}
	}
}

void where_release(struct ledger *ledger)
{
	for (size_t i = 0; i < ARRAY_LEN(ledger->is_matched); i++)
		free(ledger->is_matched[i]);
	free(ledger->is_run_counted);
}
