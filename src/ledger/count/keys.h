/* A key of --by and --where, and reading its value off a piece. */
#pragma once

#include "gpuacct/ledger/cell.h"
#include "gpuacct/ledger/keys.h"
#include "gpuacct/model/dataset.h"
#include "gpuacct/model/resolved_capacity.h"
#include "gpuacct/model/tables.h"
#include "ledger/count/piece.h"

#define MOST_KEY_CELLS (MOST_KEYS + 8)

#define QUANTITY_PLACES 6
#define NO_QUANTITY "0.000000"

/* What keys need beside a piece. Set the members up to `is_transient`, and leave the rest zero. */
struct key_reader {
	const struct dataset *data;
	const struct zone *zone;
	const struct tables *tables;
	struct intern *texts; /* takes the text that the dataset does not hold */
	bool is_transient;    /* a run's id and times need last only until the next run's */

	bool has_time_without_group;
	MAP(const char *) groups, holders; /* as far as they were looked up */
	MAP(int64_t) grants;
	const struct key *budgets_key; /* likewise */
	struct time_text times[2];
	struct buffer scratch;
};

struct key {
	const char *name;
	/* Text must be key_text()'s: within a tally, rows are told apart by the pointer. */
	void (*fill)(struct key_reader *reader, const struct key *key, const struct piece *piece,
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

/* Whether a condition on it leaves out jobs that shared the capacity. */
static inline bool key_picks_jobs(const struct key *key)
{
	return !key->is_node && !key->is_time;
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
const struct key *key_at(size_t index); /* NULL past the last */
const struct key *key_named(const char *name);
extern const struct key job_key;	    /* only for --where */
extern const struct key line_key;	    /* the rate, under a table with per or minimum */
extern const struct key budget_account_key; /* the nearest account that has a budget */
struct span weekday_name(int weekday);	    /* as the key spells it */
/* BIT(field) of what a source must have. */
unsigned key_fields(const struct key *key, const struct tables *tables);
bool keys_have(const struct keys *keys, const char *name);

/* key_reader.c */
void keys_fill(const struct keys *keys, struct key_reader *reader, const struct piece *piece,
	       struct cell *cells);
void keys_fill_others(const struct keys *keys, struct cell *cells); /* of the folded row */
size_t keys_width(const struct keys *keys);
int key_cells_compare(const struct cell *a, const struct cell *b, size_t count);
/* The text of a number lasts until `scratch` is next used. */
const char *key_cell_text(const struct cell *cell, struct buffer *scratch);
/* The one pointer that a key's cells hold for a name. "" reads as "unknown". */
const char *key_text(struct key_reader *reader, const struct key *key, const char *name);
/* The same, but NULL if no cell can have held it so far. */
const char *key_find_text(const struct key_reader *reader, const struct key *key, const char *name);
void key_reader_release(struct key_reader *reader);

/* owners.c: the fill() of the keys that follow the account tree. */
void owners_fill_group(struct key_reader *reader, const struct key *key, const struct piece *piece,
		       struct cell *cells);
void owners_fill_budget_holder(struct key_reader *reader, const struct key *key,
			       const struct piece *piece, struct cell *cells);
