/* A stretch of bytes that someone else owns. It need not end in NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *ptr;
	size_t len;
};

/* The arguments of "%.*s" in a message, cut so that a huge field cannot drown the rest. */
#define SPAN_SHOWN(span) (int)((span).len < 80 ? (span).len : 80), ((span).ptr ? (span).ptr : "")

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_between(const char *from, const char *to)
{
	return (struct span){ from, (size_t)(to - from) };
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
	return span_equal(span, span_of(text));
}

/* Remove `prefix` from the front of *span, if it is there. */
static inline bool span_skip(struct span *span, const char *prefix)
{
	size_t len = strlen(prefix);

	if (span->len < len || memcmp(span->ptr, prefix, len) != 0)
		return false;
	span->ptr += len;
	span->len -= len;
	return true;
}

static inline bool span_starts(struct span span, const char *prefix)
{
	return span_skip(&span, prefix);
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline char to_lower(char byte)
{
	return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline bool is_letter(char byte)
{
	return to_lower(byte) >= 'a' && to_lower(byte) <= 'z';
}

/* Like span_is(), ignoring the case of ASCII letters. */
bool span_is_any_case(struct span span, const char *text);

/* Remove `suffix` from the end of *span, if it is there. */
bool span_skip_end(struct span *span, const char *suffix);
bool span_contains(struct span span, const char *text);

/* Without white space at either end. */
struct span span_trim(struct span span);

/*
 * Move the text before the next `separator` from *rest to *item. "a,,b" has
 * three items and "" has one. Returns false after the last; rest->ptr is NULL
 * from the moment that no separator was found.
 */
bool span_split(struct span *rest, char separator, struct span *item);

/* Take from `least` to `most` (18 or fewer) digits off the front of *rest. */
bool span_take_digits(struct span *rest, size_t least, size_t most, int64_t *value);

/* The whole span as a number of up to 18 digits, with no sign. */
bool span_to_number(struct span span, int64_t *value);

/* A copy that ends in NUL. The caller frees it. */
char *span_copy(struct span span);
char *span_copy_lower(struct span span);

/* Chain more bytes to a digest, the same on every run. Add digests up where order does not matter.
 */
uint64_t span_digest(uint64_t digest, struct span bytes);
