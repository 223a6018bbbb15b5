/* Typed cells, and the columns that say what they are. */
#pragma once

#include <math.h>

#include "gpuacct/base/period.h"

enum cell_kind {
	CELL_UNKNOWN, /* n/a, null, or an empty field */
	CELL_TEXT,    /* any bytes but NUL */
	CELL_INTEGER,
	CELL_REAL,    /* shown with "%.2f", which rounds as the old script does */
	CELL_MONEY,   /* `integer` hundredths, never to pass through floating point */
	CELL_NUMERAL, /* `text` is an exact decimal number, such as a rate */
	CELL_DATE,    /* `integer` is a calendar day */
};

struct cell {
	enum cell_kind kind;
	uint32_t instant; /* if the text names a time: a second of that time. Else 0 */
	union {
		const char *text;
		int64_t integer;
		double real;
	};
};

enum column_unit {
	UNIT_KEY,
	UNIT_SECONDS,  /* of GPU time, which people read in hours */
	UNIT_DURATION, /* seconds on a clock */
	UNIT_HOURS,
	UNIT_PERCENT,
	UNIT_CHANGE, /* a percentage that people read with its sign */
	UNIT_COUNT,
	UNIT_MONEY,
	UNIT_DATE,
	UNIT_BYTES,  /* which people read in GiB */
	UNIT_JOULES, /* and these in kWh */
};

/* What time a key's cells name. */
enum column_time {
	NAMES_NO_TIME,
	NAMES_INSTANT,
	NAMES_PERIOD,
	NAMES_PART_OF_WEEK, /* a weekday or an hour */
};

/* The measures that a page has words or pictures for. It would rather lead with a later one. */
enum column_topic {
	TOPIC_NONE,
	TOPIC_BUSY,
	TOPIC_CAPACITY,
	TOPIC_UNUSED,
	TOPIC_COST,
	TOPIC_BUDGET,
};

struct column {
	const char *name;    /* in CSV and JSON */
	const char *heading; /* for people; NULL if another column already tells them */
	const char *help;
	enum column_unit unit;
	bool heading_has_unit;

	/* On a narrow screen. */
	unsigned gives_way; /* its turn to be left out of a terminal, from 1; 0 for never */
	bool is_chief;	    /* a mail keeps it if a phone has room */

	/* Of a key. */
	enum column_time time;
	enum period_unit period; /* for NAMES_PERIOD */
	bool splits_capacity;	 /* no GPU is there for two of its values at once */
	bool names_people;	 /* or their work, so a statement does not list what was selected */
	bool is_id;		 /* of a run: useless if cut, and no heading for other rows */
	bool is_detail;		 /* it tells more of a row that other keys have named */
	bool is_quantity;	 /* it is a sum over the row, and tells no rows apart */
	bool has_words;		 /* after each text's NUL comes how a person would say it */
	const char *in_scope;	 /* in a report: its value, if the scope names just one */

	/* Of a measure. */
	enum column_topic topic;
	bool is_figure; /* the one that sums its topic up */
	bool adds_up;	/* over rows, to a subtotal */
	bool is_shared; /* several rows may each have the whole of it */
};

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .kind = CELL_TEXT, .text = text };
}

static inline struct cell cell_time(const char *text, int64_t instant)
{
	return (struct cell){ CELL_TEXT, (uint32_t)GREATER(instant, 0), .text = text };
}

static inline struct cell cell_integer(int64_t integer)
{
	return (struct cell){ .kind = CELL_INTEGER, .integer = integer };
}

static inline struct cell cell_money(int64_t cents)
{
	return (struct cell){ .kind = CELL_MONEY, .integer = cents };
}

static inline struct cell cell_real(double real)
{
	return (struct cell){ .kind = CELL_REAL, .real = real };
}

static inline struct cell cell_hours(int64_t seconds)
{
	return cell_real((double)seconds / 3600);
}

/* Some use of a budget of 0: no figure, but above every one. */
static inline struct cell cell_boundless(void)
{
	return (struct cell){ .kind = CELL_UNKNOWN, .real = INFINITY };
}

static inline bool cell_is_boundless(struct cell cell)
{
	return cell.kind == CELL_UNKNOWN && cell.real == INFINITY;
}

/* Unknown if the whole is 0. */
static inline struct cell cell_percent(int64_t part, int64_t whole)
{
	return whole > 0 ? cell_real((double)part / (double)whole * 100) : (struct cell){ 0 };
}
