#include "gpuacct/tables/capacity_table.h"

#define MOST_ROWS 10000 /* every pair is compared */

/* Until the next rule of its series, which follows it in the table. */
static struct window window_of(const struct rules *table, const struct rule *rule)
{
	bool has_successor =
		rule + 1 < table->rules.items + table->rules.count &&
		memcmp(rule->selectors, rule[1].selectors, sizeof(rule->selectors)) == 0;

	return (struct window){ rule->from, has_successor ? rule[1].from : INT64_MAX };
}

static bool overlap(const struct rules *table, const struct rule *a, const struct rule *b)
{
	struct window both = window_overlap(window_of(table, a), window_of(table, b));

	for (size_t i = 0; i < SELECTOR_COUNT; i++)
		if (a->selectors[i] && b->selectors[i] && a->selectors[i] != b->selectors[i])
			return false;
	return a->gpus && b->gpus && both.since < both.until;
}

static int check_table(const struct rules *table, struct error *err)
{
	if (table->rules.count > MOST_ROWS)
		return error_set(err, "%s: over %d rows, which is the limit", table->path,
				 MOST_ROWS);
	VECTOR_EACH(rule, &table->rules) {
		if (!rule->selectors[FACET_CLUSTER] !=
		    !table->rules.items[0].selectors[FACET_CLUSTER])
			return error_set(err, "%s:%zu: name a cluster in every row, or in none",
					 table->path, rule->line);
		for (const struct rule *earlier = table->rules.items; earlier < rule; earlier++)
			if (overlap(table, earlier, rule))
				return error_set(
					err,
					"%s:%zu: this row overlaps line %zu, and rows add up; give "
					"both "
					"the same selectors, or end one with a row of 0 GPUs",
					table->path, GREATER(rule->line, earlier->line),
					LESSER(rule->line, earlier->line));
	}
	return 0;
}

static void add_cluster(struct capacity *capacity, const struct rules *table, uint32_t cluster,
			struct capacity_snapshot frame)
{
	struct intern *names = &capacity->names;
	int64_t first = INT64_MAX;

	frame.cluster = intern_add(names, intern_span(&table->names, cluster));
	frame.facets = BIT(FACET_PARTITION) | BIT(FACET_GPU_TYPE);
	VECTOR_EACH(rule, &table->rules) {
		if (rule->selectors[FACET_CLUSTER] != cluster)
			continue;
		first = LESSER(first, rule->from);
		for (enum facet facet = 0; facet < FACET_COUNT; facet++)
			if (!rule->selectors[facet] && rule->gpus &&
			    windows_meet(window_of(table, rule), frame.window))
				frame.facets &= ~BIT(facet);
	}
	/* Time before the first row is left uncovered, so that it is filled in as a guess. */
	frame.window.since = GREATER(frame.window.since, first);
	frame.window.until = GREATER(frame.window.until, frame.window.since + 1);
	capacity_add_snapshot(capacity, frame);

	VECTOR_EACH(rule, &table->rules) {
		struct capacity_span span = {
			window_of(table, rule),
			rule->gpus,
			.type = intern_add(
				names, intern_span(&table->names, rule->selectors[FACET_GPU_TYPE])),
		};

		if (rule->selectors[FACET_CLUSTER] != cluster)
			continue;
		capacity_add_span(capacity, span);
		span.partitions = intern_add(names, intern_span(&table->names, rule->name));
		if (span.partitions)
			capacity_add_span(capacity, span);
	}
}

int capacity_add_table(struct capacity *capacity, const struct rules *table,
		       struct capacity_snapshot frame, struct error *err)
{
	if (check_table(table, err) < 0)
		return -1;
	/* The rules are sorted by their selectors, of which the cluster is the first. */
	VECTOR_EACH(rule, &table->rules)
		if (rule == table->rules.items ||
		    rule->selectors[FACET_CLUSTER] != rule[-1].selectors[FACET_CLUSTER])
			add_cluster(capacity, table, rule->selectors[FACET_CLUSTER], frame);
	return 0;
}
