/* Windows of time, and the ways to name one. Every error here is a usage error. */
#pragma once

#include "gpuacct/base/zone.h"

/* Half open, so that adjacent windows add up. */
struct window {
	int64_t since, until;
};

static inline struct window window_overlap(struct window a, struct window b)
{
	return (struct window){ GREATER(a.since, b.since), LESSER(a.until, b.until) };
}

/* 0 for a window that is empty or reversed. */
static inline int64_t window_length(struct window window)
{
	return window.until > window.since ? window.until - window.since : 0;
}

static inline bool windows_meet(struct window a, struct window b)
{
	return window_length(window_overlap(a, b)) > 0;
}

static inline bool window_holds(struct window outer, struct window inner)
{
	return window_length(window_overlap(outer, inner)) == window_length(inner);
}

static inline bool window_has(struct window window, int64_t instant)
{
	return window.since <= instant && instant < window.until;
}

#define ALL_TIME ((struct window){ INT64_MIN / 2, INT64_MAX / 2 })

struct period {
	struct window window;
	char label[96];
};

enum period_unit {
	PERIOD_DAY,
	PERIOD_WEEK,
	PERIOD_MONTH,
	PERIOD_QUARTER,
	PERIOD_YEAR,
};

struct period_clock {
	const struct zone *zone;
	int64_t now;
	int year_starts; /* the month in which this-year and last-year begin; 0 means January */
};

/* 2025-02, 2025-Q1, 2024-07..2025-06, last-month and the like. */
int period_parse(const char *text, const struct period_clock *clock, struct period *period,
		 struct error *err);

/* A date, a date and time with or without an offset, or @EPOCH. */
int period_parse_instant(const char *text, const struct zone *zone, int64_t *instant,
			 struct error *err);

/* Any window, checked against the limits and given the shortest label that fits it. */
int period_of_window(struct window window, const struct zone *zone, struct period *period,
		     struct error *err);

/* `days` calendar days up to the latest time of day `at_s` that is not after now. */
int period_recent(int64_t days, int64_t at_s, const struct period_clock *clock,
		  struct period *period, struct error *err);

/* The day, week, month, quarter or year that holds an instant. */
struct period period_around(enum period_unit unit, int64_t instant, const struct zone *zone);

/* The same, but quarters and years follow the clock's fiscal year. */
struct period period_around_fiscal(enum period_unit unit, int64_t instant,
				   const struct period_clock *clock);

/*
 * The period just before, of the same kind and length. If `period` is only the start of what its
 * label names, as this-month is, the result reaches as far into its own.
 */
int period_before(const struct period *period, const struct period_clock *clock,
		  struct period *before, struct error *err);

bool period_is_one(enum period_unit unit, struct window window, const struct zone *zone);

/* A choice_list of last-month and its kin. */
const char *period_name_at(size_t index);
