#include "gpuacct/input/json_scan.h"

#include "gpuacct/base/text.h"
#include "gpuacct/input/cells.h"

enum {
	DEEPEST = 64,
	MOST_VALUES = 200000, /* jansson takes up to 250 bytes for each */
	LONGEST_KEY = 64,
};

/* How far the search for a value's end has come. */
struct value_search {
	size_t len, values;
	int depth;
	bool in_string;
};

static bool is_white(char byte)
{
	return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static struct span after_white(struct span text)
{
	while (text.len && is_white(text.ptr[0]))
		text = (struct span){ text.ptr + 1, text.len - 1 };
	return text;
}

static bool skip_token(struct span *text, const char *token)
{
	*text = after_white(*text);
	return span_skip(text, token);
}

bool json_begins(struct span text, struct span *key)
{
	skip_byte_order_mark(&text);
	*key = span_of("");
	if (skip_token(&text, "[") && skip_token(&text, "]"))
		return true;
	if (!skip_token(&text, "{"))
		return false;
	if (skip_token(&text, "}"))
		return true;
	return skip_token(&text, "\"") && span_split(&text, '"', key) && text.ptr &&
	       skip_token(&text, ":");
}

static int fail(const struct json_scanner *scanner, const char *cause, struct error *err)
{
	return error_set(err, "%s:%zu: %s", scanner->input->name, scanner->line, cause);
}

static int cut_short(const struct json_scanner *scanner, struct error *err)
{
	return fail(scanner, "the JSON is cut short; save it again", err);
}

static int too_long(const struct json_scanner *scanner, struct error *err)
{
	return fail(scanner, "a record over 16 MiB, which is the limit; save jobs with sacct -X",
		    err);
}

static int unexpected(const struct json_scanner *scanner, char wanted, struct span text,
		      struct error *err)
{
	struct span line = text;

	take_line(&text, &line);
	return error_set(err, "%s:%zu: the JSON has \"%.*s\" where %c should be; save it again",
			 scanner->input->name, scanner->line, SPAN_SHOWN(line), wanted);
}

static void advance(struct json_scanner *scanner, struct span text)
{
	scanner->line += count_byte(text, '\n');
	scanner->offset += text.len;
	input_skip(scanner->input, text.len);
}

/* Pass over white space. *text is what follows, which is never empty. */
static int peek_token(struct json_scanner *scanner, struct span *text, struct error *err)
{
	do {
		struct span ahead;

		if (input_peek(scanner->input, 1, &ahead, err) < 0)
			return -1;
		if (ahead.len == 0)
			return cut_short(scanner, err);
		*text = after_white(ahead);
		advance(scanner, span_between(ahead.ptr, text->ptr));
	} while (text->len == 0);
	return 0;
}

static int take_mark(struct json_scanner *scanner, char mark, struct error *err)
{
	struct span text;

	if (peek_token(scanner, &text, err) < 0)
		return -1;
	if (text.ptr[0] != mark)
		return unexpected(scanner, mark, text, err);
	advance(scanner, (struct span){ text.ptr, 1 });
	return 0;
}

/* Returns whether the value ends within `text`, or goes deeper than `deepest`. */
static bool find_end(struct value_search *found, struct span text, int deepest)
{
	struct value_search at = *found;
	bool has_ended = false;

	while (at.len < text.len && !has_ended) {
		char byte = text.ptr[at.len++];

		if (at.in_string) {
			at.len += byte == '\\';
			at.in_string = byte != '"';
			has_ended = !at.in_string && at.depth == 0;
		} else if (at.depth == 0 && (is_white(byte) || strchr(",]}", byte))) {
			at.len--;
			has_ended = true;
		} else if (byte == '{' || byte == '[') {
			has_ended = ++at.depth > deepest;
		} else if (byte == '}' || byte == ']') {
			has_ended = --at.depth == 0;
		} else {
			at.in_string = byte == '"';
			at.values += byte == ',' || byte == ':';
		}
	}
	*found = at;
	return has_ended;
}

/* The next value's text, not yet taken. */
static int peek_value(struct json_scanner *scanner, struct span *text, struct value_search *found,
		      struct error *err)
{
	*found = (struct value_search){ 0 };
	if (peek_token(scanner, text, err) < 0)
		return -1;
	while (!find_end(found, *text, DEEPEST - scanner->depth) && found->len <= LONGEST_RECORD) {
		if (input_ends_within(scanner->input, text->len))
			return cut_short(scanner, err);
		if (input_peek(scanner->input, text->len + INPUT_BLOCK, text, err) < 0)
			return -1;
	}
	if (found->len > LONGEST_RECORD)
		return too_long(scanner, err);
	if (found->depth)
		return fail(scanner, "the JSON is nested over 64 deep, which is the limit", err);
	if (found->len == 0)
		return fail(scanner, "the JSON lacks a value; save it again", err);
	text->len = found->len;
	return 0;
}

int json_scan_enter(struct json_scanner *scanner, char bracket, struct error *err)
{
	scanner->depth++;
	scanner->is_at_first = true;
	return take_mark(scanner, bracket, err);
}

static int take_key(struct json_scanner *scanner, struct error *err)
{
	struct value_search found;
	struct span text;

	if (peek_value(scanner, &text, &found, err) < 0)
		return -1;
	if (text.ptr[0] != '"')
		return unexpected(scanner, '"', text, err);
	buffer_reset(&scanner->key);
	buffer_add(&scanner->key, (struct span){ text.ptr + 1, text.len - 2 });
	advance(scanner, text);
	return take_mark(scanner, ':', err);
}

int json_scan_next(struct json_scanner *scanner, char bracket, struct error *err)
{
	bool is_first = scanner->is_at_first;
	struct span text;

	scanner->is_at_first = false;
	if (peek_token(scanner, &text, err) < 0)
		return -1;
	if (text.ptr[0] == (bracket == '{' ? '}' : ']')) {
		advance(scanner, (struct span){ text.ptr, 1 });
		scanner->depth--;
		return 0;
	}
	if ((!is_first && take_mark(scanner, ',', err) < 0) ||
	    (bracket == '{' && take_key(scanner, err) < 0) || peek_token(scanner, &text, err) < 0)
		return -1;
	return 1;
}

int json_scan_skip(struct json_scanner *scanner, struct error *err)
{
	struct value_search found;
	struct span text;

	if (peek_value(scanner, &text, &found, err) < 0)
		return -1;
	advance(scanner, text);
	return 0;
}

/* Slurm writes a user's bytes as they are, and jansson takes only UTF-8. */
static json_t *load(struct span text, json_error_t *fault)
{
	const size_t flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES;
	SCOPED(buffer) valid = { 0 };

	text_add_valid(&valid, text);
	return json_loadb(valid.data, valid.len, flags, fault);
}

json_t *json_scan_value(struct json_scanner *scanner, struct error *err)
{
	struct value_search found;
	json_error_t fault;
	struct span text;
	json_t *value;

	if (peek_value(scanner, &text, &found, err) < 0)
		return NULL;
	if (found.values > MOST_VALUES) {
		fail(scanner, "a member with over 200,000 values, which is the limit", err);
		return NULL;
	}
	value = load(text, &fault);
	if (value)
		advance(scanner, text);
	else
		error_set(err, "%s:%zu: the JSON is damaged: %s; save it again",
			  scanner->input->name, scanner->line + (size_t)GREATER(fault.line, 1) - 1,
			  fault.text);
	return value;
}

static int add_member(struct json_scanner *scanner, json_t *object, struct error *err)
{
	const char *key = buffer_string(&scanner->key);
	json_t *value;

	/* Two objects that lost the brackets between them would pass for one. */
	if (json_object_get(object, key))
		return error_set(err, "%s:%zu: the JSON has \"%s\" twice; save it again",
				 scanner->input->name, scanner->line, key);
	value = json_scan_value(scanner, err);
	if (!value)
		return -1;
	if (json_object_set_new_nocheck(object, key, value) < 0)
		memory_exhausted();
	return 0;
}

json_t *json_scan_object(struct json_scanner *scanner, json_key_filter *is_wanted,
			 struct error *err)
{
	json_t *object = json_object();
	uint64_t from = scanner->offset;
	int result = json_scan_enter(scanner, '{', err);

	while (result == 0 && (result = json_scan_next(scanner, '{', err)) > 0) {
		result = is_wanted(buffer_span(&scanner->key)) ? add_member(scanner, object, err)
							       : json_scan_skip(scanner, err);
		if (result == 0 && scanner->offset - from > LONGEST_RECORD)
			result = too_long(scanner, err);
	}
	if (result == 0)
		return object;
	json_decref(object);
	return NULL;
}

void json_scan_release(struct json_scanner *scanner)
{
	buffer_release(&scanner->key);
}

json_t *json_at(const json_t *object, const char *path)
{
	const char *dot = strchr(path, '.');
	char key[LONGEST_KEY] = "";

	if (!dot)
		return json_object_get(object, path);
	memcpy(key, path, LESSER((size_t)(dot - path), sizeof(key) - 1));
	return json_at(json_object_get(object, key), dot + 1);
}
