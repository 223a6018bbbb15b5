/*
 * JSON of any size, one value at a time. The scanner only finds where a value
 * ends, and jansson reads those that are wanted. Errors name the input and line.
 */
#pragma once

#include <jansson.h>

#include "gpuacct/input/input.h"

/* Set the first two; the rest starts as zero. */
struct json_scanner {
	struct input *input;
	size_t line;

	struct buffer key; /* of the member that comes next, as it was written */
	uint64_t offset;
	int depth;
	bool is_at_first;
};

/* Whether `text` begins as an object or a list of objects does. *key is the first, or empty. */
bool json_begins(struct span text, struct span *key);

/* Step into the object or list that comes next; `bracket` is { or [. */
int json_scan_enter(struct json_scanner *scanner, char bracket, struct error *err);

/* Go to its next value and return 1, or step out and return 0. `bracket` is the same. */
int json_scan_next(struct json_scanner *scanner, char bracket, struct error *err);

int json_scan_skip(struct json_scanner *scanner, struct error *err);

/*
 * Read a value, which the caller releases, or return NULL. Every number in it is a
 * real, and bytes that are not UTF-8 are U+FFFD.
 */
json_t *json_scan_value(struct json_scanner *scanner, struct error *err);

/* The same for an object, of which only some members are worth the time and memory. */
typedef bool json_key_filter(struct span key);
json_t *json_scan_object(struct json_scanner *scanner, json_key_filter *is_wanted,
			 struct error *err);

void json_scan_release(struct json_scanner *scanner);

/* The member at a path such as "time.start", or NULL. */
json_t *json_at(const json_t *object, const char *path);

/* Empty for anything but a string. */
static inline struct span json_span(const json_t *value)
{
	return json_is_string(value)
		       ? (struct span){ json_string_value(value), json_string_length(value) }
		       : span_of("");
}
