#include "sacct/timing.h"

#include <endian.h>

#include "gpuacct/base/speed.h"

/* Slurm keeps the two values above this for None and Unknown. */
#define LATEST_INSTANT (UINT32_MAX - 2)
#define FIRST_TEN_DIGITS 1000000000
#define NO_LENGTH (-1)

static const enum role moment_roles[MOMENT_COUNT] = { ROLE_SUBMIT, ROLE_ELIGIBLE, ROLE_START,
						      ROLE_END };

/* What one row's cells say, before the rules for End see them. */
struct reading {
	struct timing *timing;
	int64_t elapsed, suspended; /* or NO_LENGTH */
	bool is_local, lacks_seconds;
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

static ALWAYS_INLINE bool read_clock(const char *text, int64_t *seconds)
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

static RARELY_CALLED bool learn_month(struct known_month *known, const char *text)
{
	struct date first = { (int)(read_pair(text) * 100 + read_pair(text + 2)),
			      (int)read_pair(text + 5), 1 };
	uint64_t digits;

	if (!match_digits(text, "0000-00-", &digits) || !calendar_is_valid(first))
		return false;
	*known = (struct known_month){ load_word(text), calendar_day(first) * DAY_S,
				       (unsigned)calendar_days_in_month(first.year, first.month) };
	return true;
}

/* sacct's own spelling: 2025-03-10T14:05:00. */
static ALWAYS_INLINE bool read_standard(struct timing_reader *reader, struct span cell,
					int64_t *wall)
{
	struct known_month *month;
	unsigned day;

	if (cell.len != 19 || (cell.ptr[10] != 'T' && cell.ptr[10] != ' ') ||
	    !read_clock(cell.ptr + 11, wall))
		return false;
	month = &reader->months[(size_t)cell.ptr[6] % ARRAY_LEN(reader->months)];
	if (month->text != load_word(cell.ptr) && !learn_month(month, cell.ptr))
		return false;
	day = read_pair(cell.ptr + 8) - 1;
	*wall += month->wall + day * DAY_S;
	return day < month->days;
}

static ALWAYS_INLINE bool read_ten_digits(struct span cell, int64_t *number)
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

static RARELY_CALLED int64_t instant_near_change(struct timing_reader *reader, enum moment moment,
						 int64_t wall, struct timing *timing)
{
	int64_t instants[2];
	int count;

	if (zone_find_stretch(reader->zone, wall, &reader->stretches[moment]))
		return wall - reader->stretches[moment].offset_s;
	count = zone_instants(reader->zone, wall, instants);
	if (count == 0) {
		timing->zone_mismatch = "a time that does not exist";
		return zone_first_instant(reader->zone, wall);
	}
	if (count == 2 && instants[1] <= LATEST_INSTANT) {
		timing->other[moment] = (uint32_t)instants[1];
		timing->is_ambiguous = true;
	}
	return instants[0];
}

static ALWAYS_INLINE int64_t instant_of(struct timing_reader *reader, enum moment moment,
					int64_t wall, struct reading *reading)
{
	const struct zone_stretch *stretch = &reader->stretches[moment];

	reading->is_local = true;
	if (wall >= stretch->since && wall < stretch->until)
		return wall - stretch->offset_s;
	return instant_near_change(reader, moment, wall, reading->timing);
}

static int no_time(struct span cell, struct error *err)
{
	struct span rest = cell;
	int64_t number;

	if (span_contains(cell, "E+") || span_contains(cell, "e+"))
		return error_set(err, "\"%.*s\" has lost digits: a spreadsheet rounded it",
				 SPAN_SHOWN(cell));
	if (span_take_digits(&rest, 5, 5, &number) &&
	    (rest.len == 0 || span_skip(&rest, ".") || span_skip(&rest, ",")))
		return error_set(err, "\"%.*s\" is a spreadsheet's day number, not a time",
				 SPAN_SHOWN(cell));
	return error_set(err, "\"%.*s\" is not a time", SPAN_SHOWN(cell));
}

/* A whole number, to which a spreadsheet may have added thousands separators or zero decimals. */
static bool read_spelt_number(struct span cell, int64_t *number)
{
	static const char *const marks[] = { ",", ".", "'", " ", "\xc2\xa0", "\xe2\x80\xaf" };
	struct span rest = cell;
	size_t leading;
	int64_t group;

	if (!span_take_digits(&rest, 1, 12, number))
		return false;
	leading = cell.len - rest.len;
	/* 43.000 may be either. */
	if (leading <= 3 && span_is(rest, ".000"))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(marks) && leading <= 3 && rest.len + leading == cell.len;
	     i++) {
		struct span ahead = rest;

		while (*number < INT32_MAX && span_skip(&ahead, marks[i]) &&
		       span_take_digits(&ahead, 3, 3, &group)) {
			*number = *number * 1000 + group;
			rest = ahead;
		}
	}
	if (span_skip(&rest, ".") || span_skip(&rest, ","))
		return rest.len && count_byte(rest, '0') == rest.len;
	return rest.len == 0;
}

static RARELY_CALLED int read_spelt(struct timing_reader *reader, enum moment moment,
				    struct span cell, struct reading *reading, int64_t *instant,
				    struct error *err)
{
	const struct sacct_header *header = reader->header;
	enum day_order order = header->day_order;
	struct spelt_time time;

	cell = span_trim(cell);
	*instant = 0;
	if (cell_is_no_time(cell))
		return 0;
	/* Outside our dumps, a small number is a cut epoch or a spreadsheet's day number. */
	if (!read_spelt_number(cell, instant) ||
	    (*instant < FIRST_TEN_DIGITS && !header->is_ours)) {
		if (header->is_ours || date_observe(cell, &order) == DATE_NONE)
			return no_time(cell, err);
		if (date_read(cell, header->day_order, &time, err) < 0)
			return -1;
		reading->lacks_seconds |= !time.has_seconds && moment >= MOMENT_START;
		*instant = time.has_offset ? time.wall - time.offset_s
					   : instant_of(reader, moment, time.wall, reading);
	}
	if (*instant <= 0 || *instant > LATEST_INSTANT)
		return error_set(err, "\"%.*s\" is not between 1970 and 2106", SPAN_SHOWN(cell));
	return 0;
}

static ALWAYS_INLINE int read_moment(struct timing_reader *reader, const struct cells *row,
				     enum role role, enum moment moment, struct reading *reading,
				     struct error *err)
{
	const struct sacct_header *header = reader->header;
	int64_t instant = 0, wall;
	struct span cell;

	if (!header_has(header, role))
		return 0;
	cell = cells_at(row, header->at[role]);
	if (!read_ten_digits(cell, &instant) && !header->is_ours &&
	    read_standard(reader, cell, &wall))
		instant = instant_of(reader, moment, wall, reading);
	if ((instant <= 0 || instant > LATEST_INSTANT) &&
	    read_spelt(reader, moment, cell, reading, &instant, err) < 0)
		return header_prefix_column(header, role, err);
	reading->timing->at[moment] = (uint32_t)instant;
	return 0;
}

static int read_spelt_length(const struct sacct_header *header, enum role role, struct span cell,
			     int64_t *seconds, struct error *err)
{
	bool is_raw = header_column(header, role)->kind->type == CELL_NUMBER;

	cell = span_trim(cell);
	*seconds = NO_LENGTH;
	if (cell.len == 0 || span_is(cell, "INVALID"))
		return 0;
	if (header->dialect == DIALECT_QUOTED && count_byte(cell, ':') == 1) {
		error_set(err, "a spreadsheet's \"%.*s\" may be hours or minutes",
			  SPAN_SHOWN(cell));
		return header_prefix_column(header, role, err);
	}
	if (is_raw ? read_spelt_number(cell, seconds) : date_read_duration(cell, seconds))
		return 0;
	error_set(err, "\"%.*s\" is not %s", SPAN_SHOWN(cell),
		  is_raw ? "a number of seconds" : "[D-]HH:MM:SS");
	return header_prefix_column(header, role, err);
}

static ALWAYS_INLINE int read_length(const struct sacct_header *header, const struct cells *row,
				     enum role role, int64_t *seconds, struct error *err)
{
	struct span cell;

	*seconds = NO_LENGTH;
	if (!header_has(header, role))
		return 0;
	cell = cells_at(row, header->at[role]);
	if (cell.len == 8 && read_clock(cell.ptr, seconds))
		return 0;
	if (header_column(header, role)->kind->type == CELL_NUMBER && span_to_number(cell, seconds))
		return 0;
	if (cell.len == 10 && is_digit(cell.ptr[0]) && cell.ptr[1] == '-' &&
	    read_clock(cell.ptr + 2, seconds)) {
		*seconds += (cell.ptr[0] - '0') * DAY_S;
		return 0;
	}
	return read_spelt_length(header, role, cell, seconds, err);
}

static int64_t held_for(const struct reading *reading)
{
	return reading->elapsed + GREATER(reading->suspended, 0);
}

static void take_other(struct timing *timing, enum moment moment)
{
	uint32_t chosen = timing->at[moment];

	timing->at[moment] = timing->other[moment];
	timing->other[moment] = chosen;
}

/*
 * Of the ways to read Start and End, take the one that Elapsed bears out, or the
 * first that is long enough for it, since suspension may fill the rest.
 */
static void choose_readings(const struct reading *reading)
{
	struct timing *timing = reading->timing;
	int64_t held = reading->elapsed == NO_LENGTH ? 0 : held_for(reading);
	int best = 0, best_merit = 0;

	for (int way = 0; way < 4; way++) {
		int64_t start = (way & 2 ? timing->other : timing->at)[MOMENT_START];
		int64_t end = (way & 1 ? timing->other : timing->at)[MOMENT_END];
		int merit = (end >= start) + (end - start >= held) +
			    (end - start == held && reading->elapsed != NO_LENGTH);

		if (start && end && merit > best_merit) {
			best = way;
			best_merit = merit;
		}
	}
	if (best & 2)
		take_other(timing, MOMENT_START);
	if (best & 1)
		take_other(timing, MOMENT_END);
}

static int derive_end(const struct reading *reading, struct error *err)
{
	struct timing *timing = reading->timing;
	int64_t end = timing->at[MOMENT_START] + held_for(reading);

	if (end > LATEST_INSTANT)
		return error_set(err, "Elapsed reaches past the year 2106");
	timing->at[MOMENT_END] = (uint32_t)end;
	timing->other[MOMENT_END] = 0;
	timing->is_end_derived = true;
	return 0;
}

static int seconds_lost(struct error *err)
{
	return error_set(err, "Start or End has lost its seconds, as in a spreadsheet's short date "
			      "format, so the figure cannot be exact");
}

static int check_finished_times(const struct reading *reading, struct error *err)
{
	struct timing *timing = reading->timing;
	bool has_elapsed = reading->elapsed != NO_LENGTH;
	int64_t span, excess;

	if (timing->is_ambiguous)
		choose_readings(reading);
	span = (int64_t)timing->at[MOMENT_END] - timing->at[MOMENT_START];
	excess = has_elapsed ? span - held_for(reading) : 0;
	if (reading->lacks_seconds && (!has_elapsed || (excess && llabs(excess) != HOUR_S)))
		return seconds_lost(err);
	if (span >= 0 && excess == 0)
		return 0;

	/* sacct -T prints this for a job that began after its window. */
	if (span < 0 && reading->elapsed == 0) {
		timing->at[MOMENT_START] = 0;
		return 0;
	}
	if (reading->is_local &&
	    (excess == -HOUR_S || (excess == HOUR_S && reading->suspended != NO_LENGTH))) {
		timing->zone_mismatch = "Elapsed an hour off End less Start";
		return span < 0 ? derive_end(reading, err) : 0;
	}
	return span < 0 ? error_set(err,
				    "End is before Start, as under another --dump-tz or sacct -T")
			: 0;
}

static RARELY_CALLED int find_missing_end(struct timing_reader *reader, const struct cells *row,
					  struct reading *reading, struct error *err)
{
	const struct sacct_header *header = reader->header;
	struct timing *timing = reading->timing;
	struct span word;
	enum state_class state = cell_state(header_cell(header, row, ROLE_STATE), &word);

	timing->ending = RUN_SEEN_RUNNING;
	if (reader->captured) {
		timing->at[MOMENT_END] = (uint32_t)LESSER(reader->captured, LATEST_INSTANT);
		return 0;
	}
	if (header->is_ours) {
		if (read_moment(reader, row, ROLE_SEEN, MOMENT_END, reading, err) < 0)
			return -1;
		if (!timing->at[MOMENT_END])
			timing->ending = RUN_OPEN;
		return 0;
	}
	if (reading->lacks_seconds)
		return seconds_lost(err);
	if (!header_has(header, ROLE_END)) {
		if (reading->elapsed == NO_LENGTH)
			return error_set(err, "the job started, but has neither End nor Elapsed");
		if (state != STATE_RUNNING)
			timing->ending = RUN_FINISHED;
		return derive_end(reading, err);
	}
	if (state == STATE_FINAL)
		return error_set(err, "the job is %.*s, but has no End", SPAN_SHOWN(word));
	if (reading->elapsed != NO_LENGTH)
		return derive_end(reading, err);
	if (state != STATE_RUNNING && span_trim(header_cell(header, row, ROLE_END)).len == 0)
		return error_set(err,
				 "End is empty, and nothing says that the job was still running");
	timing->ending = RUN_OPEN;
	return 0;
}

int timing_read(struct timing_reader *reader, const struct cells *row, struct timing *timing,
		struct error *err)
{
	const struct sacct_header *header = reader->header;
	struct reading reading = { .timing = timing };

	*timing = (struct timing){ .ending = RUN_FINISHED };
#pragma GCC unroll 4
	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++)
		if (read_moment(reader, row, moment_roles[moment], moment, &reading, err) < 0)
			return -1;
	if (read_length(header, row, ROLE_ELAPSED, &reading.elapsed, err) < 0 ||
	    read_length(header, row, ROLE_SUSPENDED, &reading.suspended, err) < 0)
		return -1;
	if (!timing->at[MOMENT_START])
		return 0;
	return timing->at[MOMENT_END] ? check_finished_times(&reading, err)
				      : find_missing_end(reader, row, &reading, err);
}
