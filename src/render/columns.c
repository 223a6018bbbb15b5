#include "render/columns.h"

#include "render/dates.h"

size_t column_named(const struct report *report, const char *name)
{
	for (size_t i = 0; i < report->columns.count; i++)
		if (strcmp(report->columns.items[i].name, name) == 0)
			return i;
	return NO_COLUMN;
}

bool column_is_among(const struct column *column, const char *names)
{
	struct span rest = span_of(names), name;

	while (span_split(&rest, ' ', &name))
		if (span_is(name, column->name))
			return true;
	return false;
}

struct cell column_cell(const struct report *report, const struct cell *cells, const char *name)
{
	size_t column = column_named(report, name);

	return column == NO_COLUMN ? (struct cell){ 0 } : cells[column];
}

void column_add_heading(struct buffer *out, const struct column *column)
{
	buffer_add_string(out, column->heading);
	if (column->unit == UNIT_SECONDS)
		buffer_add_string(out, " (h)");
	else if (column->unit == UNIT_BYTES)
		buffer_add_string(out, " (GiB)");
	else if (column->unit == UNIT_JOULES)
		buffer_add_string(out, " (kWh)");
}

bool column_is_text(const struct report *report, size_t column)
{
	enum cell_kind kind = report->row_count ? report_row(report, 0)[column].kind : CELL_UNKNOWN;

	if (column >= report->key_count)
		return false;
	/* The first key stands above "Total". Any other may be a number, such as a rate. */
	return column == 0 || kind == CELL_TEXT || kind == CELL_UNKNOWN;
}

bool column_names_row(const struct report *report, size_t column)
{
	return column < report->key_count &&
	       !(column_named(report, "job") != NO_COLUMN &&
		 column_is_among(&report->columns.items[column], "user state start end gpus"));
}

/* The filter may already say "user alice". */
static bool is_in_scope(const struct report *report, const struct column *column, struct cell cell)
{
	struct span rest = span_of(report->scope), part;

	while (cell.kind == CELL_TEXT && span_split(&rest, ';', &part)) {
		part = span_trim(part);
		if (span_skip(&part, column->name) && span_skip(&part, " ") &&
		    span_is(part, cell.text))
			return true;
	}
	return false;
}

static bool cell_says_nothing(const struct report *report, size_t index, const struct cell *cells,
			      struct cell in_first_row)
{
	const struct column *column = &report->columns.items[index];
	const struct cell cell = cells[index];
	const bool is_others = report->row_count > 1 && row_is_others(report, cells);

	if (index < report->key_count)
		return index > 0 && (is_others || is_in_scope(report, column, cell));
	if (index == report->key_count + COLUMN_SHARE_PERCENT)
		return report->row_count == 1;
	if (index == report->key_count + COLUMN_RUNS)
		return cell.integer == 1 || is_others;
	if (cell.kind == CELL_UNKNOWN)
		return true;
	return column_is_among(column, "available_gpu_seconds down_gpu_seconds") &&
	       in_first_row.kind == CELL_INTEGER && cell.integer == in_first_row.integer;
}

bool *columns_saying_nothing(const struct report *report)
{
	size_t count = report->columns.count;
	bool *says_nothing = memory_resize(NULL, count, sizeof(bool));
	struct cell *first = memory_zeroed(count, sizeof(*first));

	memset(says_nothing, report->row_count > 0, count);
	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);

		if (row == 0)
			memcpy(first, cells, count * sizeof(*first));
		for (size_t i = 0; i < count; i++)
			says_nothing[i] =
				says_nothing[i] && cell_says_nothing(report, i, cells, first[i]);
	}
	free(first);
	return says_nothing;
}

static int year_of(const struct report *report, int64_t instant)
{
	return calendar_date(zone_day(report->zone, instant)).year;
}

/* The year goes without saying if it is that of the whole period. */
static unsigned year_if_needed(const struct report *report, int64_t instant)
{
	int year = year_of(report, instant);

	return year == year_of(report, report->period.window.since) &&
			       year == year_of(report, report->period.window.until - 1)
		       ? 0
		       : DATE_YEAR;
}

bool column_add_date(struct buffer *out, const struct report *report, size_t column,
		     struct cell cell)
{
	const struct column *kind = &report->columns.items[column];
	const struct period_clock clock = { report->zone, .now = report->now };
	struct period period;
	struct error not_a_date;
	int64_t instant;

	if (cell.kind != CELL_TEXT)
		return false;
	if (column_is_among(kind, "start end") &&
	    period_parse_instant(cell.text, report->zone, &instant, &not_a_date) == 0) {
		date_add(out, report->zone, instant,
			 DATE_DAY | DATE_MONTH | DATE_CLOCK | DATE_BRIEF |
				 year_if_needed(report, instant));
		return true;
	}
	if ((kind->unit != UNIT_DATE && !column_is_among(kind, DATE_KEYS)) ||
	    period_parse(cell.text, &clock, &period, &not_a_date) < 0)
		return false;
	if (kind->unit == UNIT_DATE)
		date_add(out, report->zone, period.window.since, DATE_WHOLE | DATE_BRIEF);
	else
		date_add_window(out, report->zone,
				window_overlap(period.window, report->period.window),
				DATE_BRIEF | DATE_WEEKDAY);
	return true;
}

bool row_is_others(const struct report *report, const struct cell *cells)
{
	return report->key_count && cells[0].kind == CELL_TEXT &&
	       strcmp(cells[0].text, "(others)") == 0;
}

size_t bar_length(double part, double whole, size_t steps)
{
	double length;

	if (part <= 0 || whole <= 0)
		return 0;
	length = LESSER(part, whole) / whole * (double)steps + 0.5;
	return length < 1 ? 1 : (size_t)length;
}
