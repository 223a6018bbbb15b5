/* The columns that each kind of table may have, and which of them a header names. */
#pragma once

#include "gpuacct/input/sheet.h"
#include "gpuacct/tables/table_file.h"

enum table_use {
	USE_SELECTOR,
	USE_FROM,
	USE_TO,
	USE_NOTE,
	USE_PER,
	USE_ROUND,
	USE_MINIMUM,
	USE_NAME, /* and those after it are values */
	USE_AMOUNT,
	USE_SUM, /* of money, which may be negative */
	USE_FACTOR,
	USE_WEIGHT,
	USE_GPUS
};

static inline bool use_is_date(enum table_use use)
{
	return use == USE_FROM || use == USE_TO;
}

static inline bool use_is_term(enum table_use use)
{
	return use >= USE_PER && use <= USE_MINIMUM;
}

/* Whether a column gives what a row says, rather than what it is about. */
static inline bool use_is_value(enum table_use use)
{
	return use >= USE_NAME;
}

static inline bool use_is_number(enum table_use use)
{
	return use_is_value(use) && use != USE_NAME;
}

struct table_column {
	const char *name;
	enum table_use use;
	const char *key; /* for a selector: the --by key of the same meaning */
};

struct table_form {
	const struct table_column *columns;
	choice_list *names;
	const char *value;    /* what each row must give */
	const char *row_name; /* for messages */
	size_t offset;	      /* of its rules in struct tables */
};

extern const struct table_form table_forms[TABLE_KIND_COUNT];

/* Set the column under each heading, and in `tables` what a budget or contact is keyed by. */
int table_header_read(const struct sheet *sheet, enum table_kind kind,
		      const struct table_column **columns, struct tables *tables,
		      struct error *err);
