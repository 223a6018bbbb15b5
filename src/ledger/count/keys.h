/* A key of --by and --where. keys.c has their table. */
#pragma once

#include "gpuacct/ledger/plan.h"
#include "gpuacct/model/resolved_capacity.h"

struct ledger;
struct piece;

/* The time keys are the period_units, and then those that come round again. */
enum {
	TIME_WEEKDAY = PERIOD_YEAR + 1,
	TIME_HOUR,
	TIME_UNIT_COUNT
};

struct key {
	const char *name;
	/* Text must be interned: rows are told apart by the pointer. */
	void (*fill)(struct ledger *ledger, const struct key *key, const struct piece *piece,
		     struct cell *cells);
	struct column column;
	const struct column *columns; /* in place of `column`, for a key with several */
	size_t column_count;
	unsigned fields;   /* BIT(field) of what a source must have */
	unsigned optional; /* and of what is shown if it has it */
	unsigned facet;	   /* BIT(facet), if a filter has the same meaning */
	bool is_label;	   /* its value is this label of the run */
	enum field label;
	bool is_per_run; /* no two runs share a row, however alike they are */
	bool is_integer;
	bool is_node;
	bool is_price;
	bool is_time;
	unsigned unit; /* of time */
	/* For --where: add a value as the cells spell it, or return false to leave it as it is. */
	bool (*spell)(struct span value, struct buffer *out);
};

/* When a key's value is first known. */
enum key_stage {
	STAGE_STEP,
	STAGE_PIECE,
	STAGE_PRICE
};

static inline enum key_stage key_stage(const struct key *key)
{
	if (key->is_time)
		return STAGE_STEP;
	return key->is_price ? STAGE_PRICE : STAGE_PIECE;
}

static inline bool key_names_dates(const struct key *key)
{
	return key->is_time && key->unit <= PERIOD_YEAR;
}

/* The bit of what it splits capacity by, or 0. */
static inline unsigned key_split(const struct key *key)
{
	return key->is_node ? BY_NODE : key->facet & CAPACITY_FACETS;
}

static inline size_t key_width(const struct key *key)
{
	return key->columns ? key->column_count : 1;
}

/* Only for a key that has one. */
static inline enum facet key_facet(const struct key *key)
{
	return (enum facet)__builtin_ctz(key->facet);
}

/* keys.c */
const struct key *key_at(size_t index);
/* The one pointer that a key's cells hold for a name. */
const char *key_text(struct ledger *ledger, const struct key *key, const char *name);
extern const struct key job_key;       /* only for --where */
struct span weekday_name(int weekday); /* as the key spells it */

/* plan.c */
const struct key *key_named(const char *name);
bool key_shows_column(const struct key *key, const char *name);
