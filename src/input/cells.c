#include "gpuacct/input/cells.h"

#include <csv.h>

#include "gpuacct/input/input.h"

bool take_line(struct span *rest, struct span *line)
{
	const char *end = rest->ptr + rest->len, *newline;

	if (rest->len == 0)
		return false;
	newline = memchr(rest->ptr, '\n', rest->len);
	*line = span_between(rest->ptr, newline ? newline : end);
	*rest = span_between(newline ? newline + 1 : end, end);
	while (line->len && line->ptr[line->len - 1] == '\r')
		line->len--;
	return true;
}

size_t count_byte(struct span text, char byte)
{
	size_t count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += text.ptr[i] == byte;
	return count;
}

static void split_from(struct cells *cells, size_t at, size_t len, struct span delimiter)
{
	const char *text = cells->text;

	while (at + delimiter.len <= len) {
		if (text[at] != delimiter.ptr[0] ||
		    (delimiter.len > 1 && memcmp(text + at, delimiter.ptr, delimiter.len) != 0)) {
			at++;
			continue;
		}
		at += delimiter.len;
		*VECTOR_PUSH(&cells->edges) = (uint32_t)at;
	}
	*VECTOR_PUSH(&cells->edges) = (uint32_t)(len + delimiter.len);
}

void cells_split(struct cells *cells, struct span text, struct span delimiter)
{
	cells->text = text.ptr;
	cells->gap = (uint32_t)delimiter.len;
	cells->edges.count = 0;
	*VECTOR_PUSH(&cells->edges) = 0;
	split_from(cells, 0, text.len, delimiter);
}

void cells_split_more(struct cells *cells, const char *end, struct span delimiter)
{
	size_t done = cells_text(cells).len;

	cells->edges.count--;
	split_from(cells, done, (size_t)(end - cells->text), delimiter);
}

void cells_clear(struct cells *cells)
{
	buffer_reset(&cells->copy);
	cells->text = buffer_reserve(&cells->copy, INPUT_PADDING);
	cells->gap = 1;
	cells->edges.count = 0;
	*VECTOR_PUSH(&cells->edges) = 0;
}

void cells_add(struct cells *cells, struct span cell, char separator)
{
	buffer_reserve(&cells->copy, cell.len + 1 + INPUT_PADDING);
	buffer_add(&cells->copy, cell);
	buffer_add_byte(&cells->copy, separator);
	cells->text = cells->copy.data;
	*VECTOR_PUSH(&cells->edges) = (uint32_t)cells->copy.len;
}

struct csv_row {
	struct cells *cells;
	char separator;
};

static void on_cell(void *bytes, size_t len, void *context)
{
	struct csv_row *row = context;

	cells_add(row->cells, (struct span){ bytes, len }, row->separator);
}

/* We cut the lines ourselves, to keep count of them. */
static int ends_no_row(unsigned char byte)
{
	(void)byte;
	return 0;
}

static bool parse_csv(struct cells *cells, struct span text, char separator)
{
	struct csv_row row = { cells, separator };
	struct csv_parser parser;
	bool is_csv;

	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_delim(&parser, (unsigned char)separator);
	csv_set_term_func(&parser, ends_no_row);
	csv_set_blk_size(&parser, text.len + 2); /* it would grow by 128 bytes at a time */
	cells_clear(cells);
	is_csv = csv_parse(&parser, text.ptr, text.len, on_cell, NULL, &row) == text.len &&
		 csv_fini(&parser, on_cell, NULL, &row) == 0;
	if (csv_error(&parser) == CSV_ENOMEM)
		memory_exhausted();
	csv_free(&parser);
	return is_csv && cells_count(cells) > 0;
}

/* A quote in the middle of a cell, as in 5" disk, is only text. */
static bool any_quote_opens(struct span line, char separator)
{
	bool is_at_start = true;

	for (size_t i = 0; i < line.len; i++) {
		if (is_at_start && line.ptr[i] == '"')
			return true;
		is_at_start = line.ptr[i] == separator || (is_at_start && line.ptr[i] == ' ');
	}
	return false;
}

bool cells_take_quoted(struct cells *cells, struct span *rest, char separator)
{
	struct span first = { rest->ptr, 0 }, last, after;
	size_t quotes;

	take_line(rest, &first);
	quotes = count_byte(first, '"');
	if (quotes % 2 && !any_quote_opens(first, separator))
		quotes = 0;
	last = first;
	after = *rest;
	while (quotes % 2) {
		const char *quote = memchr(after.ptr, '"', after.len);

		if (!quote)
			break;
		after = span_between(quote, after.ptr + after.len);
		take_line(&after, &last);
		quotes += count_byte(last, '"');
	}
	if (quotes && quotes % 2 == 0 &&
	    parse_csv(cells, span_between(first.ptr, last.ptr + last.len), separator))
		*rest = after;
	else
		cells_split(cells, first, (struct span){ &separator, 1 });
	return quotes % 2 == 0;
}

void cells_drop_blanks(struct cells *cells, size_t keep)
{
	while (cells_count(cells) > keep &&
	       span_trim(cells_at(cells, cells_count(cells) - 1)).len == 0)
		cells->edges.count--;
}

struct span cells_text(const struct cells *cells)
{
	size_t count = cells_count(cells);

	return (struct span){ cells->text, count ? cells->edges.items[count] - cells->gap : 0 };
}

void cells_release(struct cells *cells)
{
	free(cells->edges.items);
	buffer_release(&cells->copy);
	*cells = (struct cells){ 0 };
}

size_t separator_choose(const char *const *candidates, separator_score *score, void *context,
			const char **best)
{
	size_t top = 0;

	for (; *candidates; candidates++) {
		size_t own = **candidates ? score(context, span_of(*candidates)) : 0;

		if (own > top) {
			top = own;
			*best = *candidates;
		}
	}
	return top;
}
