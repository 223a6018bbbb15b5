#include "gpuacct/tables/table_file.h"

#include "gpuacct/input/dates.h"
#include "gpuacct/model/bill.h"
#include "tables/rate_cells.h"
#include "tables/table_forms.h"
#include "tables/weight_cell.h"

struct table_reader {
	enum table_kind kind;
	struct rules *rules;
	struct sheet sheet;
	const struct table_column *columns[MOST_COLUMNS]; /* NULL for remarks, or no heading */
	size_t rows, total_line; /* where the totals at the foot begin, or 0 */
	struct number_style style;
	enum day_order day_order;
	struct rate_terms terms; /* of the row at hand */
	bool has_terms;
	int64_t cents; /* all adjustments so far, signs aside */
};

static bool holds_amounts(const struct table_column *column)
{
	return column && (use_is_number(column->use) || column->use == USE_MINIMUM);
}

static bool is_only_remarks(const struct table_reader *reader)
{
	for (size_t i = 0; i < reader->sheet.width; i++)
		if (reader->columns[i] && sheet_cell(&reader->sheet, i).len)
			return false;
	return true;
}

/* With the word among its remarks, a total would pass for the budget of everyone else. */
static bool is_total(const struct table_reader *reader)
{
	bool says_total = false;

	for (size_t i = 0; i < reader->sheet.width; i++) {
		const struct table_column *column = reader->columns[i];
		struct span cell = sheet_cell(&reader->sheet, i);
		int64_t count;

		/* No total has an address or a group, so this is the row of someone called Sum. */
		if (column && column->use == USE_NAME && cell.len && !span_to_number(cell, &count))
			return false;
		if (cell.len == 0 ||
		    (column ? use_is_value(column->use) : reader->kind != TABLE_BUDGETS))
			continue;
		if (sheet_says_total(cell))
			says_total = true;
		else if (column)
			return false;
	}
	return says_total;
}

/* 2,50 with no quotes would pass for 2 and a remark, and 1,250.50 for 1. */
static bool continues_number(const struct table_reader *reader, size_t index)
{
	struct span cell = sheet_cell(&reader->sheet, index), before;
	int64_t digits;

	if (reader->sheet.separator != ',' || index == 0 ||
	    !holds_amounts(reader->columns[index - 1]))
		return false;
	before = sheet_cell(&reader->sheet, index - 1);
	return before.len && is_digit(before.ptr[before.len - 1]) && !span_contains(before, ".") &&
	       span_take_digits(&cell, 1, 3, &digits) &&
	       (cell.len == 0 || span_is(cell, "%") ||
		(span_skip(&cell, ".") && span_to_number(cell, &digits)));
}

static int check_remark(const struct table_reader *reader, size_t index, struct error *err)
{
	struct span cell = sheet_cell(&reader->sheet, index);

	if (!sheet_column_is_remarks(&reader->sheet, index))
		return error_set(err, "\"%.*s\" is under no heading; name its column",
				 SPAN_SHOWN(cell));
	if (continues_number(reader, index))
		return error_set(
			err,
			"the remark \"%.*s\" may be the rest of the number before it; write "
			"that with no comma, or add a word to the remark",
			SPAN_SHOWN(cell));
	return 0;
}

static int observe_row(struct table_reader *reader, struct error *err)
{
	for (size_t i = 0; i < reader->sheet.width; i++) {
		const struct table_column *column = reader->columns[i];
		struct span cell = sheet_cell(&reader->sheet, i);

		if (cell.len && (!column || column->use == USE_NOTE) &&
		    check_remark(reader, i, err) < 0)
			return -1;
		if (cell.len && column && use_is_date(column->use))
			date_observe(cell, &reader->day_order);
		else if (cell.len && holds_amounts(column))
			amount_observe(cell, &reader->style);
	}
	if (is_only_remarks(reader))
		return 0;
	if (reader->rows++ == 0 || !is_total(reader))
		reader->total_line = 0;
	else if (!reader->total_line)
		reader->total_line = reader->sheet.line;
	return 0;
}

/* A `to` takes in the whole of its day or month. Spreadsheets add midnight to a bare date. */
static int read_date(const struct table_reader *reader, struct span cell, bool is_end,
		     struct rule *rule, struct error *err)
{
	struct span rest = cell;
	struct spelt_time time = { 0 };
	int64_t year, month;

	if (span_take_digits(&rest, 4, 4, &year) && span_skip(&rest, "-") &&
	    span_to_number(rest, &month) && month >= 1 && month <= 12)
		time.wall =
			calendar_day((struct date){ (int)year, (int)month + is_end, 1 }) * DAY_S;
	else if (date_read(cell, reader->day_order, &time, err) < 0)
		return -1;
	else if (is_end && time.wall % DAY_S == 0)
		time.wall += DAY_S;
	if (reader->kind == TABLE_BUDGETS && (time.wall < 2 * DAY_S || time.wall >= UINT32_MAX))
		return error_set(err,
				 "\"%.*s\" is outside Slurm's times; give a day after 1970-01-02 "
				 "and before 2106",
				 SPAN_SHOWN(cell));
	*(is_end ? &rule->until : &rule->from) = time.wall - (time.has_offset ? time.offset_s : 0);
	*(is_end ? &rule->until_is_wall : &rule->from_is_wall) = !time.has_offset;
	return 0;
}

static int read_number(enum table_use use, struct span cell, const struct number_style *style,
		       struct decimal *number, struct error *err)
{
	return use == USE_WEIGHT ? weight_read(cell, style, number, err)
				 : amount_read(cell, style, use == USE_FACTOR, number, err);
}

static int read_gpus(struct span cell, struct rule *rule, struct error *err)
{
	int64_t hundredths;

	if (!decimal_hundredths(&rule->number, 1, &hundredths) || hundredths % 100 != 0 ||
	    hundredths / 100 > MOST_GPUS_IN_ALL)
		return error_set(err, "\"%.*s\" is not a whole number up to 100 million",
				 SPAN_SHOWN(cell));
	rule->gpus = hundredths / 100;
	return 0;
}

static int read_sum(struct table_reader *reader, struct span cell, struct rule *rule,
		    struct error *err)
{
	if (amount_read_cents(cell, &reader->style, &rule->cents, err) < 0)
		return -1;
	reader->cents += llabs(rule->cents);
	return reader->cents > MOST_CENTS_BILLED
		       ? error_set(err, "the amounts so far are too large to add up; use a larger "
					"unit of money")
		       : 0;
}

/* A note is one line of a bill. */
static uint32_t add_note(struct intern *names, struct span cell)
{
	SCOPED(buffer) note = { 0 };
	struct span line;

	while (take_line(&cell, &line)) {
		buffer_add_string(&note, note.len && span_trim(line).len ? " " : "");
		buffer_add(&note, span_trim(line));
	}
	return intern_add(names, buffer_span(&note));
}

static int read_term(struct table_reader *reader, enum table_use use, struct span cell,
		     struct error *err)
{
	reader->has_terms = true;
	if (use == USE_PER)
		return rate_read_per(cell, &reader->style, &reader->rules->names, &reader->terms,
				     err);
	return use == USE_ROUND ? rate_read_round(cell, &reader->terms, err)
				: rate_read_minimum(cell, &reader->style, &reader->terms, err);
}

/* Selectors and dates: what a line's values have in common. */
static int read_scope(struct table_reader *reader, const struct table_column *column,
		      struct span cell, struct rule *rule, struct error *err)
{
	struct intern *names = &reader->rules->names;
	OWNED char *spelt = NULL;

	if (use_is_date(column->use))
		return read_date(reader, cell, column->use == USE_TO, rule, err);
	if (column->use == USE_NOTE) {
		rule->note = add_note(names, cell);
		return 0;
	}
	if (use_is_term(column->use))
		return read_term(reader, column->use, cell, err);
	if (reader->kind == TABLE_RATES && key_selector(column->key) == SELECTOR_SIZE)
		return rate_read_size(cell, reader->rules, rule, err);
	if (memchr(cell.ptr, ',', cell.len) && strcmp(column->name, "group") != 0)
		return error_set(err, "\"%.*s\" is a list; give each name a row", SPAN_SHOWN(cell));
	spelt = reader->kind == TABLE_CONTACTS ? span_copy(cell) : span_copy_lower(cell);
	rule->selectors[key_selector(column->key)] = intern_add_string(
		names, label_shown(selector_label(key_selector(column->key)), spelt));
	if (reader->kind == TABLE_BUDGETS || reader->kind == TABLE_ADJUSTMENTS ||
	    strcmp(column->name, "partition") == 0)
		rule->name = intern_add(names, cell);
	return 0;
}

static int read_value(struct table_reader *reader, const struct table_column *column,
		      struct span cell, struct rule rule, struct error *err)
{
	rule.is_factor = column->use == USE_FACTOR;
	if (column->use == USE_NAME)
		rule.name = intern_add(&reader->rules->names, cell);
	else if ((column->use == USE_SUM ? read_sum(reader, cell, &rule, err)
					 : read_number(column->use, cell, &reader->style,
						       &rule.number, err)) < 0 ||
		 (column->use == USE_GPUS && read_gpus(cell, &rule, err) < 0))
		return -1;
	if (reader->has_terms && rule.is_factor)
		return error_set(err,
				 "it multiplies the whole price, so its row takes no per, round "
				 "or minimum; put those on a row with a rate");
	if (reader->has_terms) {
		rule.terms = memory_resize(NULL, 1, sizeof(*rule.terms));
		*rule.terms = reader->terms;
	}
	*VECTOR_PUSH(&reader->rules->rules) = rule;
	return 0;
}

static int read_row(struct table_reader *reader, struct error *err)
{
	struct rule rule = { .from = ALWAYS, .line = reader->sheet.line };
	size_t before = reader->rules->rules.count;

	if ((reader->total_line && rule.line >= reader->total_line) || is_only_remarks(reader))
		return 0;
	reader->terms = terms_per_gpu;
	reader->has_terms = false;
	for (int wants_values = 0; wants_values < 2; wants_values++) {
		for (size_t i = 0; i < reader->sheet.width; i++) {
			const struct table_column *column = reader->columns[i];
			struct span cell = sheet_cell(&reader->sheet, i);

			if (cell.len == 0 || !column || use_is_value(column->use) != wants_values)
				continue;
			if ((wants_values ? read_value(reader, column, cell, rule, err)
					  : read_scope(reader, column, cell, &rule, err)) < 0)
				return error_prefix(err, "%s", column->name);
		}
	}
	if (reader->rules->rules.count == before)
		return error_set(err, "the row has no %s; give one, or remove the row",
				 table_forms[reader->kind].value);
	if (reader->kind == TABLE_BUDGETS && (rule.from == ALWAYS) != !rule.until)
		return error_set(err, "a grant needs both from and to; give the other, or neither");
	if (reader->kind == TABLE_ADJUSTMENTS && (rule.from == ALWAYS || !rule.name))
		return error_set(err, "the row has no %s; give one, or remove the row",
				 rule.name ? "date" : "payer");
	/* 2,50 with no quotes would pass for a rate of 2 and a factor of 50. */
	if (reader->rules->rules.count > before + 1)
		return error_set(err,
				 "the row has both a rate and a factor; give each its own row");
	return 0;
}

/* Sorting a sheet can put rows above its header, where they would pass for titles. */
static int check_titles(const struct table_reader *reader, struct span text, struct error *err)
{
	const struct sheet *sheet = &reader->sheet;
	SCOPED(cells) cells = { 0 };
	struct decimal number;
	struct span line;

	for (size_t at = 1; at < sheet->line && take_line(&text, &line); at++) {
		cells_take_quoted(&cells, &line, sheet->separator);
		for (size_t i = 0; i < LESSER(cells_count(&cells), sheet->width); i++)
			if (reader->columns[i] && use_is_number(reader->columns[i]->use) &&
			    read_number(reader->kind == TABLE_WEIGHTS ? USE_WEIGHT : USE_FACTOR,
					amount_without_sign(span_trim(cells_at(&cells, i))),
					&(struct number_style){ .has_decimal_point = true },
					&number, err) == 0)
				return error_set(err,
						 "%s:%zu: this looks like a row, but is above "
						 "the header; move or remove it",
						 sheet->name, at);
	}
	return 0;
}

static int each_row(struct table_reader *reader, struct span text, struct tables *tables,
		    int (*take)(struct table_reader *, struct error *), struct error *err)
{
	const char *path = reader->rules->path;
	int result = sheet_open(&reader->sheet, text, path, table_forms[reader->kind].names, err);

	reader->style.expects_comma =
		reader->sheet.separator == ';' || reader->sheet.separator == '\t';
	if (result == 0 &&
	    table_header_read(&reader->sheet, reader->kind, reader->columns, tables, err) < 0)
		result = error_prefix(err, "%s:%zu", path, reader->sheet.line);
	if (result == 0)
		result = check_titles(reader, text, err);
	while (result == 0 && (result = sheet_next(&reader->sheet, err)) > 0)
		result = take(reader, err) < 0
				 ? error_prefix(err, "%s:%zu", path, reader->sheet.line)
				 : 0;
	sheet_release(&reader->sheet);
	return result;
}

/* Physics and PHYSICS are one group. The choice of spelling must not hang on the order of rows. */
static void unify_groups(struct rules *groups)
{
	uint32_t count = groups->names.count;
	OWNED uint32_t *uses = memory_zeroed((size_t)count + 1, sizeof(*uses));
	OWNED uint32_t *kind_of = memory_zeroed((size_t)count + 1, sizeof(*kind_of));
	OWNED uint32_t *chosen = memory_zeroed((size_t)count + 1, sizeof(*chosen));
	SCOPED(intern) kinds = { 0 };

	VECTOR_EACH(rule, &groups->rules)
		uses[rule->name]++;
	for (uint32_t id = 1; id <= count; id++) {
		OWNED char *spelt = span_copy_lower(intern_span(&groups->names, id));
		uint32_t *best = &chosen[kind_of[id] = intern_add_string(&kinds, spelt)];

		if (uses[id] != uses[*best] ? uses[id] > uses[*best]
					    : strcmp(intern_string(&groups->names, id),
						     intern_string(&groups->names, *best)) > 0)
			*best = id;
	}
	VECTOR_EACH(rule, &groups->rules)
		rule->name = chosen[kind_of[rule->name]];
}

/* With no selector every row is for all, so a clash is most likely the header's fault. */
static int index_rules(const struct table_reader *reader, struct error *err)
{
	const struct table_column *example = table_forms[reader->kind].columns;

	if (rules_index(reader->rules, err) == 0)
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(reader->columns); i++)
		if (reader->columns[i] && reader->columns[i]->use == USE_SELECTOR)
			return -1;
	while (example->use != USE_SELECTOR)
		example++;
	return error_advise(err, "or add a column that says what each row is for, such as %s",
			    example->name);
}

int table_text_read(struct span text, const char *path, enum table_kind kind, struct tables *tables,
		    struct error *err)
{
	struct table_reader reader = { kind, .rules = (void *)((char *)tables +
							       table_forms[kind].offset) };

	reader.rules->path = path;
	reader.rules->row_name = table_forms[kind].row_name;
	if (each_row(&reader, text, tables, observe_row, err) < 0 ||
	    each_row(&reader, text, tables, read_row, err) < 0)
		return -1;
	reader.rules->currency = reader.style.currency;
	if (kind == TABLE_ADJUSTMENTS)
		return 0;
	if (reader.rules->rules.count == 0)
		return error_set(err, "%s: there is a header, but no row; add some", path);
	if (kind == TABLE_RATES)
		buffer_add(&reader.rules->text, text);
	if (kind == TABLE_GROUPS)
		unify_groups(reader.rules);
	return kind == TABLE_CONTACTS ? 0 : index_rules(&reader, err);
}

int table_file_read(const char *path, enum table_kind kind, struct tables *tables,
		    struct error *err)
{
	SCOPED(buffer) text = { 0 };

	if (sheet_load_text(path, &text, err) < 0)
		return -1;
	return table_text_read(buffer_span(&text), path, kind, tables, err);
}
