#include "render/table.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"

#define GAP "  "
#define BOLD "\033[1m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

enum {
	GAP_WIDTH = sizeof(GAP) - 1,
	USUAL_TERMINAL_WIDTH = 80,
	SHORTEST_BAR = 6,
	LONGEST_BAR = 30,
	/* One endless job name must not pad a million rows. It sticks out instead. */
	WIDEST_COLUMN = 64,
};

struct lane {
	size_t column, width;
	bool is_text;
};

struct table {
	const struct report *report;
	const struct render_options *options;
	struct buffer *out;
	VECTOR(struct lane) lanes;
	size_t bar_width; /* 0 for no bars */
	struct buffer text;
};

/* The lines that are not rows. */
#define HEADINGS SIZE_MAX
#define TOTALS (SIZE_MAX - 1)

void table_add_heading(struct buffer *out, const struct column *column)
{
	buffer_add_string(out, column->heading);
	if (column->unit == UNIT_SECONDS)
		buffer_add_string(out, " (h)");
	else if (column->unit == UNIT_BYTES)
		buffer_add_string(out, " (GiB)");
	else if (column->unit == UNIT_JOULES)
		buffer_add_string(out, " (kWh)");
}

bool table_column_is_text(const struct report *report, size_t column)
{
	enum cell_kind kind = report->row_count ? report_row(report, 0)[column].kind : CELL_UNKNOWN;

	if (column >= report->key_count)
		return false;
	/* The first key stands above "Total". Any other may be a number, such as a rate. */
	return column == 0 || kind == CELL_TEXT || kind == CELL_UNKNOWN;
}

int64_t table_row_seconds(const struct report *report, size_t row)
{
	return report_row(report, row)[report->key_count + COLUMN_GPU_SECONDS].integer;
}

int64_t table_most_seconds(const struct report *report)
{
	int64_t most = 0;

	for (size_t row = 0; row < report->row_count; row++)
		most = GREATER(most, table_row_seconds(report, row));
	return most;
}

size_t table_bar_length(int64_t part, int64_t whole, size_t steps)
{
	double length;

	if (part <= 0 || whole <= 0)
		return 0;
	length = (double)LESSER(part, whole) / (double)whole * (double)steps + 0.5;
	return length < 1 ? 1 : (size_t)length;
}

/* Lasts until the next call. */
static struct span text_at(struct table *table, size_t line, size_t index)
{
	const struct report *report = table->report;
	const struct column *column = &report->columns.items[index];

	buffer_reset(&table->text);
	if (line == HEADINGS)
		table_add_heading(&table->text, column);
	else if (line != TOTALS)
		cell_add_readable(&table->text, report_row(report, line)[index], column->unit);
	else if (index >= report->key_count)
		cell_add_readable(&table->text, report->totals[index], column->unit);
	else if (index == 0)
		buffer_add_string(&table->text, "Total");
	return buffer_span(&table->text);
}

static void widen_for(struct table *table, size_t line)
{
	VECTOR_EACH(lane, &table->lanes) {
		size_t width = text_width(text_at(table, line, lane->column));

		if (width > lane->width && width <= WIDEST_COLUMN)
			lane->width = width;
	}
}

/* Bars get the room that the figures leave, and give way on a narrow terminal. */
static size_t room_for_bars(const struct table *table)
{
	size_t width = table->options->width ? table->options->width : USUAL_TERMINAL_WIDTH;
	size_t taken = GAP_WIDTH + 1;

	VECTOR_EACH(lane, &table->lanes)
		taken += GAP_WIDTH + lane->width;
	return width < taken + SHORTEST_BAR ? 0 : LESSER(width - taken, LONGEST_BAR);
}

static void lay_out(struct table *table)
{
	const struct report *report = table->report;

	for (size_t i = 0; i < report->columns.count; i++)
		if (report->columns.items[i].heading)
			*VECTOR_PUSH(&table->lanes) =
				(struct lane){ i, 0, table_column_is_text(report, i) };
	if (!table->options->no_header) {
		widen_for(table, HEADINGS);
		widen_for(table, TOTALS);
	}
	for (size_t row = 0; row < report->row_count; row++)
		widen_for(table, row);
	if (table->options->is_terminal)
		table->bar_width = room_for_bars(table);
}

static void set_colour(struct table *table, const char *colour)
{
	if (table->options->has_colour)
		buffer_add_string(table->out, colour);
}

static void add_fields(struct table *table, size_t line)
{
	VECTOR_EACH(lane, &table->lanes) {
		struct span text = text_at(table, line, lane->column);
		size_t width = text_width(text);
		size_t padding = lane->width - LESSER(width, lane->width);

		buffer_add_string(table->out, GAP);
		buffer_repeat(table->out, " ", lane->is_text ? 0 : padding);
		buffer_add(table->out, text);
		buffer_repeat(table->out, " ", lane->is_text ? padding : 0);
	}
}

static void add_bar(struct table *table, int64_t part, int64_t whole)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t length = table_bar_length(part, whole, table->bar_width * ARRAY_LEN(eighths));

	if (length == 0)
		return;
	buffer_add_string(table->out, GAP);
	set_colour(table, CYAN);
	if (table->options->is_utf8) {
		buffer_repeat(table->out, "█", length / ARRAY_LEN(eighths));
		buffer_add_string(table->out, eighths[length % ARRAY_LEN(eighths)]);
	} else {
		buffer_repeat(table->out, "#", table_bar_length(part, whole, table->bar_width));
	}
	set_colour(table, PLAIN);
}

static void add_bold_line(struct table *table, size_t line)
{
	if (table->options->no_header)
		return;
	set_colour(table, BOLD);
	add_fields(table, line);
	set_colour(table, PLAIN);
	buffer_add_byte(table->out, '\n');
}

void table_add_aligned(const struct report *report, const struct render_options *options,
		       struct buffer *out)
{
	struct table table = { .report = report, .options = options, .out = out };
	int64_t most = table_most_seconds(report);

	lay_out(&table);
	add_bold_line(&table, HEADINGS);
	for (size_t row = 0; row < report->row_count; row++) {
		add_fields(&table, row);
		if (table.bar_width)
			add_bar(&table, table_row_seconds(report, row), most);
		buffer_add_byte(out, '\n');
	}
	add_bold_line(&table, TOTALS);
	free(table.lanes.items);
	buffer_release(&table.text);
}
