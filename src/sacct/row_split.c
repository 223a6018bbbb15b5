#include "sacct/row_split.h"

#include "gpuacct/base/text.h"
#include "gpuacct/dump/dump.h"
#include "gpuacct/input/json_reply.h"
#include "sacct/complaint.h"
#include "sacct/repair.h"

enum {
	LINES_TRIED_FOR_A_CUT = 8,
	MOST_JOINS_AT_COMMAS = 16,
};

static struct span delimiter_of(const struct row_splitter *splitter)
{
	return buffer_span(&splitter->header->delimiter);
}

static bool ends_in_free_text(const struct sacct_header *header)
{
	return header->columns.items[header->columns.count - 1].type == CELL_FREE;
}

static bool has_nul(struct span text)
{
	return memchr(text.ptr, '\0', text.len) != NULL;
}

/* sacct cuts names to fit, but lets a long duration or number push the rest of its line along. */
static bool may_overflow(const struct header_column *column)
{
	return !column->kind || column->kind->type == CELL_DURATION ||
	       column->kind->type == CELL_NUMBER;
}

/* A line that is out of line with the header gets too few cells. */
static void cut_fixed(const struct sacct_header *header, struct span line, struct cells *cells)
{
	const struct header_column *last = &header->columns.items[header->columns.count - 1];
	size_t pushed = 0;

	cells_clear(cells);
	VECTOR_EACH(column, &header->columns) {
		size_t from = LESSER(column->from + pushed, line.len);
		size_t to = LESSER(from + column->width, line.len);
		struct span after;

		for (; to < line.len && line.ptr[to] != ' ' && may_overflow(column); to++)
			pushed++;
		after = (struct span){ line.ptr + to,
				       column == last ? line.len - to : to < line.len };
		if (span_trim(after).len || (from == line.len && column != last))
			break;
		cells_add(cells, span_trim((struct span){ line.ptr + from, to - from }), ' ');
	}
	if (cells_count(cells) == 0)
		cells_add(cells, span_trim(line), ' ');
}

/* The line as it was before a spreadsheet quoted it, or cut it at the commas of AllocTRES. */
static struct span unwrap(struct row_splitter *splitter, struct span line, struct cells *into)
{
	const char *wrapper = splitter->header->wrapper ? &splitter->header->wrapper : ",";

	cells_take_quoted(&splitter->outer, &line, *wrapper);
	cells_drop_blanks(&splitter->outer, 1);
	cells_clear(into);
	for (size_t i = 0; i < cells_count(&splitter->outer); i++)
		cells_add(into, cells_at(&splitter->outer, i), ',');
	return cells_text(into);
}

static bool is_wrapped(const struct sacct_header *header, struct span line)
{
	return header->wrapper ||
	       (line.len > 1 && line.ptr[0] == '"' && line.ptr[line.len - 1] == '"');
}

static void repair_commas(const struct row_splitter *splitter, struct cells *cells)
{
	const struct sacct_header *header = splitter->header;

	if (span_is(delimiter_of(splitter), ",") &&
	    cells_count(cells) > header->columns.count + header->padding)
		repair_lists(header, cells);
}

/* Take a line, or the lines of one CSV row. */
static void take_cells(struct row_splitter *splitter, struct span *rest, struct cells *cells)
{
	const struct sacct_header *header = splitter->header;
	struct span line = { rest->ptr, 0 };

	if (header->dialect == DIALECT_QUOTED && !header->wrapper) {
		splitter->ran_out |= !cells_take_quoted(cells, rest, header->delimiter.data[0]);
		repair_commas(splitter, cells);
		return;
	}
	take_line(rest, &line);
	if (header->dialect == DIALECT_FIXED)
		cut_fixed(header, line, cells);
	else
		cells_split(cells, is_wrapped(header, line) ? unwrap(splitter, line, cells) : line,
			    delimiter_of(splitter));
}

static bool is_whole_row(struct row_splitter *splitter, struct span line)
{
	take_cells(splitter, &line, &splitter->trial);
	return repair_row(splitter->header, &splitter->trial, &(size_t){ 0 }) != FITS_NO_WAY;
}

/* Whether a line is too like a damaged row to pass for free text. If not, it is left in `trial`. */
static bool resembles_row(struct row_splitter *splitter, struct span line)
{
	const struct sacct_header *header = splitter->header;
	struct cells *cells = &splitter->trial;
	bool leads_with_job = header->columns.items[0].type == CELL_JOB;

	if (span_starts(line, "sacct: ") || has_nul(line))
		return true;
	cells_split(cells, line, delimiter_of(splitter));
	if (cells_count(cells) == 1)
		return false;
	if (line_is_rowlike(line) || (leads_with_job && cell_fits(cells_at(cells, 0), CELL_JOB)))
		return true;
	for (size_t i = 0; i < cells_count(cells); i++) {
		struct span cell = span_trim(cells_at(cells, i));

		if ((cell.len > 1 && cell_fits(cell, CELL_TIME)) ||
		    (i == header->at[FIELD_JOB] && cell_fits(cell, CELL_JOB)))
			return true;
	}
	return false;
}

/* The last line of a broken row has every delimiter that follows its last free text. */
static size_t delimiters_after_free_text(const struct sacct_header *header)
{
	size_t count = 0;

	while (header->columns.items[header->columns.count - 1 - count].type != CELL_FREE)
		count++;
	return count;
}

/* Add lines to `first` until they make a row. Moves *rest past them if they do. */
static enum fit join_lines(struct row_splitter *splitter, struct span first, struct span *rest)
{
	const struct sacct_header *header = splitter->header;
	const size_t least_added = delimiters_after_free_text(header);
	struct span ahead = *rest, line, delimiter = delimiter_of(splitter);
	struct cells *cells = &splitter->cells;
	bool is_only_text = header->first_free == 0 && !resembles_row(splitter, first);
	size_t attempts = 0, effort = 0;

	cells_split(cells, first, delimiter);
	while (take_line(&ahead, &line)) {
		size_t before = cells_count(cells), added;
		bool is_whole;
		enum fit fit;

		splitter->hopeless_until = line.ptr;
		cells_split_more(cells, line.ptr + line.len, delimiter);
		added = cells_count(cells) - before;
		if (added == 0)
			continue;
		is_whole = added + 1 >= header->columns.count && is_whole_row(splitter, line);
		if ((is_whole && !is_only_text) ||
		    (added > 1 && starts_with_header(line, delimiter.ptr)))
			return FITS_NO_WAY;
		is_only_text = is_only_text && !resembles_row(splitter, line);
		if (added < least_added || cells_count(cells) < header->columns.count)
			continue;
		/* Each attempt with commas costs the whole row's length. */
		if (span_is(delimiter, ",") && ++attempts > MOST_JOINS_AT_COMMAS)
			return FITS_NO_WAY;
		repair_commas(splitter, cells);
		fit = repair_row(header, cells, &effort);
		if (fit != FITS_NO_WAY && has_nul(span_between(first.ptr, ahead.ptr)))
			return FITS_NO_WAY;
		if (fit != FITS_NO_WAY)
			*rest = ahead;
		if (fit != FITS_NO_WAY || is_whole)
			return fit;
	}
	splitter->hopeless_until = ahead.ptr;
	splitter->ran_out = true;
	return FITS_NO_WAY;
}

/* Whether `line`, before `ahead`, begins JSON, which would otherwise pass for free text. */
static bool begins_reply(struct row_splitter *splitter, struct span line, struct span ahead)
{
	skip_byte_order_mark(&line);
	if (!splitter->header->is_saved || !span_starts(line, "{"))
		return false;
	splitter->ran_out |= ahead.len == 0;
	return json_reply_begins(span_between(line.ptr, ahead.ptr + ahead.len));
}

/* Take all the lines after `first` that can only be more free text. */
static void take_tail(struct row_splitter *splitter, struct span first, struct span *rest)
{
	struct span ahead = *rest, line;

	splitter->text = first;
	while (take_line(&ahead, &line)) {
		if (begins_reply(splitter, line, ahead) || resembles_row(splitter, line) ||
		    (cells_count(&splitter->trial) > 2 &&
		     (is_whole_row(splitter, line) ||
		      starts_with_header(line, delimiter_of(splitter).ptr))))
			return;
		if (line.len)
			splitter->text = span_between(first.ptr, line.ptr + line.len);
		*rest = ahead;
	}
	splitter->ran_out = true;
}

static bool is_row_unquoted(struct row_splitter *splitter, struct span line)
{
	cells_split(&splitter->trial, line, delimiter_of(splitter));
	repair_commas(splitter, &splitter->trial);
	return repair_row(splitter->header, &splitter->trial, &(size_t){ 0 }) != FITS_NO_WAY;
}

/*
 * sacct quotes nothing, so quotes in two jobs' names would hide the rows between
 * them. Where free text comes last, the first line of any row is whole.
 */
static bool hides_rows(struct row_splitter *splitter, struct span line, struct span later_lines)
{
	if (later_lines.len == 0)
		return false;
	if (ends_in_free_text(splitter->header))
		take_line(&later_lines, &line);
	return is_row_unquoted(splitter, line);
}

static bool is_blank(const struct cells *cells)
{
	for (size_t i = 0; i < cells_count(cells); i++)
		if (span_trim(cells_at(cells, i)).len)
			return false;
	return true;
}

/* sacct and spreadsheets fill a cell with # when its time does not fit. */
static bool is_comment(const struct sacct_header *header, const struct cells *cells)
{
	struct span first = cells_at(cells, 0);

	if (header->columns.items[0].type == CELL_TIME && cells_count(cells) > 1 && first.len > 3 &&
	    count_byte(first, '#') == first.len)
		return false;
	return span_starts(first, "#") && header->first_free != 0;
}

static bool repeats_header(const struct sacct_header *header, struct span line)
{
	/* A running job with no Elapsed ends with its own file, even one joined to others. */
	if (header->dialect == DIALECT_SACCT && header->is_saved &&
	    !header_has(header, FIELD_ELAPSED))
		return false;
	skip_byte_order_mark(&line);
	return (!header->is_ours && span_equal(line, buffer_span(&header->line))) ||
	       (header->dialect == DIALECT_FIXED && line_is_rule(line));
}

static enum split_kind refuse(const struct sacct_header *header, struct span line, size_t count,
			      enum fit fit, struct error *err)
{
	if (span_starts(line, "sacct: "))
		error_set(err, "sacct complained when this was saved: \"%.*s\"", SPAN_SHOWN(line));
	else if (fit == FITS_MANY_WAYS)
		error_set(err, "free text holds the delimiter, and the row is ambiguous: it can be "
			       "read in more than one way");
	else if (header->dialect == DIALECT_FIXED)
		error_set(err, "the row does not line up with the fixed-width header");
	else
		error_set(err, "%zu field%s where there are %zu columns: \"%.*s\"", count,
			  text_plural((int64_t)count), header->columns.count, SPAN_SHOWN(line));
	return SPLIT_BAD;
}

/* `from` begins with a line that is not a row as it stands; *rest follows it. */
static enum split_kind take_broken(struct row_splitter *splitter, struct span from,
				   struct span *rest, struct error *err)
{
	const struct sacct_header *header = splitter->header;
	size_t count = cells_count(&splitter->cells);
	struct span line, after = from;
	enum fit fit = FITS_NO_WAY;
	bool is_one_line;

	take_line(&after, &line);
	is_one_line = after.ptr == rest->ptr && !is_wrapped(header, line);
	if (is_one_line && line.ptr >= splitter->hopeless_until &&
	    repair_may_go_on(header, &splitter->cells)) {
		fit = join_lines(splitter, line, rest);
		if (fit == FITS_ONE_WAY)
			return SPLIT_ROW;
		take_cells(splitter, &from, &splitter->cells);
	}
	refuse(header, line, count, fit, err);
	if (fit == FITS_MANY_WAYS)
		return SPLIT_BAD;
	if (is_one_line && ends_in_free_text(header) && !header->padding &&
	    !resembles_row(splitter, line)) {
		take_tail(splitter, line, rest);
		return SPLIT_TAIL;
	}
	/* Whoever reads the cells can say best which one is wrong. */
	cells_drop_blanks(&splitter->cells, header->columns.count);
	return cells_count(&splitter->cells) == header->columns.count ? SPLIT_ROW : SPLIT_BAD;
}

enum split_kind row_split_take(struct row_splitter *splitter, struct span *rest, struct error *err)
{
	const struct sacct_header *header = splitter->header;
	struct span from = *rest, after = *rest, line;
	enum fit fit;

	splitter->ran_out = false;
	take_line(&after, &line);
	*rest = after;
	if (line.len == 0 || (header->is_saved && complaint_is_harmless(line)))
		return SPLIT_NOTHING;
	if (begins_reply(splitter, line, after))
		return SPLIT_HEADER;
	*rest = from;
	take_cells(splitter, rest, &splitter->cells);
	if (has_nul(span_between(from.ptr, rest->ptr))) {
		error_set(err, "the row holds a NUL byte, so the file is damaged or binary");
		return SPLIT_BAD;
	}
	if (hides_rows(splitter, line, span_between(after.ptr, rest->ptr))) {
		*rest = after;
		error_set(err, "the row is ambiguous: it is whole, yet opens a quote that a later "
			       "line closes");
		return SPLIT_BAD;
	}
	if (is_blank(&splitter->cells) || repeats_header(header, line))
		return SPLIT_NOTHING;
	if (is_comment(header, &splitter->cells)) {
		cells_drop_blanks(&splitter->cells, 1);
		splitter->text = cells_text(&splitter->cells);
		return SPLIT_NOTE;
	}
	/* Our dumps and fixed width take any text in a cell, so a header would fit as a row. */
	if ((header->is_ours || header->dialect == DIALECT_FIXED) &&
	    starts_with_header(from, delimiter_of(splitter).ptr))
		return SPLIT_HEADER;

	fit = repair_row(header, &splitter->cells, &(size_t){ 0 });
	if (fit == FITS_ONE_WAY)
		return SPLIT_ROW;
	if (fit == FITS_MANY_WAYS)
		return refuse(header, line, 0, fit, err);
	if (starts_with_header(from, delimiter_of(splitter).ptr))
		return SPLIT_HEADER;
	return take_broken(splitter, from, rest, err);
}

/* The usual case: one of the last lines is a whole row, or a reading in our dump. */
static size_t cut_near_end(struct row_splitter *splitter, struct span text)
{
	size_t cut = 0;

	for (size_t i = 0, end = text.len; i < LINES_TRIED_FOR_A_CUT && end > 0; i++) {
		const char *newline = memrchr(text.ptr, '\n', end - 1);
		size_t start = newline ? (size_t)(newline + 1 - text.ptr) : 0;
		struct span line = { text.ptr + start, end - start };
		bool is_whole =
			(splitter->header->is_ours && span_starts(line, DUMP_READING_NOTE)) ||
			is_whole_row(splitter, line);

		/* Where free text comes first, the line before may be the start of it. */
		if (is_whole && (cut || splitter->header->first_free != 0))
			return cut ? cut : start;
		cut = is_whole ? start : 0;
		end = start;
	}
	return 0;
}

size_t row_split_find_cut(struct row_splitter *splitter, struct span text, bool must)
{
	const char *newline = memrchr(text.ptr, '\n', text.len);
	bool may_have_tails = ends_in_free_text(splitter->header) && !must;
	struct span rest = span_between(text.ptr, newline ? newline + 1 : text.ptr);
	size_t cut = 0;

	if (splitter->header->dialect != DIALECT_QUOTED)
		cut = cut_near_end(splitter, rest);
	if (cut)
		return cut;

	row_split_begin(splitter);
	while (rest.len) {
		size_t start = (size_t)(rest.ptr - text.ptr);
		struct error unused;
		enum split_kind kind = row_split_take(splitter, &rest, &unused);

		if (splitter->ran_out)
			break;
		if (!may_have_tails)
			cut = (size_t)(rest.ptr - text.ptr);
		else if (kind != SPLIT_TAIL && kind != SPLIT_NOTHING && kind != SPLIT_NOTE)
			cut = start;
	}
	return cut;
}

void row_split_release(struct row_splitter *splitter)
{
	cells_release(&splitter->cells);
	cells_release(&splitter->trial);
	cells_release(&splitter->outer);
}
