/*
 * Writing JSON as it comes, with no tree. It is valid whatever the bytes of a
 * string, and numbers keep the digits that the other formats show.
 *
 * Start with { .out = BUFFER }. `key` is NULL inside an array and for the
 * outermost value. That value and the arrays directly in it have one member to
 * a line, and closing it ends the last line.
 */
#pragma once

#include "gpuacct/ledger/report.h"

struct json_writer {
	struct buffer *out;
	size_t depth;
	size_t lined_depth; /* up to here, each member has its own line */
	bool is_one_line;
	bool has_member; /* the innermost object or array is not empty */
};

void json_open_object(struct json_writer *writer, const char *key);
void json_close_object(struct json_writer *writer);
void json_open_array(struct json_writer *writer, const char *key);
void json_close_array(struct json_writer *writer);

/* A NULL text, a real that is not finite and an unknown cell are null. */
void json_put_text(struct json_writer *writer, const char *key, const char *text);
void json_put_integer(struct json_writer *writer, const char *key, int64_t value);
void json_put_real(struct json_writer *writer, const char *key, double value, int decimals);
void json_put_cell(struct json_writer *writer, const char *key, struct cell cell);
void json_put_bool(struct json_writer *writer, const char *key, bool value);
void json_put_null(struct json_writer *writer, const char *key);

/* "period": {"label": ..., "since": ..., "until": ...} */
void json_put_period(struct json_writer *writer, const struct period *period,
		     const struct zone *zone);

/* "warnings": [{"code": ..., "message": ...}, ...] */
void json_put_warnings(struct json_writer *writer, const struct warnings *warnings);
