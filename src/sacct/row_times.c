#include "sacct/row_times.h"

#include "gpuacct/input/amount.h"

#define FIRST_TEN_DIGITS 1000000000

static RARELY_CALLED int64_t instant_near_change(struct time_parser *parser, enum moment moment,
						 int64_t wall, struct typed_row *row)
{
	int64_t instants[2];
	int count;

	if (zone_find_stretch(parser->zone, wall, &parser->stretches[moment]))
		return wall - parser->stretches[moment].offset_s;
	count = zone_instants(parser->zone, wall, instants);
	if (count == 0) {
		row->zone_mismatch = "a time that does not exist";
		return zone_first_instant(parser->zone, wall);
	}
	if (count == 2 && instants[1] <= LATEST_INSTANT) {
		row->other[moment] = (uint32_t)instants[1];
		row->is_ambiguous = true;
	}
	return instants[0];
}

static ALWAYS_INLINE int64_t instant_of(struct time_parser *parser, enum moment moment,
					int64_t wall, struct typed_row *row)
{
	const struct zone_stretch *stretch = &parser->stretches[moment];

	row->is_local = true;
	if (wall >= stretch->since && wall < stretch->until)
		return wall - stretch->offset_s;
	return instant_near_change(parser, moment, wall, row);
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
	return error_set(err, "\"%.*s\" is not a time; " TIME_FORMAT_ADVICE, SPAN_SHOWN(cell));
}

/* "3 Mar 2025" is how SLURM_TIME_FORMAT=relative shows any moment of that day. */
static bool is_relative_day(struct span cell)
{
	return count_byte(cell, ' ') == 2 && is_digit(cell.ptr[0]) && !span_contains(cell, ":");
}

static RARELY_CALLED int read_spelt(struct time_parser *parser, enum moment moment,
				    struct span cell, struct typed_row *row, int64_t *instant,
				    struct error *err)
{
	const struct sacct_header *header = parser->header;
	enum day_order order = header->day_order;
	struct spelt_time time;

	cell = span_trim(cell);
	*instant = 0;
	if (cell_is_no_time(cell))
		return 0;
	/* Outside our dumps, a small number is a cut epoch or a spreadsheet's day number. */
	if (!amount_read_whole(cell, instant) ||
	    (*instant < FIRST_TEN_DIGITS && !header->is_ours)) {
		if (header->is_ours || date_observe(cell, &order) == DATE_NONE)
			return moment == MOMENT_ELIGIBLE && cell_is_far_future(cell)
				       ? 0
				       : no_time(cell, err);
		if (date_read(cell, header->day_order, &time, err) < 0)
			return header->dialect == DIALECT_QUOTED
				       ? -1
				       : error_advise(err, TIME_FORMAT_ADVICE);
		if (is_relative_day(cell))
			return error_set(err, "\"%.*s\" has no time of day; " TIME_FORMAT_ADVICE,
					 SPAN_SHOWN(cell));
		row->lacks_seconds |= !time.has_seconds && moment >= MOMENT_START;
		*instant = time.has_offset ? time.wall - time.offset_s
					   : instant_of(parser, moment, time.wall, row);
	}
	/* The user chooses Eligible. A job that may not begin before 2106 is as good as held. */
	if (moment == MOMENT_ELIGIBLE && *instant > LATEST_INSTANT)
		*instant = 0;
	else if (*instant <= 0 || *instant > LATEST_INSTANT)
		return error_set(err, "\"%.*s\" is not between 1970 and 2106; " TIME_FORMAT_ADVICE,
				 SPAN_SHOWN(cell));
	return 0;
}

static ALWAYS_INLINE int read_moment(struct time_parser *parser, const struct cells *cells,
				     enum field field, enum moment moment, struct typed_row *row,
				     uint32_t *into, struct error *err)
{
	const struct sacct_header *header = parser->header;
	int64_t instant = 0, wall;
	struct span cell;

	if (!header_has(header, field))
		return 0;
	cell = cells_at(cells, header->at[field]);
	if (!iso_read_epoch(cell, &instant) && !header->is_ours &&
	    iso_read_exact(&parser->months, cell, &wall))
		instant = instant_of(parser, moment, wall, row);
	if ((instant <= 0 || instant > LATEST_INSTANT) &&
	    read_spelt(parser, moment, cell, row, &instant, err) < 0)
		return header_prefix_column(header, field, err);
	*into = (uint32_t)instant;
	return 0;
}

static int read_spelt_length(const struct sacct_header *header, enum field field, struct span cell,
			     int64_t *seconds, struct error *err)
{
	bool is_raw = header_column(header, field)->kind->type == CELL_NUMBER;

	cell = span_trim(cell);
	*seconds = NO_LENGTH;
	if (cell.len == 0 || span_is(cell, "INVALID"))
		return 0;
	if (header->dialect == DIALECT_QUOTED && count_byte(cell, ':') == 1) {
		error_set(err, "a spreadsheet's \"%.*s\" may be hours or minutes",
			  SPAN_SHOWN(cell));
		return header_prefix_column(header, field, err);
	}
	if (is_raw ? amount_read_whole(cell, seconds) : date_read_duration(cell, seconds))
		return 0;
	error_set(err, "\"%.*s\" is not %s", SPAN_SHOWN(cell),
		  is_raw ? "a number of seconds" : "[D-]HH:MM:SS");
	return header_prefix_column(header, field, err);
}

static ALWAYS_INLINE int read_length(const struct sacct_header *header, const struct cells *cells,
				     enum field field, int64_t *seconds, struct error *err)
{
	struct span cell;

	*seconds = NO_LENGTH;
	if (!header_has(header, field))
		return 0;
	cell = cells_at(cells, header->at[field]);
	if (cell.len == 8 && iso_read_exact_clock(cell.ptr, seconds))
		return 0;
	if (header_column(header, field)->kind->type == CELL_NUMBER &&
	    span_to_number(cell, seconds))
		return 0;
	return read_spelt_length(header, field, cell, seconds, err);
}

int row_times_parse(struct time_parser *parser, const struct cells *cells, struct typed_row *row,
		    struct error *err)
{
	const struct sacct_header *header = parser->header;

	row->is_local = row->is_ambiguous = row->lacks_seconds = false;
	memset(row->at, 0, sizeof(row->at));
	memset(row->other, 0, sizeof(row->other));
#pragma GCC unroll 4
	for (enum moment moment = 0; moment < MOMENT_COUNT; moment++)
		if (read_moment(parser, cells, moment_field(moment), moment, row, &row->at[moment],
				err) < 0)
			return -1;
	if (read_length(header, cells, FIELD_ELAPSED, &row->elapsed, err) < 0 ||
	    read_length(header, cells, FIELD_SUSPENDED, &row->suspended, err) < 0)
		return -1;
	if (row->at[MOMENT_END])
		return 0;
	row->has_blank_end = span_trim(header_cell(header, cells, FIELD_END)).len == 0;
	row->is_open = header_has(header, FIELD_CAPTURED) && !row->has_blank_end;
	return read_moment(parser, cells, FIELD_SEEN, MOMENT_END, row, &row->seen, err);
}
