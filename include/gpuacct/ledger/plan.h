/* From runs and capacity to a report. Nothing here reads or writes a file. */
#pragma once

#include "gpuacct/ledger/keys.h"
#include "gpuacct/ledger/report.h"
#include "gpuacct/model/dataset.h"
#include "gpuacct/model/tables.h"

/* From --sort or --over. plan_complete() fills in all but the name, which is NULL for none. */
struct named_column {
	struct span name;
	size_t index;
	bool is_in_hours; /* the name has _hours for the column's _seconds */
	enum column_topic topic;
};

/* How to add up. All zero is the list of users. */
struct plan {
	struct keys keys;
	unsigned measures; /* BIT(number) of each that --show named */
	int64_t top;	   /* 0 for all rows */
	bool is_unclipped; /* count whole every run that touches the window */
	bool wants_trend;
	bool takes_rows_in_turn; /* whoever reads the report is done with a row by the next */
	int year_starts;	 /* as in a period_clock */
	struct conditions conditions;
	struct named_column sort, over;
	double threshold; /* rows with less than this in `over` are folded */
	bool compares;
	struct period earlier; /* to compare with */
	struct tables tables;
	const struct key *each;	   /* of --each, or NULL */
	struct intern each_values; /* what --where lists for that key: they pick statements */
	const struct condition *statement; /* a statement's condition on that key */
	struct allotments *allotments;	   /* and the cents that the whole report gave each */
	const struct key *payer;	   /* under --show due; else NULL */
	const struct bills *bills; /* and by the time of the report, the lines of its month */
	struct wording wording;
};

/* The choice_lists of --by and --show, and what they choose. */
const char *key_name_at(size_t index);
const char *measure_name_at(size_t index);

/* As --show busy does. */
void plan_show_busy(struct plan *plan);
void plan_add_key(struct plan *plan, size_t index);

/* As --show due does; whether it was given; and once the plan is complete, the payers' key. */
void plan_show_due(struct plan *plan);
bool plan_shows_due(const struct plan *plan);
const char *plan_payer_name(const struct plan *plan);

/* The same for --each. The name is NULL without it. */
const char *each_key_at(size_t index);
void plan_set_each(struct plan *plan, size_t index);
const char *plan_each_name(const struct plan *plan);

/* Take the KEY=LIST of --where, or the COLUMN=NUMBER of --over, which must outlast the plan. */
int plan_add_condition(struct plan *plan, const char *text, struct error *err);
int plan_set_threshold(struct plan *plan, const char *text, struct error *err);

/* Move to `names` the conditions that mean the same as a filter. */
void plan_move_filters(struct plan *plan, struct intern names[FACET_COUNT]);

/* What --where lists for a key, or NULL. */
const struct intern *plan_values_of(const struct plan *plan, const char *key);

void plan_release(struct plan *plan);

/* Whether the question has a use for a table, and so for the configured one. */
bool plan_needs_budgets(const struct plan *plan);
bool plan_needs_groups(const struct plan *plan);
bool plan_needs_weights(const struct plan *plan);
bool plan_needs_rates(const struct plan *plan);

/*
 * Fill in the keys that the tables imply. Keys and tables that do not go together are a usage
 * error.
 */
int plan_complete(struct plan *plan, struct error *err);

/* What the plan needs from the sources: BIT(field), BIT(facet) of capacity, and the tree. */
unsigned plan_fields(const struct plan *plan);
unsigned plan_capacity_facets(const struct plan *plan);
bool plan_needs_accounts(const struct plan *plan);
bool plan_needs_types(const struct plan *plan);
bool plan_needs_nodes(const struct plan *plan);
bool plan_needs_causes(const struct plan *plan);

/* A usage error if the plan does not go with a filter, be it typed or a dump's. */
int plan_check_filter(const struct plan *plan, const struct filter *filter, struct error *err);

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
