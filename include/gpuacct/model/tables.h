/* The tables that admins keep in a spreadsheet: see gpuacct-tables(5) and gpuacct-money(7). */
#pragma once

#include "gpuacct/base/map.h"
#include "gpuacct/model/filter.h"
#include "gpuacct/model/rate_terms.h"

/* A selector is a facet, or one of these. */
enum {
	SELECTOR_STATE = FACET_COUNT,
	SELECTOR_RESERVATION,
	SELECTOR_WCKEY,
	SELECTOR_SIZE,
	SELECTOR_COUNT
};

#define MOST_SIZES 1000

struct size_range {
	uint32_t least, most;
};

struct named_size {
	struct size_range range;
	uint32_t name;
};

#define ALWAYS INT64_MIN

/* What one line of a table says. */
struct rule {
	uint32_t selectors[SELECTOR_COUNT]; /* in rules.names, in lower case; 0 matches all */
	bool is_factor;
	int64_t from;
	int64_t until;			  /* where a grant ends; 0 for any other rule */
	bool from_is_wall, until_is_wall; /* until tables_set_zone() */
	struct decimal number;		  /* a rate, a factor, an allowance or a weight */
	struct rate_terms *terms;	  /* of a rate; see rule_terms() */
	struct size_range size;
	int64_t gpus;
	int64_t cents; /* of an adjustment */
	uint32_t note; /* likewise, in rules.names */
	uint32_t name; /* as it was typed: a group, a partition, addresses, or whom an allowance is
			  for */
	size_t line;
};

static inline const struct rate_terms *rule_terms(const struct rule *rate)
{
	return rate->terms ? rate->terms : &terms_per_gpu;
}

/* Rules with the same selectors succeed each other in time. Rates of one `from` are a price. */
struct series {
	size_t first, end;
};

/* All zero is a table that was not given. */
struct rules {
	const char *path;
	const char *row_name; /* what messages call a rule */
	const char *currency; /* the sign that its numbers bear, or NULL */
	struct intern names;
	VECTOR(struct rule) rules; /* by series, then in order of `from` */
	MAP(struct series) series;
	VECTOR(unsigned) shapes;      /* each set of selectors that some rule has, as bits */
	struct instants changes;      /* where some rule begins or ends */
	MAP(struct named_size) sizes; /* that rates select by */
	bool has_per, has_minimum;    /* the columns */
	struct buffer text;	      /* of the rates, as it was read, for the journal */
};

struct tables {
	struct rules rates, groups, budgets, capacity;
	struct rules weights;
	struct rules contacts; /* not indexed, and the names are as they were typed */
	const char *contact_key;
	struct rules adjustments; /* not indexed, and their dates stay wall times */
	const char *adjustment_key;
	const char *budget_key; /* as --by spells it */
	bool budget_is_cost;
	bool has_grants; /* the budgets have the columns for dates */
};

/* The selector for a --by key. The keys that only budgets take share that of the state. */
size_t key_selector(const char *key);
const char *selector_key(size_t selector);

/* FIELD_NONE for those that are read off the allocation. */
enum field selector_label(size_t selector);

/* The selectors that are set, as bits. */
unsigned shape_of(const uint32_t *selectors);

/* A label's text, as keys and selectors have it. */
const char *label_shown(enum field label, const char *text);

/* The same of a run. A reservation whose name nothing tells goes by its id. */
const char *run_label_shown(const struct run_set *set, const struct run *run, enum field label);

/* Call once all rules are in. Two that tie are an error. */
int rules_index(struct rules *rules, struct error *err);

/*
 * Turn the tables' dates into instants. The zone may come from dumps, which are read later. Grants
 * that overlap, or end before they begin, are an error.
 */
int tables_set_zone(struct tables *tables, const struct zone *zone, struct error *err);

/* The rule of a series that is in force at an instant, or NULL. */
const struct rule *rules_in_force(const struct rules *rules,
				  const uint32_t selectors[SELECTOR_COUNT], unsigned shape,
				  bool is_factor, int64_t instant);

/* Whether a rule holds in some of a period. */
bool rule_meets(const struct rules *rules, const struct rule *rule, struct window period);

/* The first rate of a price, from the last, which is what rules_in_force() gives. */
const struct rule *price_first_rate(const struct rules *rates, const struct rule *last);

/* Whether a price is for runs with no GPU, shard or MPS too; and whether any price is. */
bool price_is_for_any_run(const struct rules *rates, const struct rule *last);
bool rates_are_for_any_run(const struct rules *rates);

/* When a budget holds: always, unless it is a grant. */
static inline struct window budget_window(const struct rule *budget)
{
	return budget->until ? (struct window){ budget->from, budget->until } : ALL_TIME;
}

/* The last budget of a name that meets a window, or NULL. The name NULL is the blank row. */
const struct rule *tables_budget(const struct tables *tables, const char *name,
				 struct window window);

/* The row of the weights that is no GPU type. */
#define SHARD_ROW "shard"

/* The weight in a type's own row, or NULL. The type NULL is the blank row. */
const struct decimal *tables_weight(const struct tables *tables, const char *type);

/* The number in rules.names of a name, in any case; 0 if no rule has it. */
uint32_t rules_find_name(const struct rules *rules, const char *name);

/* BIT(field) of the labels that the rules select by. */
unsigned rules_fields(const struct rules *rules);

void rules_release(struct rules *rules);
void tables_release(struct tables *tables);
