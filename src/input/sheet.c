#include "gpuacct/input/sheet.h"

#include "gpuacct/base/text.h"
#include "gpuacct/input/input.h"

enum {
	LARGEST_SHEET = 64 << 20,
};

static int load(struct input *input, struct buffer *text, struct error *err)
{
	for (size_t total = 0; total <= LARGEST_SHEET;) {
		struct span more;

		if (input_peek(input, 1, &more, err) < 0)
			return -1;
		if (more.len == 0)
			return 0;
		if (memchr(more.ptr, '\0', more.len))
			return error_set(err, "%s: " INPUT_HAS_NUL, input->name);
		buffer_add(text, more);
		input_skip(input, more.len);
		total += more.len;
	}
	return error_set(err, "%s: over %d MiB, which is the limit for a table", input->name,
			 LARGEST_SHEET >> 20);
}

/* Text that was pasted from a page has spaces that do not break, and some that do not show. */
static void make_spaces_plain(struct buffer *text, size_t from)
{
	size_t kept = from;

	for (size_t at = from, len; at < text->len; at += len) {
		uint32_t character;

		len = text_decode((struct span){ text->data + at, text->len - at }, &character);
		if (len == 0) { /* Latin-1 */
			character = (unsigned char)text->data[at];
			len = 1;
		}
		if (character == 0xa0 || character == 0x2007 || character == 0x202f) {
			text->data[kept++] = ' ';
		} else if (character != 0x200b && character != 0xfeff) {
			memmove(text->data + kept, text->data + at, len);
			kept += len;
		}
	}
	buffer_set_length(text, kept);
}

int sheet_load_text(const char *path, struct buffer *text, struct error *err)
{
	SCOPED(input) input = { 0 };
	size_t from = text->len;
	int result = input_open(&input, path, err);

	if (result == 0)
		result = load(&input, text, err);
	make_spaces_plain(text, from);
	return result;
}

static bool is_filler(char byte)
{
	return byte == ' ' || byte == '_' || byte == '-' || byte == '\t';
}

bool sheet_heading_is(struct span heading, const char *name)
{
	skip_byte_order_mark(&heading);
	for (size_t i = 0; i < heading.len; i++) {
		if (is_filler(heading.ptr[i]))
			continue;
		while (is_filler(*name))
			name++;
		if (!*name || to_lower(heading.ptr[i]) != to_lower(*name++))
			return false;
	}
	return !*name;
}

int sheet_column(const struct sheet *sheet, size_t index, choice_list *columns)
{
	for (size_t i = 0; columns(i); i++)
		if (sheet_heading_is(cells_at(&sheet->header, index), columns(i)))
			return (int)i;
	return -1;
}

static bool is_any_of(struct span cell, const char *const *names)
{
	cell = span_trim(cell);
	span_skip_end(&cell, ":");
	while (*names && !sheet_heading_is(cell, *names))
		names++;
	return *names != NULL;
}

bool sheet_column_is_remarks(const struct sheet *sheet, size_t index)
{
	static const char *const names[] = { "note",   "notes",	  "comment",	 "comments",
					     "remark", "remarks", "description", NULL };
	struct span heading = span_trim(cells_at(&sheet->header, index));

	return span_starts(heading, "#") || is_any_of(heading, names);
}

bool sheet_says_total(struct span cell)
{
	static const char *const names[] = { "total", "totals", "grand total", "sum", NULL };

	return is_any_of(cell, names);
}

struct header_trial {
	struct sheet *sheet;
	struct span line;
	choice_list *columns;
};

/* Cut the line as the header, and count the columns that it names. */
static size_t try_header(void *context, struct span separator)
{
	struct header_trial trial = *(struct header_trial *)context;
	struct sheet *sheet = trial.sheet;
	size_t known = 0;

	sheet->separator = separator.ptr[0];
	cells_take_quoted(&sheet->header, &trial.line, sheet->separator);
	cells_drop_blanks(&sheet->header, 0);
	sheet->width = cells_count(&sheet->header);
	for (size_t i = 0; i < sheet->width && i < MOST_COLUMNS; i++)
		known += sheet_column(sheet, i, trial.columns) >= 0;
	return known;
}

static int no_header(const struct sheet *sheet, choice_list *columns, struct error *err)
{
	SCOPED(buffer) names = { 0 };

	choice_add_names(&names, columns, ", ");
	return error_set(err, "%s: no line is a header; begin with one that names some of: %s",
			 sheet->name, buffer_string(&names));
}

static int too_long(const struct sheet *sheet, size_t line, struct error *err)
{
	return error_set(err, "%s:%zu: a record over 16 MiB, which is the limit", sheet->name,
			 line);
}

int sheet_open(struct sheet *sheet, struct span text, const char *name, choice_list *columns,
	       struct error *err)
{
	static const char *const separators[] = { ",", ";", "\t", "|", NULL };
	struct header_trial trial = { sheet, .columns = columns }, best = trial;
	const char *separator = ",", *best_separator = ",";
	size_t most = 0, known;

	*sheet = (struct sheet){ .name = name };
	for (size_t number = 1; number <= MOST_TITLE_LINES && take_line(&text, &trial.line);
	     number++) {
		if (trial.line.len > LONGEST_RECORD)
			return too_long(sheet, number, err);
		known = separator_choose(separators, try_header, &trial, &separator);
		if (known <= most)
			continue;
		most = known;
		best = trial;
		best_separator = separator;
		sheet->line = number;
		sheet->rest = text;
	}
	if (most == 0)
		return no_header(sheet, columns, err);
	try_header(&best, span_of(best_separator));
	sheet->next_line = sheet->line + 1;
	if (sheet->width > MOST_COLUMNS)
		return error_set(err, "%s:%zu: over 1,024 columns, which is the limit", name,
				 sheet->line);
	return 0;
}

struct span sheet_cell(const struct sheet *sheet, size_t index)
{
	return index < cells_count(&sheet->row) ? span_trim(cells_at(&sheet->row, index))
						: span_of("");
}

static bool repeats_header(const struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->width; i++)
		if (!span_equal(sheet_cell(sheet, i), span_trim(cells_at(&sheet->header, i))))
			return false;
	return true;
}

int sheet_next(struct sheet *sheet, struct error *err)
{
	while (sheet->rest.len) {
		struct span ahead = sheet->rest, line;
		const char *from = ahead.ptr;

		sheet->line = sheet->next_line;
		take_line(&ahead, &line);
		if (line.len > LONGEST_RECORD)
			return too_long(sheet, sheet->line, err);
		/* A spreadsheet begins cells with # too: #REF!, and ######## in a narrow column. */
		if (span_starts(line, "# ") || span_is(line, "#")) {
			sheet->rest = ahead;
			sheet->next_line++;
			continue;
		}
		if (!cells_take_quoted(&sheet->row, &sheet->rest, sheet->separator))
			return error_set(err, "%s:%zu: a quote is never closed; close or remove it",
					 sheet->name, sheet->line);
		sheet->next_line += count_byte(span_between(from, sheet->rest.ptr), '\n');
		cells_drop_blanks(&sheet->row, 0);
		if (cells_count(&sheet->row) > sheet->width)
			return error_set(
				err,
				"%s:%zu: %zu cells under a header of %zu; put quotes around "
				"a cell that holds \"%c\"",
				sheet->name, sheet->line, cells_count(&sheet->row), sheet->width,
				sheet->separator);
		if (cells_count(&sheet->row) && !repeats_header(sheet))
			return 1;
	}
	return 0;
}

void sheet_release(struct sheet *sheet)
{
	cells_release(&sheet->header);
	cells_release(&sheet->row);
}
