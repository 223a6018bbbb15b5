/* Times as ISO 8601 and sacct spell them, for the command line and for files alike. */
#pragma once

#include <endian.h>

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/macros.h"
#include "gpuacct/base/speed.h"

struct spelt_time {
	int64_t wall; /* midnight if it has no time of day */
	bool has_seconds;
	bool has_offset; /* then the instant is wall - offset_s */
	int64_t offset_s;
};

/*
 * Take H:MM[:SS] into `wall`, whatever the hour. People may type one digit for two, but in a
 * file that shows a cut, so `least_digits` is 1 or 2.
 */
bool iso_take_clock(struct span *rest, size_t least_digits, struct spelt_time *time);

/* Take Z or +HH[[:]MM], if that is next. False if it is malformed. */
bool iso_take_offset(struct span *rest, size_t least_digits, struct spelt_time *time);

/* The rest reads only sacct's own spellings, eight bytes at a time. */

/* The months that were met, by their last digit. All zero to begin with. */
struct iso_months {
	struct iso_month {
		uint64_t text;
		int64_t wall;
		unsigned days;
	} known[16];
};

static ALWAYS_INLINE uint64_t load_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

/* Match eight bytes against a pattern in which 0 is any digit. *digits has their values. */
static ALWAYS_INLINE bool match_digits(const char *text, const char *pattern, uint64_t *digits)
{
	const uint64_t ones = 0x0101010101010101U, wanted = load_word(pattern);
	/* Of the pattern's bytes, only 0 has neither of these bits. */
	uint64_t is_mark = (wanted >> 3 | wanted >> 2) & ones;

	*digits = load_word(text) ^ wanted;
	return (((*digits + 0x76 * ones + 9 * is_mark) | *digits) & 0x80 * ones) == 0;
}

static ALWAYS_INLINE bool iso_read_exact_clock(const char *text, int64_t *seconds)
{
	uint64_t digits, hour, minute, second;

	if (!match_digits(text, "00:00:00", &digits))
		return false;
	digits = digits * 10 + (digits >> 8);
	hour = digits & 0xff;
	minute = digits >> 24 & 0xff;
	second = digits >> 48 & 0xff;
	*seconds = (int64_t)(hour * 3600 + minute * 60 + second);
	return hour < 24 && minute < 60 && second < 60;
}

/* Over 99 unless both are digits. */
static ALWAYS_INLINE unsigned read_pair(const char *text)
{
	return is_digit(text[0]) && is_digit(text[1])
		       ? (unsigned)((text[0] - '0') * 10 + text[1] - '0')
		       : 100;
}

static RARELY_CALLED __attribute__((unused)) bool learn_month(struct iso_month *known,
							      const char *text)
{
	struct date first = { (int)(read_pair(text) * 100 + read_pair(text + 2)),
			      (int)read_pair(text + 5), 1 };
	uint64_t digits;

	if (!match_digits(text, "0000-00-", &digits) || !calendar_is_valid(first))
		return false;
	*known = (struct iso_month){ load_word(text), calendar_day(first) * DAY_S,
				     (unsigned)calendar_days_in_month(first.year, first.month) };
	return true;
}

/* sacct's own spelling: 2025-03-10T14:05:00. */
static ALWAYS_INLINE bool iso_read_exact(struct iso_months *months, struct span cell, int64_t *wall)
{
	struct iso_month *month;
	unsigned day;

	if (cell.len != 19 || (cell.ptr[10] != 'T' && cell.ptr[10] != ' ') ||
	    !iso_read_exact_clock(cell.ptr + 11, wall))
		return false;
	month = &months->known[(size_t)cell.ptr[6] % ARRAY_LEN(months->known)];
	if (month->text != load_word(cell.ptr) && !learn_month(month, cell.ptr))
		return false;
	day = read_pair(cell.ptr + 8) - 1;
	*wall += month->wall + day * DAY_S;
	return day < month->days;
}

static ALWAYS_INLINE bool iso_read_epoch(struct span cell, int64_t *number)
{
	uint64_t digits;

	if (cell.len != 10 || !match_digits(cell.ptr, "00000000", &digits) ||
	    read_pair(cell.ptr + 8) > 99)
		return false;
	digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
	digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
	digits = (digits * 10000 + (digits >> 32)) & 0xffffffffU;
	*number = (int64_t)(digits * 100 + read_pair(cell.ptr + 8));
	return true;
}
