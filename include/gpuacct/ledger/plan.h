/* From runs and capacity to a report. Nothing here reads or writes a file. */
#pragma once

#include "gpuacct/ledger/report.h"
#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"

#define MOST_KEYS 16

/* How to add up. All zero is the list of users. */
struct plan {
	const struct key *keys[MOST_KEYS];
	size_t key_count;
	unsigned measures; /* BIT(number) of each that --show named */
	int64_t top;	   /* 0 for all rows */
	bool is_unclipped; /* count whole every run that touches the window */
	bool wants_trend;
	struct tables tables;
	struct wording wording;
};

/* The choice_lists of --by and --show, and what they choose. */
const char *key_name_at(size_t index);
const char *measure_name_at(size_t index);
void plan_add_key(struct plan *plan, size_t index);

/* Whether the question has a use for a table, and so for the configured one. */
bool plan_needs_budgets(const struct plan *plan);
bool plan_needs_groups(const struct plan *plan);
bool plan_needs_rates(const struct plan *plan);

/* Fill in the keys that the tables imply. Keys and tables that do not go together are a usage
 * error. */
int plan_complete(struct plan *plan, struct error *err);

/* What the plan needs from the sources: BIT(field), BIT(facet) of capacity, and the tree. */
unsigned plan_fields(const struct plan *plan);
unsigned plan_capacity_facets(const struct plan *plan);
bool plan_needs_accounts(const struct plan *plan);
bool plan_needs_types(const struct plan *plan);

/* The time that a report on this period needs runs of: it reaches back to its grants' first day. */
struct window plan_grants_reach(const struct plan *plan, struct window period);

bool plan_has_key_column(const struct plan *plan, const char *name);

/* Whether each run gets its own row. */
bool plan_is_per_run(const struct plan *plan);

/* The names that its tables select by, each of which should be known. */
void plan_add_names(const struct plan *plan, struct filter *names);

/* The runs must be merged. The report points into all three. Release it after a failure too. */
int build_report(const struct dataset *data, const struct question *question,
		 const struct plan *plan, struct report *report, struct error *err);
