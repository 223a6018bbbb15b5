/* Through a pipe the table is as wide as it needs to be. On a terminal no row wraps. */
#include "render/table.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"
#include "render/columns.h"

#define GAP "  "
#define BOLD "\033[1m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

enum {
	GAP_WIDTH = sizeof(GAP) - 1,
	USUAL_TERMINAL_WIDTH = 80,
	SHORTEST_BAR = sizeof("GPU-hours") - 1, /* its heading */
	LONGEST_BAR = 30,
	/* One endless job name must not pad a million rows. It sticks out instead. */
	WIDEST_COLUMN = 64,
	/*
	 * To fit a terminal, names are cut to the first before a column goes, and then to the last.
	 */
	FAIR_NAME = 24,
	SHORTEST_NAME = 12,
};

struct lane {
	size_t column, width;
	bool is_text;
};

struct table {
	const struct report *report;
	const struct render_options *options;
	struct buffer *out;
	size_t row_count;
	VECTOR(struct lane) lanes;
	bool is_fitted;		/* it was too wide: dates and units are short, and names are cut */
	struct buffer left_out; /* the headings of the columns that gave way */
	size_t bar_width;	/* 0 for no bars */
	struct buffer text;
};

/* The lanes that stand side by side: the first `repeated`, and those from `first` to `end`. */
struct block {
	size_t repeated, first, end;
};

/* The lines that are not rows. */
#define HEADINGS SIZE_MAX
#define TOTALS (SIZE_MAX - 1)

size_t table_rows_shown(const struct report *report, const struct render_options *options)
{
	return options->is_mail ? LESSER(report->row_count, MAIL_MOST_ROWS) : report->row_count;
}

size_t table_terminal_width(const struct render_options *options)
{
	return options->width ? options->width : USUAL_TERMINAL_WIDTH;
}

void table_cut(struct buffer *text, size_t start, size_t width, bool is_utf8)
{
	struct span tail = { buffer_string(text) + start, text->len - start };

	if (text_start(tail, width).len == tail.len)
		return;
	buffer_set_length(text, start + text_start(tail, width - 1).len);
	buffer_add_string(text, is_utf8 ? "…" : "~");
}

static const struct cell *cells_at(const struct table *table, size_t line)
{
	if (line == HEADINGS)
		return NULL;
	return line == TOTALS ? table->report->totals : report_row(table->report, line);
}

static void add_heading(struct table *table, const struct column *column)
{
	const char *currency = table->report->wording.currency;

	if (table->is_fitted && column_needs_gpu_hours(column))
		buffer_printf(&table->text, "%s (h)", column->heading);
	else
		column_add_heading(&table->text, column);
	if (column->unit == UNIT_MONEY && currency && table->options->is_mail) {
		buffer_add_string(&table->text, " (");
		text_add_printable(&table->text, span_of(currency));
		buffer_add_byte(&table->text, ')');
	}
}

/* `cells` are NULL for the headings. The text lasts until the next call. */
static struct span text_at(struct table *table, const struct cell *cells, size_t index)
{
	const struct report *report = table->report;
	const struct column *column = &report->columns.items[index];

	buffer_reset(&table->text);
	if (!cells)
		add_heading(table, column);
	else if (cells == report->totals && index < report->key_count)
		buffer_add_string(&table->text, index == 0 ? "Total" : "");
	else if (!table->is_fitted || column->time != NAMES_INSTANT ||
		 !column_add_date(&table->text, report, column, cells[index]))
		cell_add_readable(&table->text, cells[index], column->unit);
	if (table->options->is_mail)
		table_cut(&table->text, 0, MAIL_LONGEST_NAME, table->options->is_utf8);
	return buffer_span(&table->text);
}

static void widen_for(struct table *table, size_t line)
{
	const struct cell *cells = cells_at(table, line);

	VECTOR_EACH(lane, &table->lanes) {
		size_t width = text_width(text_at(table, cells, lane->column));

		if (width > lane->width && (width <= WIDEST_COLUMN || table->options->is_terminal))
			lane->width = width;
	}
}

static void measure(struct table *table)
{
	VECTOR_EACH(lane, &table->lanes)
		lane->width = 0;
	if (!table->options->no_header) {
		widen_for(table, HEADINGS);
		widen_for(table, TOTALS);
	}
	for (size_t row = 0; row < table->row_count; row++)
		widen_for(table, row);
}

static size_t width_of(const struct table *table, size_t first, size_t end)
{
	size_t width = 0;

	for (size_t i = first; i < end; i++)
		width += GAP_WIDTH + table->lanes.items[i].width;
	return width;
}

static bool fits(const struct table *table)
{
	return width_of(table, 0, table->lanes.count) <= table_terminal_width(table->options);
}

static void drop_column(struct table *table, size_t column, bool is_missed)
{
	size_t kept = 0;

	VECTOR_EACH(lane, &table->lanes) {
		if (lane->column != column)
			table->lanes.items[kept++] = *lane;
		else if (is_missed)
			buffer_join(&table->left_out, ", ",
				    table->report->columns.items[column].heading);
	}
	table->lanes.count = kept;
}

/* A date or a job's id would be useless without its end. */
static bool needs_its_end(const struct column *column)
{
	return column->time || column->is_id;
}

/* The widest gives way first. */
static void narrow_names(struct table *table, size_t least)
{
	while (!fits(table)) {
		struct lane *widest = NULL;

		VECTOR_EACH(lane, &table->lanes)
			if (lane->is_text && lane->width > (widest ? widest->width : least) &&
			    (lane->width > FAIR_NAME ||
			     !needs_its_end(&table->report->columns.items[lane->column])))
				widest = lane;
		if (!widest)
			return;
		widest->width = LESSER(widest->width - 1, table_terminal_width(table->options));
	}
}

/* Only columns that nobody asked for by name give way. What still does not fit goes on below. */
static void fit_terminal(struct table *table)
{
	const struct report *report = table->report;
	OWNED bool *says_nothing = columns_saying_nothing(report);

	table->is_fitted = true;
	for (size_t i = 0; i < report->columns.count; i++)
		if (says_nothing[i] && i < report->key_count + STANDARD_COLUMN_COUNT)
			drop_column(table, i, false);
	measure(table);
	narrow_names(table, FAIR_NAME);
	for (unsigned turn = 1; turn <= report->columns.count; turn++)
		for (size_t i = 0; i < report->columns.count; i++)
			if (report->columns.items[i].gives_way == turn && !fits(table))
				drop_column(table, i, true);
	narrow_names(table, SHORTEST_NAME);
}

/* Bars get the room that the figures leave, and give way on a narrow terminal. */
static size_t room_for_bars(const struct table *table)
{
	size_t width = table_terminal_width(table->options);
	size_t taken = width_of(table, 0, table->lanes.count) + GAP_WIDTH + 1;

	return width < taken + SHORTEST_BAR ? 0 : LESSER(width - taken, LONGEST_BAR);
}

static void lay_out(struct table *table)
{
	const struct report *report = table->report;

	for (size_t i = 0; i < report->columns.count; i++)
		if (report->columns.items[i].heading)
			*VECTOR_PUSH(&table->lanes) =
				(struct lane){ i, 0, column_is_text(report, i) };
	measure(table);
	if (!table->options->is_terminal)
		return;
	if (!fits(table))
		fit_terminal(table);
	table->bar_width = room_for_bars(table);
}

static bool is_cause(const struct table *table, size_t lane)
{
	const struct column *columns = table->report->columns.items;

	return lane < table->lanes.count &&
	       columns[table->lanes.items[lane].column].topic == TOPIC_UNUSED &&
	       !columns[table->lanes.items[lane].column].is_figure;
}

/* Each further block begins with the rows' names again, as far as half a line holds them. */
static struct block block_from(const struct table *table, size_t first)
{
	size_t room = table->options->is_terminal ? table_terminal_width(table->options) : SIZE_MAX;
	struct block block = { .first = first, .end = first + 1 };

	while (block.repeated < first &&
	       column_names_row(table->report, table->lanes.items[block.repeated].column) &&
	       width_of(table, 0, block.repeated + 1) <= room / 2)
		block.repeated++;
	room -= width_of(table, 0, block.repeated);
	while (block.end < table->lanes.count && width_of(table, first, block.end + 1) <= room)
		block.end++;
	/* The causes are read side by side, so they would rather begin a block than be parted. */
	for (size_t end = block.end; end > first && is_cause(table, end); end--)
		if (!is_cause(table, end - 1))
			block.end = end;
	return block;
}

/* The last lane before `end` that is neither a name nor a bottom line, or 0. */
static size_t lane_to_put_off(const struct table *table, size_t end)
{
	while (--end > 0) {
		const size_t column = table->lanes.items[end].column;

		if (!column_names_row(table->report, column) &&
		    !column_is_bottom_line(&table->report->columns.items[column]))
			break;
	}
	return end;
}

/* Other figures go on below, so that the cost and what is left stay beside the name. */
static void keep_bottom_lines_up(struct table *table)
{
	struct lane *lanes = table->lanes.items;
	size_t last = 0, spare;

	VECTOR_EACH(lane, &table->lanes)
		if (column_is_bottom_line(&table->report->columns.items[lane->column]))
			last = (size_t)(lane - lanes);
	for (; last >= block_from(table, 0).end && (spare = lane_to_put_off(table, last)); last--) {
		const struct lane lane = lanes[spare];

		memmove(&lanes[spare], &lanes[spare + 1], (last - spare) * sizeof(*lanes));
		lanes[last] = lane;
	}
}

static void set_colour(struct table *table, const char *colour)
{
	if (table->options->has_colour)
		buffer_add_string(table->out, colour);
}

static void add_field(struct table *table, const struct cell *cells, const struct lane *lane)
{
	size_t width = text_width(text_at(table, cells, lane->column)), padding;

	if (table->is_fitted && width > lane->width) {
		table_cut(&table->text, 0, lane->width, table->options->is_utf8);
		width = text_width(buffer_span(&table->text));
	}
	padding = lane->width - LESSER(width, lane->width);
	buffer_add_string(table->out, GAP);
	buffer_repeat(table->out, " ", lane->is_text ? 0 : padding);
	buffer_add(table->out, buffer_span(&table->text));
	buffer_repeat(table->out, " ", lane->is_text ? padding : 0);
}

static void add_fields(struct table *table, const struct cell *cells, struct block block)
{
	for (size_t i = 0; i < block.end; i++)
		if (i < block.repeated || i >= block.first)
			add_field(table, cells, &table->lanes.items[i]);
}

static void add_bar(struct table *table, double part, double whole)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t length = bar_length(part, whole, table->bar_width * ARRAY_LEN(eighths));

	if (length == 0)
		return;
	buffer_add_string(table->out, GAP);
	set_colour(table, CYAN);
	if (table->options->is_utf8) {
		buffer_repeat(table->out, "█", length / ARRAY_LEN(eighths));
		buffer_add_string(table->out, eighths[length % ARRAY_LEN(eighths)]);
	} else {
		buffer_repeat(table->out, "#", bar_length(part, whole, table->bar_width));
	}
	set_colour(table, PLAIN);
}

static void add_bold_line(struct table *table, size_t line, struct block block)
{
	if (table->options->no_header)
		return;
	set_colour(table, BOLD);
	add_fields(table, cells_at(table, line), block);
	if (line == HEADINGS && table->bar_width)
		buffer_add_string(table->out, GAP "GPU-hours");
	set_colour(table, PLAIN);
	buffer_add_byte(table->out, '\n');
}

static void add_block(struct table *table, struct block block)
{
	const struct report *report = table->report;
	int64_t most = 0;

	for (size_t row = 0; row < table->row_count && table->bar_width; row++)
		most = GREATER(most, row_seconds(report, report_row(report, row)));
	add_bold_line(table, HEADINGS, block);
	for (size_t row = 0; row < table->row_count; row++) {
		const struct cell *cells = report_row(report, row);

		add_fields(table, cells, block);
		if (table->bar_width)
			add_bar(table, (double)row_seconds(report, cells), (double)most);
		buffer_add_byte(table->out, '\n');
	}
	add_bold_line(table, TOTALS, block);
}

static bool has_short_units(const struct table *table)
{
	VECTOR_EACH(lane, &table->lanes)
		if (column_needs_gpu_hours(&table->report->columns.items[lane->column]))
			return table->is_fitted;
	return false;
}

void table_add_aligned(const struct report *report, const struct render_options *options,
		       struct buffer *out)
{
	struct table table = { report, options, out,
			       .row_count = table_rows_shown(report, options) };

	lay_out(&table);
	keep_bottom_lines_up(&table);
	for (struct block block = { 0 }; block.end < table.lanes.count;) {
		buffer_add_string(out, block.end ? "\n" : "");
		block = block_from(&table, block.end);
		add_block(&table, block);
	}
	if (has_short_units(&table) && !options->no_header)
		buffer_add_string(out, GAP "(h) is GPU-hours.\n");
	if (table.left_out.len && !options->no_header)
		buffer_printf(out, GAP "Not shown: %s.\n", buffer_string(&table.left_out));
	free(table.lanes.items);
	buffer_release(&table.left_out);
	buffer_release(&table.text);
}
