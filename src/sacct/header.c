#include "sacct/header.h"

#include "gpuacct/dump/dump.h"
#include "gpuacct/input/json_reply.h"
#include "sacct/complaint.h"

#define GOOD_COMMAND                                                                               \
	"sacct -a -X -D -P -o User,JobID,State,Submit,Start,End,Elapsed,Suspended,AllocTRES "      \
	"-S FROM -E TO"

enum {
	LONGEST_HEADER = 64 << 10,
};

static bool is_named(const struct header_column *column, const char *name)
{
	return column->kind && strcmp(column->kind->name, name) == 0;
}

static bool has_column_named(const struct sacct_header *header, const char *name)
{
	VECTOR_EACH(column, &header->columns)
		if (is_named(column, name))
			return true;
	return false;
}

static void start_over(struct sacct_header *header)
{
	header->wrapper = '\0';
	header->columns.count = header->padding = 0;
	buffer_reset(&header->delimiter);
	buffer_reset(&header->line);
}

static struct header_column *add_column(struct sacct_header *header, struct span heading)
{
	struct header_column *column = VECTOR_PUSH(&header->columns);

	/* People comment a header out. */
	if (header->columns.count == 1 && span_skip(&heading, "#"))
		heading = span_trim(heading);
	*column =
		(struct header_column){ .kind = sacct_column_named(heading), .field = FIELD_NONE };
	return column;
}

static size_t count_known(const struct sacct_header *header)
{
	size_t known = 0;

	VECTOR_EACH(column, &header->columns)
		known += column->kind != NULL;
	return known;
}

static bool is_read(const struct sacct_header *header, const struct sacct_column *kind)
{
	return kind->field != FIELD_NONE &&
	       !(kind->uses & (header->is_ours ? FOR_PEOPLE : ONLY_IN_DUMPS));
}

/* Encoded and fixed-width rows never need repair. */
static enum cell_type type_in(const struct sacct_header *header, const struct sacct_column *kind)
{
	if (!kind || header->is_ours || header->dialect == DIALECT_FIXED)
		return CELL_LINE;
	if (kind->type == CELL_LIST && span_is(buffer_span(&header->delimiter), ","))
		return CELL_FREE;
	return kind->type;
}

static void assign_fields(struct sacct_header *header)
{
	header->is_ours = has_column_named(header, "StartEpoch");
	header->first_free = NO_COLUMN;
	for (enum field field = 0; field < FIELD_COUNT; field++)
		header->at[field] = NO_COLUMN;

	for (size_t i = 0; i < header->columns.count; i++) {
		struct header_column *column = &header->columns.items[i];
		const struct sacct_column *kind = column->kind;

		column->type = type_in(header, kind);
		if (column->type == CELL_FREE && header->first_free == NO_COLUMN)
			header->first_free = i;
		if (kind && is_read(header, kind) &&
		    (!header_has(header, kind->field) ||
		     kind < header_column(header, kind->field)->kind))
			header->at[kind->field] = i;
	}
	header->has_raw_ids = !header_has(header, FIELD_JOB) && header_has(header, FIELD_RAW_JOB);
	if (header->has_raw_ids) {
		header->at[FIELD_JOB] = header->at[FIELD_RAW_JOB];
		header->at[FIELD_RAW_JOB] = NO_COLUMN;
	}
	/* No row is refused for doubt about its comment: a summary has a checksum of its own. */
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (header_has(header, field) && field != FIELD_ADMIN_COMMENT)
			header->columns.items[header->at[field]].field = field;
}

static void set_delimiter(struct sacct_header *header, struct span delimiter, bool has_quotes)
{
	buffer_reset(&header->delimiter);
	buffer_add(&header->delimiter, delimiter);
	header->dialect = delimiter.len == 1 && (has_quotes || strchr(",;\t", delimiter.ptr[0]))
				  ? DIALECT_QUOTED
				  : DIALECT_SACCT;
}

static size_t cut_header(struct sacct_header *header, struct span line, struct span delimiter)
{
	SCOPED(cells) cells = { 0 };

	set_delimiter(header, delimiter, span_contains(line, "\""));
	if (header->dialect == DIALECT_QUOTED)
		cells_take_quoted(&cells, &line, delimiter.ptr[0]);
	else
		cells_split(&cells, line, delimiter);
	header->padding = cells_count(&cells);
	cells_drop_blanks(&cells, 0);
	header->padding -= cells_count(&cells);

	header->columns.count = 0;
	for (size_t i = 0; i < cells_count(&cells) && i <= MOST_COLUMNS; i++)
		add_column(header, cells_at(&cells, i));
	return count_known(header);
}

static bool is_in_word(char byte)
{
	return is_letter(byte) || is_digit(byte) || byte == '"';
}

/* Whatever stands between the first two words. */
static struct span first_gap(struct span line)
{
	size_t from = 0, to;

	while (from < line.len && is_in_word(line.ptr[from]))
		from++;
	for (to = from; to < line.len && !is_in_word(line.ptr[to]);)
		to++;
	return (struct span){ line.ptr + from, to - from };
}

/* Take off what a spreadsheet adds to a line that it did not cut at its | signs. */
static struct span unwrap_header(struct sacct_header *header, struct span line)
{
	struct span bare = line;
	char last;

	if (!span_contains(line, "|"))
		return line;
	last = line.ptr[line.len - 1];
	if (strchr(",;\t", last)) {
		while (bare.len && bare.ptr[bare.len - 1] == last)
			bare.len--;
		if (count_byte(bare, last))
			return line;
		header->wrapper = last;
	}
	if (count_byte(bare, '"') == 2 && bare.ptr[0] == '"' && bare.ptr[bare.len - 1] == '"') {
		bare = (struct span){ bare.ptr + 1, bare.len - 2 };
		if (!header->wrapper)
			header->wrapper = ',';
	}
	return bare;
}

struct header_cut {
	struct sacct_header *header;
	struct span line;
};

/* Too many columns win, so that they are refused as that. */
static size_t score_delimiter(void *context, struct span delimiter)
{
	const struct header_cut *cut = context;
	size_t known = cut_header(cut->header, cut->line, delimiter);

	return cut->header->columns.count > MOST_COLUMNS ? SIZE_MAX : known;
}

static size_t read_delimited_header(struct sacct_header *header, struct span line,
				    const char *likely)
{
	struct header_cut cut = { header, unwrap_header(header, line) };
	OWNED char *gap = span_copy(first_gap(cut.line));
	const char *const delimiters[] = { likely, "|", ",", ";", "\t", gap, NULL }, *best = "|";

	separator_choose(delimiters, score_delimiter, &cut, &best);
	return cut_header(header, cut.line, span_of(best));
}

bool line_is_rule(struct span line)
{
	return span_starts(line, "--") && count_byte(line, '-') + count_byte(line, ' ') == line.len;
}

static size_t read_fixed_header(struct sacct_header *header, struct span line, struct span rule)
{
	struct span rest = rule, dashes;

	header->dialect = DIALECT_FIXED;
	while (header->columns.count <= MOST_COLUMNS && span_split(&rest, ' ', &dashes)) {
		size_t from = (size_t)(dashes.ptr - rule.ptr), at = LESSER(from, line.len);
		struct header_column *column;

		if (dashes.len == 0)
			continue;
		column = add_column(
			header, (struct span){ line.ptr + at, LESSER(dashes.len, line.len - at) });
		column->from = from;
		column->width = dashes.len;
	}
	return count_known(header);
}

/* If *text begins with a header, take it. A title that quotes the sacct command is none. */
static bool take_header(struct sacct_header *header, struct span *text,
			const char *likely_delimiter)
{
	struct span rest = *text, after_rule, line, rule;
	size_t known;

	start_over(header);
	if (!take_line(&rest, &line) || span_contains(line, "sacct "))
		return false;
	skip_byte_order_mark(&line);
	line.len = LESSER(line.len, LONGEST_HEADER);
	after_rule = rest;
	if (take_line(&after_rule, &rule) && line_is_rule(rule)) {
		known = read_fixed_header(header, line, rule);
		rest = after_rule;
	} else {
		known = read_delimited_header(header, line, likely_delimiter);
	}
	assign_fields(header);
	if (known < 2 && header->columns.count <= MOST_COLUMNS)
		return false;
	buffer_add(&header->line, line);
	*text = rest;
	return true;
}

static int check_columns(const struct sacct_header *header, struct error *err)
{
	if (header->columns.count > MOST_COLUMNS)
		return error_set(err, "over 1,024 columns, which is the limit");
	if (!header_has(header, FIELD_TRES) && !header_has(header, FIELD_GRES)) {
		if (has_column_named(header, "ReqTRES") || has_column_named(header, "ReqGRES"))
			return error_set(err,
					 "there is no AllocTRES column, and ReqTRES or ReqGRES is "
					 "what a job asked for, not what it held");
		return error_set(err, "there is no AllocTRES column%s",
				 header->dialect == DIALECT_FIXED ? " in this fixed-width output"
								  : "");
	}
	if (header->is_ours && (!header_has(header, FIELD_END) || !header_has(header, FIELD_SEEN)))
		return error_set(err, "the dump has lost its EndEpoch or SeenEpoch column");
	if (!header_has(header, FIELD_START))
		return error_set(err, "there is no Start column");
	if (!header_has(header, FIELD_END) && !header_has(header, FIELD_ELAPSED))
		return error_set(err, "there is no End or Elapsed column");
	return 0;
}

static bool has_digit(struct span line)
{
	for (size_t i = 0; i < line.len; i++)
		if (is_digit(line.ptr[i]))
			return true;
	return false;
}

bool starts_with_header(struct span text, const char *likely_delimiter)
{
	struct sacct_header header = { 0 };
	struct span rest = text, line;
	struct error unused;
	bool is_header;

	/* Every row has digits and no header of sacct's has, so no job name can pose as one. */
	if (!take_line(&rest, &line) || line.len > LONGEST_HEADER || has_digit(line) ||
	    (!span_contains(line, "tart") && !span_contains(line, "TART")))
		return false;
	is_header = take_header(&header, &text, likely_delimiter) &&
		    check_columns(&header, &unused) == 0;
	header_release(&header);
	return is_header;
}

bool line_is_rowlike(struct span line)
{
	return span_contains(line, "cpu=") || span_contains(line, "gres/") ||
	       span_starts(line, "sacct: ");
}

static size_t occurs_in(void *row, struct span separator)
{
	return span_contains(*(struct span *)row, separator.ptr);
}

/* --columns takes what sacct -o does, so a list can be pasted. */
static int use_columns(struct sacct_header *header, struct span rows, const char *names,
		       const char *delimiter, struct error *err)
{
	static const char *const usual[] = { "|", "\t", ";", ",", NULL };
	struct span rest = span_of(names), first_row = rows, item, name;
	SCOPED(cells) cells = { 0 };

	take_line(&rows, &first_row);
	start_over(header);
	while (header->columns.count <= MOST_COLUMNS && span_split(&rest, ',', &item)) {
		struct header_column *column;

		span_split(&item, '%', &name);
		column = add_column(header, name);
		if (!column->kind)
			column->kind = sacct_column_abbreviated(span_trim(name));
	}
	if (!*delimiter && !separator_choose(usual, occurs_in, &first_row, &delimiter))
		delimiter = "|";
	set_delimiter(header, span_of(delimiter), span_starts(first_row, "\""));
	assign_fields(header);

	cells_split(&cells, first_row, span_of(delimiter));
	header->padding = cells_count(&cells) == header->columns.count + 1 &&
			  cells_at(&cells, header->columns.count).len == 0;
	if (check_columns(header, err) == 0)
		return 0;
	error_prefix(err, "--columns");
	return error_as_usage(err);
}

/* Passing over a row as if it were a title would lose it in silence. */
static bool ends_titles(struct span line)
{
	size_t bars = count_byte(line, '|');

	if ((span_contains(line, "sacct") && !span_contains(line, "cpu=")) ||
	    span_starts(line, "#"))
		return false;
	return (line_is_rowlike(line) && span_contains(line, "=")) ||
	       (bars > 1 && bars < line.len && line.ptr[line.len - 2] != '|');
}

static const char *given_delimiter(const struct read_options *options)
{
	const char *given = options->delimiter ? options->delimiter : "";

	return strcmp(given, "\\t") == 0 ? "\t" : given;
}

static int advise_saving(const char *name, size_t line, struct error *err)
{
	error_advise(err, "save the period with gpuacct -w, or " GOOD_COMMAND);
	return error_prefix(err, "%s:%zu", name, line);
}

int header_find(struct sacct_header *header, struct span *text, const struct read_options *options,
		const char *name, size_t line, struct error *err)
{
	struct span rest = *text, after_poor_header = { 0 }, title;
	struct error poor_header;

	*header = (struct sacct_header){ 0 };
	if (dump_header_starts_with(*text)) {
		error_set(err, "the file is cut short inside its header");
		return advise_saving(name, line, err);
	}
	for (size_t i = 0; i < MOST_TITLE_LINES && rest.len; i++) {
		struct span after = rest;
		bool is_header = take_header(header, &after, given_delimiter(options));

		if (is_header && check_columns(header, err) == 0) {
			*text = after;
			return 0;
		}
		if (json_reply_begins(rest))
			return error_set(err, "%s:%zu: there is text above the JSON; remove it",
					 name, line + i);
		take_line(&rest, &title);
		if (complaint_is_failure(title)) {
			error_set(err, "sacct failed: \"%.*s\"", SPAN_SHOWN(title));
			return advise_saving(name, line + i, err);
		}
		/* A title may name some columns too, so a better header may follow. */
		if (is_header && !after_poor_header.ptr &&
		    (!options->columns || !has_digit(title))) {
			advise_saving(name, line + i, err);
			poor_header = *err;
			after_poor_header = after;
		} else if (ends_titles(title)) {
			break;
		}
	}

	if (memchr(text->ptr, '\0', LESSER(text->len, LONGEST_HEADER)))
		return error_set(err, "%s:%zu: " INPUT_HAS_NUL, name, line);
	if (options->columns) {
		if (after_poor_header.ptr)
			*text = after_poor_header;
		return use_columns(header, *text, options->columns, given_delimiter(options), err);
	}
	if (after_poor_header.ptr) {
		*err = poor_header;
		return -1;
	}
	return error_set(
		err,
		"%s:%zu: no header names sacct's columns; name them with --columns, in the "
		"order that sacct -o was given",
		name, line);
}

void header_allow_any_text(struct sacct_header *header)
{
	/* In the first or the last column, a line break could not be told from a row's end. */
	for (size_t i = 1; i + 1 < header->columns.count; i++) {
		if (header->columns.items[i].type != CELL_LINE)
			continue;
		header->columns.items[i].type = CELL_FREE;
		header->first_free = LESSER(header->first_free, i);
	}
}

bool header_is_legacy(const struct sacct_header *header)
{
	static const char *const names[] = { "User", "JobID",	"JobName",  "Start",
					     "End",  "Elapsed", "AllocTRES" };

	if (header->columns.count != ARRAY_LEN(names) || header->line.len == 0)
		return false;
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (!is_named(&header->columns.items[i], names[i]))
			return false;
	return true;
}

bool header_has_more(const struct sacct_header *header)
{
	VECTOR_EACH(column, &header->columns)
		if (!column->kind || column->kind->field == FIELD_NONE ||
		    column->kind->field == FIELD_SUSPENDED || column->kind->field == FIELD_UID ||
		    column->kind->field == FIELD_ADMIN_COMMENT)
			return true;
	return false;
}

unsigned header_columns(const struct sacct_header *header)
{
	unsigned fields = 0;

	for (enum field field = 0; field < FIELD_COUNT; field++)
		fields |= header_has(header, field) ? BIT(field) : 0;
	return fields;
}

unsigned header_fields(const struct sacct_header *header)
{
	unsigned fields = header_columns(header);

	fields |= header_has(header, FIELD_UID) ? BIT(FIELD_USER) : 0;
	fields |= header_has(header, FIELD_RESERVATION_ID) ? BIT(FIELD_RESERVATION) : 0;
	/* From version 2, a dump has what the comments said, as readings. */
	if (header->is_ours && header_has(header, FIELD_CAPTURED))
		fields |= BIT(FIELD_ADMIN_COMMENT);
	return fields;
}

int header_prefix_column(const struct sacct_header *header, enum field field, struct error *err)
{
	return error_prefix(err, "%s", header_column(header, field)->kind->name);
}

void header_release(struct sacct_header *header)
{
	buffer_release(&header->delimiter);
	buffer_release(&header->line);
	free(header->columns.items);
	*header = (struct sacct_header){ 0 };
}
