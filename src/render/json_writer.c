#include "gpuacct/render/json_writer.h"

#include <jansson.h>
#include <math.h>

#include "gpuacct/base/text.h"
#include "render/cell.h"

static int take_bytes(const char *bytes, size_t len, void *out)
{
	buffer_add(out, (struct span){ bytes, len });
	return 0;
}

static void add_escaped(struct buffer *out, const char *text)
{
	SCOPED(buffer) valid = { 0 };
	size_t flags = JSON_ENCODE_ANY;
	json_t *string;

	text_add_valid(&valid, span_of(text));
	/* jansson leaves U+009B and its kin as they are, and terminals obey them. */
	if (text_has_control(buffer_span(&valid)))
		flags |= JSON_ENSURE_ASCII;
	string = json_stringn_nocheck(buffer_string(&valid), valid.len);
	if (!string || json_dump_callback(string, take_bytes, out, flags) < 0)
		memory_exhausted();
	json_decref(string);
}

/* Nearly every string needs no escape, and so no allocation. */
static void add_string(struct buffer *out, const char *text)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	if (*end) {
		add_escaped(out, text);
		return;
	}
	buffer_add_byte(out, '"');
	buffer_add(out, span_between(text, end));
	buffer_add_byte(out, '"');
}

static void break_line(struct json_writer *writer, size_t depth)
{
	buffer_add_byte(writer->out, '\n');
	buffer_repeat(writer->out, "  ", depth);
}

static void begin_member(struct json_writer *writer, const char *key)
{
	if (writer->has_member)
		buffer_add_string(writer->out, writer->depth > writer->lined_depth ? ", " : ",");
	if (writer->depth > 0 && writer->depth <= writer->lined_depth)
		break_line(writer, writer->depth);
	if (key) {
		add_string(writer->out, key);
		buffer_add_string(writer->out, ": ");
	}
	writer->has_member = true;
}

static void open_with(struct json_writer *writer, const char *key, char bracket)
{
	begin_member(writer, key);
	buffer_add_byte(writer->out, bracket);
	writer->has_member = false;
	writer->depth++;
	if (!writer->is_one_line && (writer->depth == 1 || (writer->depth == 2 && bracket == '[')))
		writer->lined_depth = writer->depth;
}

static void close_with(struct json_writer *writer, char bracket)
{
	if (writer->depth == writer->lined_depth) {
		writer->lined_depth--;
		if (writer->has_member)
			break_line(writer, writer->lined_depth);
	}
	buffer_add_byte(writer->out, bracket);
	writer->has_member = --writer->depth > 0;
	if (writer->depth == 0)
		buffer_add_byte(writer->out, '\n');
}

void json_open_object(struct json_writer *writer, const char *key)
{
	open_with(writer, key, '{');
}

void json_close_object(struct json_writer *writer)
{
	close_with(writer, '}');
}

void json_open_array(struct json_writer *writer, const char *key)
{
	open_with(writer, key, '[');
}

void json_close_array(struct json_writer *writer)
{
	close_with(writer, ']');
}

void json_put_cell(struct json_writer *writer, const char *key, struct cell cell)
{
	begin_member(writer, key);
	if (cell.kind == CELL_UNKNOWN) {
		buffer_add_string(writer->out, "null");
	} else if (cell.kind == CELL_TEXT) {
		add_string(writer->out, cell.text);
	} else if (cell.kind == CELL_DATE) {
		buffer_add_byte(writer->out, '"');
		cell_add_plain(writer->out, cell);
		buffer_add_byte(writer->out, '"');
	} else {
		cell_add_plain(writer->out, cell);
	}
}

void json_put_null(struct json_writer *writer, const char *key)
{
	json_put_cell(writer, key, (struct cell){ .kind = CELL_UNKNOWN });
}

void json_put_text(struct json_writer *writer, const char *key, const char *text)
{
	json_put_cell(writer, key, text ? cell_text(text) : (struct cell){ 0 });
}

void json_put_integer(struct json_writer *writer, const char *key, int64_t value)
{
	json_put_cell(writer, key, cell_integer(value));
}

void json_put_real(struct json_writer *writer, const char *key, double value, int decimals)
{
	if (!isfinite(value)) {
		json_put_null(writer, key);
		return;
	}
	begin_member(writer, key);
	buffer_printf(writer->out, "%.*f", decimals, value);
}

void json_put_bool(struct json_writer *writer, const char *key, bool value)
{
	begin_member(writer, key);
	buffer_add_string(writer->out, value ? "true" : "false");
}

void json_put_period(struct json_writer *writer, const struct period *period,
		     const struct zone *zone)
{
	json_open_object(writer, "period");
	json_put_text(writer, "label", period->label);
	json_put_text(writer, "since", zone_format_with_offset(zone, period->window.since).text);
	json_put_text(writer, "until", zone_format_with_offset(zone, period->window.until).text);
	json_close_object(writer);
}

void json_put_warnings(struct json_writer *writer, const struct warnings *warnings)
{
	SCOPED(buffer) message = { 0 };

	json_open_array(writer, "warnings");
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		if (!warnings->of[code].count)
			continue;
		buffer_reset(&message);
		warnings_describe(warnings, code, &message);
		json_open_object(writer, NULL);
		json_put_text(writer, "code", warning_code_at(code));
		json_put_text(writer, "message", buffer_string(&message));
		json_close_object(writer);
	}
	json_close_array(writer);
}
