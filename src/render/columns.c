#include "render/columns.h"

#include "render/dates.h"

size_t column_at(const struct report *report, enum column_topic topic, size_t place)
{
	size_t i = 0;

	while (i < report->columns.count &&
	       (report->columns.items[i].topic != topic || place-- > 0))
		i++;
	return i;
}

struct cell column_cell(const struct report *report, const struct cell *cells,
			enum column_topic topic, size_t place)
{
	const size_t column = column_at(report, topic, place);

	return column < report->columns.count ? cells[column] : (struct cell){ 0 };
}

bool column_needs_gpu_hours(const struct column *column)
{
	return !column->heading_has_unit &&
	       (column->unit == UNIT_SECONDS || column->unit == UNIT_HOURS);
}

void column_add_heading(struct buffer *out, const struct column *column)
{
	buffer_add_string(out, column->heading);
	if (column_needs_gpu_hours(column))
		buffer_add_string(out, " (GPU-h)");
	else if (column->unit == UNIT_BYTES)
		buffer_add_string(out, " (GiB)");
	else if (column->unit == UNIT_JOULES)
		buffer_add_string(out, " (kWh)");
}

bool column_is_text(const struct report *report, size_t column)
{
	enum cell_kind kind = report->row_count ? report_row(report, 0)[column].kind : CELL_UNKNOWN;

	if (column >= report->key_count || report->columns.items[column].is_quantity)
		return false;
	/* The first key stands above "Total". Any other may be a number, such as a rate. */
	return column == 0 || kind == CELL_TEXT || kind == CELL_UNKNOWN;
}

bool column_names_row(const struct report *report, size_t column)
{
	return column < report->key_count && !report->columns.items[column].is_detail;
}

/* The filter may already say "user alice". */
static bool is_in_scope(const struct column *column, struct cell cell)
{
	return column->in_scope && cell.kind == CELL_TEXT &&
	       strcmp(cell.text, column->in_scope) == 0;
}

static bool cell_says_nothing(const struct report *report, size_t index, struct cell cell,
			      struct cell in_first_row, bool is_others)
{
	const struct column *column = &report->columns.items[index];

	if (index < report->key_count)
		return index > 0 && (is_others || is_in_scope(column, cell));
	if (index == report->key_count + COLUMN_SHARE_PERCENT)
		return report->row_count == 1;
	if (index == report->key_count + COLUMN_RUNS)
		return cell.integer == 1 || is_others;
	if (cell.kind == CELL_UNKNOWN)
		return !cell_is_boundless(cell);
	return column->is_shared && in_first_row.kind == CELL_INTEGER &&
	       cell.integer == in_first_row.integer;
}

bool *columns_saying_nothing(const struct report *report)
{
	size_t count = report->columns.count;
	bool *says_nothing = memory_resize(NULL, count, sizeof(bool));
	OWNED struct cell *first = memory_zeroed(count, sizeof(*first));

	memset(says_nothing, report->row_count > 0, count);
	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);
		const bool is_others =
			report->has_others && row > 0 && row == report->row_count - 1;

		if (row == 0)
			memcpy(first, cells, count * sizeof(*first));
		for (size_t i = 0; i < count; i++)
			says_nothing[i] = says_nothing[i] && cell_says_nothing(report, i, cells[i],
									       first[i], is_others);
	}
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

bool column_add_date(struct buffer *out, const struct report *report, const struct column *column,
		     struct cell cell)
{
	const struct period_clock clock = { report->zone, .year_starts = report->year_starts };
	struct period period;

	if (cell.kind == CELL_DATE)
		return date_add_day(out, report->zone, cell.integer);
	if (!cell.instant || column->time == NAMES_PART_OF_WEEK)
		return false;
	if (column->time == NAMES_INSTANT) {
		date_add(out, report->zone, cell.instant,
			 DATE_DAY | DATE_MONTH | DATE_CLOCK | DATE_BRIEF |
				 year_if_needed(report, cell.instant));
		return true;
	}
	period = period_around_fiscal(column->period, cell.instant, &clock);
	date_add_window(out, report->zone, window_overlap(period.window, report->period.window),
			DATE_BRIEF | DATE_WEEKDAY);
	return true;
}

size_t bar_length(double part, double whole, size_t steps)
{
	double length;

	if (part <= 0 || whole <= 0)
		return 0;
	length = LESSER(part, whole) / whole * (double)steps + 0.5;
	return length < 1 ? 1 : (size_t)length;
}
